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
    """Whichever waiting thread finds the queue free commits for them all, so there is no thread to stop.

    It is free once every thread of the last batch has left. Any that writes again at once thus joins the
    next batch, rather than the first of them taking a flush for itself.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turn = threading.Condition(self._lock)
        self._waiting: list[Write] = []
        self._inside: set[Write] = set()

    def run(self, write: Write, commit: Callable[[list[Write]], None]) -> Any:
        batch: list[Write] = []
        try:
            with self._lock:
                self._waiting.append(write)
                while self._inside and not write.done:
                    self._turn.wait()
                if not write.done:
                    batch = [write] if write.alone else [other for other in self._waiting if not other.alone]
                    self._inside = set(batch)
                    self._waiting = [other for other in self._waiting if other not in self._inside]
            if batch:
                commit(batch)
        except BaseException as error:
            interrupted = ChannelUnavailable("The write was interrupted.")
            for other in batch:
                other.error = error if isinstance(error, Exception) else interrupted
            raise
        finally:
            self._leave(write, batch)
        if write.error:
            raise write.error
        return write.result

    def _leave(self, write: Write, committed: list[Write]) -> None:
        with self._lock:
            for other in committed:
                other.done = True
            if not write.done and write in self._waiting:  # Interrupted before its turn.
                self._waiting.remove(write)
            self._inside.discard(write)
            if len(committed) > 1:
                self._turn.notify_all()
            elif self._waiting and not self._inside:
                self._turn.notify()
