"""A joined room's channel, on threads of its own: a slow medium holds up nothing else."""

import asyncio
from collections.abc import Callable

from ..backoff import Backoff
from ..bridge import Worker
from ..channels.awaitable import AwaitableChannel
from ..channels.base import CommsChannel
from ..channels.paging import Page
from ..errors import ChannelUnavailable
from ..live.base import Live
from ..messages import Message
from .outbox import Outbox


class Link:
    """Following, writing, live state and other reads each have a thread, where the channel allows it."""

    def __init__(self, open_channel: Callable[[], CommsChannel], spare_live: Live | None) -> None:
        self._open = open_channel
        self._spare_live = spare_live
        self._channel: CommsChannel | None = None
        self._first = Worker()
        self._lanes = {"follow": self._first}

    async def channel(self) -> CommsChannel:
        # Opened on the thread that will use it, as a user's channel may be bound to that.
        return self._channel if self._channel is not None else await self._first(self._open_once)

    async def call[T](self, lane: str, call: Callable[[CommsChannel], T]) -> T:
        channel = await self.channel()
        if channel.thread_safe and lane not in self._lanes:
            self._lanes[lane] = Worker()
        return await self._lanes.get(lane, self._first)(lambda: call(channel))

    async def live[T](self, call: Callable[[Live], T]) -> T:
        return await self.call("live", lambda channel: call(self.live_of(channel)))

    @property
    def shares_live(self) -> bool:
        """Whether the medium itself holds live state for other processes."""
        return self._channel is not None and self._channel.live.shared

    def live_of(self, channel: CommsChannel) -> Live:
        return channel.live if channel.live.shared or self._spare_live is None else self._spare_live

    def close(self) -> None:
        for worker in self._lanes.values():
            worker.close()

    def _open_once(self) -> CommsChannel:
        if self._channel is None:
            self._channel = self._open()
        return self._channel


class RunChannel(AwaitableChannel):
    """What a run sees of a joined room: it posts through the outbox, and waits out an outage to read."""

    def __init__(self, link: Link, outbox: Outbox) -> None:
        self._link = link
        self._outbox = outbox

    async def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        backoff = Backoff()
        while True:
            await self._outbox.drained()
            try:
                return await self._link.call(
                    "read", lambda channel: channel.page(before=before, after=after, limit=limit)
                )
            except ChannelUnavailable as error:
                await asyncio.sleep(backoff.next(error.retry_after))

    async def append(self, message: Message) -> Message:
        outcome = await self._outbox.add(message)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
