"""One follower of the store for each room, and one for the list of rooms, shared by all readers."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from ..channels.http_wire import LiveChanges, event, page_to_dict
from ..channels.paging import START, Page
from ..channels.store import RoomInfo, Store
from ..errors import ChannelError, SwarmsRoomError
from ..live.base import Signal
from ..waking import Unwatch, Wake
from .medium import Medium
from .readers import Reader
from .refresher import Refresher

_PAGE = 500
_QUIET_PERIOD = 30.0
_EXPIRY_PERIOD = 0.5
_LIST_REST = 0.2
# Changes that come close together leave as one event, so a busy room costs each reader 50 a second at most.
_ROOM_REST = 0.02


class Feed(ABC):
    """Follows the store while anybody reads."""

    def __init__(self, watch: Callable[[Wake], Unwatch]) -> None:
        self._watch = watch
        self._readers: set[Reader] = set()
        self._users = 0
        self._refresher: Refresher | None = None

    @property
    def in_use(self) -> bool:
        return self._users > 0

    def wake(self) -> None:
        if self._refresher:
            self._refresher.wake()

    @asynccontextmanager
    async def _joined(self, reader: Reader) -> AsyncIterator[None]:
        """Bring the feed up to date, then queue each later event for `reader`."""
        if self._refresher is None:
            self._forget()
            self._refresher = Refresher(self._read, self._watch, _QUIET_PERIOD, self._end_streams)
        refresher = self._refresher
        self._users += 1
        try:
            await refresher.fresh()
            self._readers.add(reader)
            yield
        finally:
            self._readers.discard(reader)
            self._users -= 1
            if not self._users:
                refresher.close()
                self._refresher = None

    def _end_streams(self, _: SwarmsRoomError) -> None:
        # Heartbeats would say that all is well. Cut off, clients ask again and are told what is wrong.
        for reader in self._readers:
            reader.end()

    @abstractmethod
    def _forget(self) -> None:
        """Drop what an earlier spell of following left."""

    @abstractmethod
    async def _read(self) -> float:
        """Tell the readers what changed. Returns the seconds to rest."""


class RoomFeed(Feed):
    def __init__(self, medium: Medium) -> None:
        super().__init__(medium.channel.watch)
        self._medium = medium
        self._cursor: str | None = None
        self._signals: dict[str, Signal] = {}

    async def stream(self, reader: Reader, after: str | None) -> None:
        """Send the messages after a cursor (by default, from now), the signals, and then all news."""
        async with self._joined(reader):
            head = self._cursor or START
            signals = event("live", LiveChanges(put=list(self._signals.values())))
            await reader.greet()
            if after is None:
                await reader.write(_page_event(Page([], head)))
            else:
                await self._catch_up(reader, after, head)
            await reader.write(signals)
            await reader.deliver()

    async def _catch_up(self, reader: Reader, after: str, head: str) -> None:
        """Send what lies between the reader's cursor and `head`, where its queue begins."""
        while after != head:
            page = await self._medium.run(self._medium.page, None, after, _PAGE)
            cursors = [message.cursor for message in page.messages]
            if head in cursors:
                end = cursors.index(head) + 1
                page = replace(page, messages=page.messages[:end], cursor=head, more=page.more and page.reset)
            elif page.reset and head == START:
                page = Page([], START, reset=True)
            elif page.reset or not page.more:
                raise ChannelError("The room changed while the stream was catching up.")
            await reader.write(_page_event(page))
            after = page.cursor

    def _forget(self) -> None:
        self._cursor = None
        self._signals = {}

    async def _read(self) -> float:
        signals, page = await self._medium.run(self._look, self._cursor)
        while page.more and not page.reset:
            self._publish(page, self._signals)
            page = await self._medium.run(self._medium.page, None, page.cursor, _PAGE)
        self._publish(page, signals)
        if self._refresher:
            self._refresher.period = _EXPIRY_PERIOD if signals else _QUIET_PERIOD
        return _ROOM_REST

    def _look(self, after: str | None) -> tuple[dict[str, Signal], Page]:
        # Signals first: a reply is posted before its signal is dropped, so no reader sees it vanish.
        signals = {signal.key: signal for signal in self._medium.channel.live.read()}
        if after is None:
            return signals, Page([], self._medium.channel.page(limit=1).cursor)
        return signals, self._medium.page(None, after, _PAGE)

    def _publish(self, page: Page, signals: dict[str, Signal]) -> None:
        frame = _page_event(page) if page.messages or page.reset else b""
        if signals != self._signals:
            frame += event("live", LiveChanges.between(self._signals, signals))
        self._cursor, self._signals = page.cursor, signals
        if frame:
            for reader in self._readers:
                reader.send(frame)


class RoomListFeed(Feed):
    def __init__(self, store: Store, read_rooms: Callable[[], Awaitable[list[RoomInfo]]]) -> None:
        super().__init__(store.watch)
        self._read_rooms = read_rooms
        self._rooms: dict[str, RoomInfo] = {}
        self._filters: dict[Reader, Callable[[str], bool]] = {}

    async def stream(self, reader: Reader, may_see: Callable[[str], bool]) -> None:
        """Send the whole list, and then each room that changes or goes."""
        async with self._joined(reader):
            self._filters[reader] = may_see
            try:
                rooms = [room for room in self._rooms.values() if may_see(room.name)]
                await reader.greet()
                await reader.write(event("rooms", rooms))
                await reader.deliver()
            finally:
                del self._filters[reader]

    def _forget(self) -> None:
        self._rooms = {}

    async def _read(self) -> float:
        known, self._rooms = self._rooms, {room.name: room for room in await self._read_rooms()}
        frames = {name: event("gone", name) for name in known if name not in self._rooms}
        frames |= {name: event("room", room) for name, room in self._rooms.items() if known.get(name) != room}
        for name, frame in frames.items():
            for reader, may_see in self._filters.items():
                if may_see(name):
                    reader.send(frame)
        return _LIST_REST


def _page_event(page: Page) -> bytes:
    return event("page", page_to_dict(page), page.cursor)
