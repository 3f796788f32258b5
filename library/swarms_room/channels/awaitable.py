"""A channel for async code: its blocking calls run on the right thread."""

import asyncio
import time
from collections.abc import Callable

from ..backoff import Backoff
from ..bridge import on_callers_thread
from ..errors import ChannelUnavailable, InputError
from ..messages import Message
from .base import CommsChannel
from .paging import Page

PATIENCE_SECONDS = 60.0


def check_channel(channel: object) -> None:
    if channel is not None and not isinstance(channel, CommsChannel):
        raise InputError("channel must be a CommsChannel. `open_channel` makes one from an address.")


class AwaitableChannel:
    def __init__(self, channel: CommsChannel) -> None:
        self.channel = channel
        self._given_up = False

    async def call[T](self, call: Callable[[], T]) -> T:
        return await (asyncio.to_thread(call) if self.channel.thread_safe else on_callers_thread(call))

    async def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        # Through the class, as a user's channel may well keep something of its own in `self.page`.
        page = type(self.channel).page
        return await self.call(lambda: page(self.channel, before=before, after=after, limit=limit))

    async def append_once(self, message: Message) -> bool:
        return await self.call(lambda: self.channel.append_once(message))

    async def append(self, message: Message) -> Message:
        """Post a message. An agent's reply was paid for, so it waits out a short outage."""
        patient = message.kind == "agent" and not self._given_up
        deadline = time.monotonic() + (PATIENCE_SECONDS if patient else 0)
        backoff = Backoff()
        while True:
            try:
                return await self.call(lambda: self.channel.append(message))
            except ChannelUnavailable as error:
                pause = backoff.next(error.retry_after)
                if time.monotonic() + pause > deadline:
                    self._given_up |= patient
                    raise
                await asyncio.sleep(pause)
