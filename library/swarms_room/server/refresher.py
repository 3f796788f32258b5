"""Keep a copy of something in the store up to date, however often it is said to have changed."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from ..errors import ChannelUnavailable, SwarmsRoomError
from ..waking import Unwatch, Wake

log = logging.getLogger("swarms_room.server")


class Refresher:
    """Runs `read` after each wake, one at a time. Wakes that come meanwhile share the next run.

    `read` returns how many seconds to rest before the next run. With no wake it runs each `period`.
    """

    def __init__(
        self,
        read: Callable[[], Awaitable[float]],
        watch: Callable[[Wake], Unwatch],
        period: float,
        on_failure: Callable[[SwarmsRoomError], None],
    ) -> None:
        self.period = period
        self._read = read
        self._on_failure = on_failure
        self._loop = asyncio.get_running_loop()
        self._due = asyncio.Event()
        self._waiting: list[asyncio.Future[None]] = []
        self._task = asyncio.create_task(self._run())
        self._unwatch = watch(self.wake)

    def wake(self) -> None:
        """Safe from any thread."""
        if not self._due.is_set():
            with contextlib.suppress(RuntimeError):  # A watcher may outlive the loop by a moment.
                self._loop.call_soon_threadsafe(self._due.set)

    async def fresh(self) -> None:
        """Wait for a read that starts after this call. Raises what that read raised."""
        done = self._loop.create_future()
        self._waiting.append(done)
        self._due.set()
        await done

    def close(self) -> None:
        self._unwatch()
        self._task.cancel()

    async def _run(self) -> None:
        while True:
            timer = self._loop.call_later(self.period, self._due.set)
            await self._due.wait()
            timer.cancel()
            self._due.clear()
            waiting, self._waiting = self._waiting, []
            try:
                rest = await self._read()
            except Exception as error:
                rest, failure = 0.2, _expected(error)
                self._on_failure(failure)
                for done in waiting:
                    settle(done, failure)
            else:
                for done in waiting:
                    settle(done, None)
            await asyncio.sleep(rest)


def settle(future: asyncio.Future[Any], outcome: object) -> None:
    """Hand a result or an exception to a request, unless its client has gone."""
    if future.done():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)


def _expected(error: Exception) -> SwarmsRoomError:
    if isinstance(error, SwarmsRoomError):
        return error
    log.error("The store failed", exc_info=error)
    return ChannelUnavailable("The server's store failed. Its log has the cause.")
