"""A channel for async code: its blocking calls run on the right thread."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from ..backoff import Backoff
from ..bridge import on_callers_thread
from ..errors import ChannelUnavailable
from ..messages import Message
from .base import CommsChannel
from .paging import Page

T = TypeVar("T")

PATIENCE_SECONDS = 60.0


class AwaitableChannel:
    def __init__(self, channel: CommsChannel) -> None:
        self.channel = channel

    async def call(self, call: Callable[[], T]) -> T:
        return await (asyncio.to_thread(call) if self.channel.thread_safe else on_callers_thread(call))

    async def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        return await self.call(lambda: self.channel.page(before=before, after=after, limit=limit))

    async def append(self, message: Message) -> Message:
        """Post a message. An agent's reply was paid for, so it waits out a short outage."""
        deadline = time.monotonic() + (PATIENCE_SECONDS if message.kind == "agent" else 0)
        backoff = Backoff()
        while True:
            try:
                return await self.call(lambda: self.channel.append(message))
            except ChannelUnavailable as error:
                pause = backoff.next(error.retry_after)
                if time.monotonic() + pause > deadline:
                    raise
                await asyncio.sleep(pause)
