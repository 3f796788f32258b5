"""Sleeping until another process writes to a database's log, where the system can tell us of that."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy from inotify_simple import INotify, flags

_SHORTEST_MS = 4
_LONGEST_MS = 1000


class LogAlarm:
    """A write is announced before it is flushed and readable, so a few ever longer sleeps follow each."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._events: Any = None
        self._sleep_ms = _SHORTEST_MS

    def sleep(self) -> bool:
        """False, at once, where there is no log to watch or no way to watch it."""
        if sys.platform == "linux":
            with suppress(OSError):
                self._events = self._events or INotify()
                # Asked anew each time, as the log comes and goes with the database's last connection.
                self._events.add_watch(f"{self._database.resolve()}-wal", flags.MODIFY | flags.ATTRIB)
                written = self._events.read(timeout=self._sleep_ms, read_delay=_SHORTEST_MS)
                self._sleep_ms = _SHORTEST_MS if written else min(self._sleep_ms * 2, _LONGEST_MS)
                return True
        return False

    def close(self) -> None:
        if self._events:
            self._events.close()
