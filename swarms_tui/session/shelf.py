"""An open store: its rooms and their unread counts, kept current on a thread of its own."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

lazy from swarms_room import (
    START,
    Backoff,
    Message,
    RoomInfo,
    Store,
    Worker,
    describe,
    mentions,
)

from .memory import Memory

MOST_UNREAD = 100
_LEAST_PAUSE = 0.25
_IDLE_PAUSE = 60.0


@dataclass(frozen=True, slots=True)
class Unread:
    count: int = 0
    """Counting stops at `MOST_UNREAD`."""
    mentioned: bool = False


class Shelf:
    def __init__(self, store: Store, me: str, memory: Memory, on_change: Callable[[Shelf], None]) -> None:
        self.store = store
        self.me = me
        """Our name here."""
        self.named_by_store = False
        self.rooms: dict[str, RoomInfo] = {}
        self.names: list[str] = []
        """In the order of the sidebar, with the joined rooms that have no post yet."""
        self.unread: dict[str, Unread] = {}
        self.error: Exception | None = None
        self.answered = asyncio.Event()
        """Set once the first listing has come, or failed."""
        self._memory = memory
        self._on_change = on_change
        self._worker = Worker()
        self._joined: set[str] = set()
        self._listed = False
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(self._keep_current())

    @property
    def ready(self) -> bool:
        return self._listed and self.error is None

    @property
    def trouble(self) -> str | None:
        return describe(self.error) if self.error else None

    def title(self, room: str) -> str:
        return (room in self.rooms and self.rooms[room].title) or room

    def include(self, room: str) -> None:
        """List a room even while it has no post."""
        self._joined.add(room)
        if room not in self.rooms:
            self._sort_names()

    async def call[T](self, call: Callable[[Store], T]) -> T:
        """Make a blocking call on the store."""
        return await self._worker(lambda: call(self.store))

    async def create(self) -> None:
        await self._worker(self.store.create)
        await self._look()
        self._on_change(self)

    def refresh(self) -> None:
        self._changed.set()

    def mark_read(self, room: str, cursor: str) -> None:
        self._memory.mark_read(self.store.room_uri(room), cursor)
        if self.unread.pop(room, None):
            self._on_change(self)

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        with suppress(Exception):  # A dead store must not hold up the exit.
            async with asyncio.timeout(1):
                await self._worker(self.store.close)
        self._worker.close()

    def _sort_names(self) -> None:
        self.names = sorted(
            {*self.rooms, *self._joined}, key=lambda name: (self.title(name).casefold(), name)
        )

    async def _keep_current(self) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._changed.set)

        unwatch = self.store.watch(wake)
        backoff = Backoff(0.5, 10.0)
        try:
            while True:
                self._changed.clear()
                started, before = time.monotonic(), (self.rooms, dict(self.unread), self.trouble, self.ready)
                try:
                    await self._look()
                    backoff, pause = Backoff(0.5, 10.0), _IDLE_PAUSE
                except Exception as error:
                    self.error, pause = error, backoff.next()
                self.answered.set()
                if before != (self.rooms, self.unread, self.trouble, self.ready):
                    self._on_change(self)
                # A busy store wakes us for each word of a reply. Listing gets a small share of the time.
                await asyncio.sleep(min(max(_LEAST_PAUSE, 10 * (time.monotonic() - started)), 2.0))
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._changed.wait()
        finally:
            unwatch()

    async def _look(self) -> None:
        listed = await self._worker(self.store.rooms)
        if not self.ready and (name := await self._worker(self.store.whoami)):
            self.me, self.named_by_store = name, True
        earlier, first = self.rooms, not self._listed
        self.rooms = {room.name: room for room in listed}
        self._sort_names()
        self.unread = {name: unread for name, unread in self.unread.items() if name in self.rooms}
        self.error, self._listed = None, True
        self.answered.set()
        for room in listed:
            if earlier.get(room.name) != room:
                uri = self.store.room_uri(room.name)
                if not first or uri in self._memory.read_marks:
                    await self._count_unread(room.name, uri, earlier.get(room.name))

    async def _count_unread(self, room: str, uri: str, earlier: RoomInfo | None) -> None:
        mark = self._memory.read_marks.get(uri)
        start, messages = await self._worker(lambda: self._since(room, mark, earlier))
        if self._memory.read_marks.get(uri) != mark:
            return  # Read in the meantime.
        if start != mark:
            self._memory.mark_read(uri, start)
        others = [m for m in messages if self.me not in (m.agent_name, m.run_by)]
        if others:
            self.unread[room] = Unread(len(others), any(mentions_me(m, self.me) for m in others))
        else:
            self.unread.pop(room, None)

    def _since(self, room: str, mark: str | None, earlier: RoomInfo | None) -> tuple[str, list[Message]]:
        """The cursor from which the room is unread, and the first messages after it."""
        channel = self.store.channel(room)
        if mark is not None or earlier is None:
            page = channel.page(after=mark or START, limit=MOST_UNREAD)
            return (page.cursor, []) if page.reset else (mark or START, list(page.messages))
        # A room that was never opened counts as read up to how it was first listed.
        messages = list(channel.page(limit=MOST_UNREAD + 1).messages)
        known = earlier.last_activity or 0.0
        read = [m for m in messages[:-1] if m.time is None or m.time <= known]
        return (read[-1].cursor or START) if read else START, messages[len(read) :]


def mentions_me(message: Message, me: str) -> bool:
    """`@all` is for the agents, and does not count."""
    return f"@{me}".casefold() in message.content.casefold() and me in mentions(message.content, [me, "all"])
