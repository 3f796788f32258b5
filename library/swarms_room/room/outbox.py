"""Posts on their way to a room: sent in order, and tried until they are stored or refused."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from ..backoff import Backoff
from ..errors import ChannelUnavailable, SwarmsRoomError
from ..messages import Message
from .news import News, Notice, Queued, Returned


class Keeper(Protocol):
    """Holds unsent posts, so that they outlive the process."""

    async def add(self, room_uri: str, message: Message) -> object: ...

    async def remove(self, message_id: str, /) -> None: ...


class Outbox:
    def __init__(
        self,
        room_uri: str,
        append: Callable[[Message], Awaitable[Message]],
        keeper: Keeper | None,
        tell: Callable[[News], None],
        on_stored: Callable[[Message], None],
    ) -> None:
        self._room_uri = room_uri
        self._append = append
        self._keeper = keeper
        self._tell = tell
        self._on_stored = on_stored
        self._queue: deque[_Post] = deque()
        self._sender: asyncio.Task[None] | None = None
        self._retry_now = asyncio.Event()
        self._offline = False

    @property
    def waiting(self) -> list[Message]:
        return [post.message for post in self._queue]

    def add(self, message: Message, *, kept: bool = False) -> Awaitable[Message | Exception]:
        """Queue a post. The result is the stored message, the refusal, or, if it has to wait, itself."""
        post = _Post(message, None if kept else asyncio.create_task(self._keep(message)))
        self._queue.append(post)
        self._tell(Queued(message))
        if self._offline:
            post.settle(message)
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())
        return asyncio.shield(post.outcome)

    def retry_now(self) -> None:
        self._retry_now.set()

    async def drained(self) -> None:
        if self._queue and self._sender:
            await asyncio.wait([self._sender])

    async def close(self, patience: float) -> None:
        """Give what is queued a moment to go out. The rest stays with the keeper."""
        if self._sender:
            await asyncio.wait([self._sender], timeout=0 if self._offline else patience)
            self._sender.cancel()
        for post in list(self._queue):
            await post.kept()
            post.settle(post.message)

    async def _send_all(self) -> None:
        while self._queue:
            post = self._queue[0]
            await post.kept()
            try:
                stored = await self._send(post.message)
            except Exception as error:
                self._tell(Returned(post.message, describe(error)))
                post.settle(error)
            else:
                self._on_stored(stored)
                post.settle(stored)
            self._offline = False
            self._queue.popleft()
            if self._keeper:
                with suppress(SwarmsRoomError):  # A copy that stays is harmless: it carries its id.
                    await self._keeper.remove(post.message.key)

    async def _send(self, message: Message) -> Message:
        backoff = Backoff()
        while True:
            self._retry_now.clear()
            try:
                return await self._append(message)
            except (ChannelUnavailable, ConnectionError, TimeoutError) as error:
                if not self._offline:
                    self._tell(Notice(f"{describe(error)} Posts wait in the outbox.", "warning"))
                self._offline = True
                for post in self._queue:
                    post.settle(post.message)
                asked = error.retry_after if isinstance(error, ChannelUnavailable) else None
                await asyncio.sleep(asked or 0)
                with suppress(TimeoutError):
                    async with asyncio.timeout(backoff.next()):
                        await self._retry_now.wait()

    async def _keep(self, message: Message) -> None:
        try:
            if self._keeper:
                await self._keeper.add(self._room_uri, message)
        except SwarmsRoomError as error:
            self._tell(Notice(f"{error} Until it is sent, this post is held in memory only.", "warning"))


class _Post:
    def __init__(self, message: Message, keeping: asyncio.Task[None] | None) -> None:
        self.message = message
        self.outcome: asyncio.Future[Message | Exception] = asyncio.get_running_loop().create_future()
        self._keeping = keeping

    async def kept(self) -> None:
        if self._keeping:
            await asyncio.shield(self._keeping)

    def settle(self, outcome: Message | Exception) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


def describe(error: BaseException) -> str:
    """One sentence. A user's own channel may raise anything, so a foreign error keeps its type's name."""
    text = str(error) if isinstance(error, SwarmsRoomError) else f"{type(error).__name__}: {error}"
    return text if text.endswith((".", "?")) else f"{text}."
