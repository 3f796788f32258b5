"""Reading a joined room whenever it may have changed, through any outage."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from ..backoff import Backoff
from ..channels.base import CommsChannel
from ..channels.paging import Page
from ..errors import ChannelUnavailable
from ..live.base import Signal
from ..messages import Message
from ..waking import Unwatch
from .link import Link
from .outbox import describe

FIRST_PAGE = 60
_NEWS_PAGE = 500
_BUSY_SECONDS = 1.0
_IDLE_SECONDS = 15.0
"""An expiry wakes nobody, so signals are read again this often."""


class Follower:
    def __init__(
        self,
        link: Link,
        spare: CommsChannel | None,
        after: str | None,
        report: Callable[[Page, list[Message], list[Signal]], None],
        set_error: Callable[[str | None], None],
    ) -> None:
        """`report` gets each page, those of our posts that the pages so far must hold, and the signals."""
        self._link = link
        self._spare = spare
        self._cursor = after
        self._report = report
        self._set_error = set_error
        self._just_stored: list[Message] = []
        self._reloading = False
        self._changed = asyncio.Event()
        self._unwatch: list[Unwatch] = []
        self.task = asyncio.create_task(self._follow())

    def reload(self) -> None:
        self._reloading = True
        self._changed.set()

    def expect(self, stored: Message) -> None:
        self._just_stored.append(stored)
        self._changed.set()

    async def _follow(self) -> None:
        backoff = Backoff()
        try:
            while True:
                self._changed.clear()
                if self._reloading:
                    self._cursor, self._reloading = None, False
                known = len(self._just_stored)
                try:
                    await self._watch()
                    signals, page = await self._link.call("follow", self._look)
                except Exception as error:
                    self._set_error(describe(error))
                    pause = backoff.next(error.retry_after if isinstance(error, ChannelUnavailable) else None)
                    await asyncio.sleep(min(pause, 0.2))
                else:
                    backoff = Backoff()
                    self._cursor = page.cursor
                    stored, self._just_stored = self._just_stored[:known], self._just_stored[known:]
                    self._set_error(None)
                    self._report(page, stored, signals)
                    busy = any(signal.kind in ("typing", "run") for signal in signals)
                    pause = 0.0 if page.more and not page.reset else _BUSY_SECONDS if busy else _IDLE_SECONDS
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._changed.wait()
        finally:
            for stop_watching in self._unwatch:
                stop_watching()

    async def _watch(self) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._changed.set)

        channel = await self._link.channel()
        if not self._unwatch:
            self._unwatch.append(channel.watch(wake))
        # Not only at first: a server may turn out later to be a plain one, with no live state.
        if len(self._unwatch) == 1 and self._spare is not None and not channel.live.shared:
            self._unwatch.append(self._spare.watch(wake))

    def _look(self, channel: CommsChannel) -> tuple[list[Signal], Page]:
        # Signals first: a reply that has left them by then is in the page.
        signals = self._link.live_of(channel).read()
        if self._cursor is not None:
            return signals, channel.page(after=self._cursor, limit=_NEWS_PAGE)
        page = channel.page(limit=FIRST_PAGE)
        return signals, Page(page.messages, page.cursor, page.more, reset=True)
