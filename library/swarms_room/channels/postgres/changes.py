"""Waking watchers by LISTEN and NOTIFY, over one connection for all rooms."""

import contextlib
import threading
from collections.abc import Iterable

import psycopg

from ...backoff import Backoff
from ...errors import SwarmsRoomError
from ...waking import Unwatch, Wake, Watchers
from .database import Database

STORED = "swarms_room_stored"
"""Notified with a room's name when its messages change, and with no name when records do."""
LIVE = "swarms_room_live"

_STOP_CHECK_SECONDS = 1.0


class Changes:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._lock = threading.Lock()
        self._everyone = Watchers(self._listen)
        self._by_room: dict[str | None, set[Wake]] = {}

    def watch(self, room: str | None, wake: Wake) -> Unwatch:
        """With no room, watch what the store holds, but not live state."""

        def wake_this() -> None:  # its own object, as one function may watch twice
            wake()

        with self._lock:
            self._by_room.setdefault(room, set()).add(wake_this)
        leave = self._everyone.add(wake_this)

        def unwatch() -> None:
            leave()
            with self._lock:
                self._by_room.get(room, set()).discard(wake_this)
                if not self._by_room.get(room):
                    self._by_room.pop(room, None)

        return unwatch

    def close(self) -> None:
        self._everyone.close()
        with self._lock:
            self._by_room.clear()

    def _listen(self, stop: threading.Event) -> None:
        backoff = Backoff(longest=2.0)
        while not stop.is_set():
            with contextlib.suppress(SwarmsRoomError, psycopg.Error), self.database.connect() as connection:
                connection.execute(f"LISTEN {STORED}; LISTEN {LIVE}")
                backoff = Backoff(longest=2.0)
                self._everyone.wake()  # nothing that happened before now will be announced
                while not stop.is_set():
                    for notice in connection.notifies(timeout=_STOP_CHECK_SECONDS):
                        self._wake([notice.payload, None] if notice.channel == STORED else [notice.payload])
                return
            # Readers learn of an outage this way, and poll where a server will not let us listen.
            self._everyone.wake()
            stop.wait(backoff.next())

    def _wake(self, rooms: Iterable[str | None]) -> None:
        with self._lock:
            wakes = [wake for room in rooms for wake in self._by_room.get(room, ())]
        for wake in wakes:
            wake()
