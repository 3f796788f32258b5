"""A room's channel, and the threads on which it may be called."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from ..channels.base import CommsChannel
from ..channels.paging import Page

MAX_PAGE_CHARS = 4_000_000


@dataclass(frozen=True, slots=True)
class Medium:
    channel: CommsChannel
    threads: Executor

    async def run[Result, *Arguments](
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Do blocking work on the channel, off the loop."""
        return await asyncio.get_running_loop().run_in_executor(self.threads, work, *arguments)

    def page(self, before: str | None, after: str | None, limit: int) -> Page:
        """The channel's page, cut to a size that is fit to send. Blocks."""
        page = self.channel.page(before=before, after=after, limit=limit)
        forwards = after is not None and not page.reset
        size = 0
        for count, message in enumerate(page.messages if forwards else reversed(page.messages)):
            size += len(message.content)
            if count and size > MAX_PAGE_CHARS:
                kept = page.messages[:count] if forwards else page.messages[-count:]
                return replace(page, messages=kept, cursor=kept[-1].cursor or page.cursor, more=True)
        return page
