"""Group commit: writes that arrive while the disk is busy share the next transaction and its flush."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...errors import ChannelUnavailable
from .pool import Connection


@dataclass(slots=True, eq=False)
class Write:
    work: Callable[[Connection], Any]
    durable: bool
    alone: bool
    """Upkeep gets a transaction to itself, so that its failure costs nobody a post."""
    done: bool = False
    result: Any = None
    error: Exception | None = None


class CommitQueue:
    """Whichever waiting thread finds the queue free commits for them all, so there is no thread to stop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._free = threading.Condition(self._lock)
        self._waiting: list[Write] = []
        self._busy = False

    def run(self, write: Write, commit: Callable[[list[Write]], None]) -> Any:
        batch: list[Write] = []
        try:
            with self._lock:
                self._waiting.append(write)
                while self._busy and not write.done:
                    self._free.wait()
                if not write.done:
                    batch = [write] if write.alone else [other for other in self._waiting if not other.alone]
                    self._waiting = [other for other in self._waiting if other not in batch]
                    self._busy = True
            if batch:
                commit(batch)
        except BaseException as error:
            interrupted = ChannelUnavailable("The write was interrupted.")
            for other in batch:
                other.error = error if isinstance(error, Exception) else interrupted
            raise
        finally:
            if not write.done:
                self._finish(write, batch)
        if write.error:
            raise write.error
        return write.result

    def _finish(self, write: Write, batch: list[Write]) -> None:
        with self._lock:
            if not batch:
                self._waiting = [other for other in self._waiting if other is not write]
                return
            for other in batch:
                other.done = True
            self._busy = False
            self._free.notify_all()
