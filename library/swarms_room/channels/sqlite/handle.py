"""One opener's share of a database, so that closing it leaves other openers of the same file alone."""

import os

from ...waking import Unwatch, Wake
from .database import open_database


class Handle:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.database = open_database(path)
        self._unwatches: set[Unwatch] = set()

    def watch(self, room: str | None, wake: Wake) -> Unwatch:
        stop = self.database.changes.watch(room, wake)
        self._unwatches.add(stop)

        def unwatch() -> None:
            self._unwatches.discard(stop)
            stop()

        return unwatch

    def close(self) -> None:
        stops, self._unwatches = list(self._unwatches), set()
        for stop in stops:
            stop()
        self.database.pool.close()
