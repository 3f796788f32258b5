"""Waking a database's readers: at once for this process's writes, and by one poller for all others."""

import threading
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import ChannelError
from ...waking import Unwatch, Wake, Watchers, unwatch_all
from .log_alarm import LogAlarm
from .pool import Connection
from .schema import Layout

if TYPE_CHECKING:
    from .database import Database

# With no alarm, looks come quickly for a while after a post, and otherwise seldom, to spare the processor.
_BUSY_POLL = 0.02
_IDLE_POLL = 0.06
_BUSY_FOR = 3.0
# Setting an alarm up would slow a launch, and is not worth it for a short wait.
_ALARM_AFTER = 1.0

_STORED_STATE = """SELECT (SELECT max(id) FROM messages), (SELECT total(generation) FROM swarms_room_rooms),
    (SELECT count(*) || '-' || coalesce(max(serial), 0) FROM swarms_room_records)"""


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._poller = Watchers(self._poll if database.path else None)
        self._by_room: defaultdict[str | None, Watchers] = defaultdict(Watchers)

    def watch(self, room: str | None, wake: Wake) -> Unwatch:
        """Watch a room's messages and signals or, with `None`, the list of rooms and the records."""
        stop_listening = self._by_room[room].add(wake)
        stop_polling = self._poller.add(wake if room is not None else lambda: None)
        return unwatch_all(stop_listening, stop_polling)

    def announce(self, *rooms: str | None) -> None:
        for room in rooms:
            if watchers := self._by_room.get(room):
                watchers.wake()

    def _poll(self, stop: threading.Event) -> None:
        seen: object = None
        stored: object = None
        busy_until = 0.0
        alarm_from = time.monotonic() + _ALARM_AFTER
        with closing(LogAlarm(Path(self._database.label))) as alarm:
            while not stop.is_set():
                if (version := self._version()) != seen:
                    seen, before, stored = version, stored, self._stored_state()
                    self._poller.wake()
                    if stored != before:  # A streaming reply changes the file, but not the list of rooms.
                        self.announce(None)
                        busy_until = time.monotonic() + _BUSY_FOR if before else 0.0
                    stop.wait(_BUSY_POLL)
                elif time.monotonic() < alarm_from or not alarm.sleep():
                    stop.wait(_BUSY_POLL if time.monotonic() < busy_until else _IDLE_POLL)

    def _version(self) -> object:
        try:
            return self._database.use("watch", self._data_version)
        except ChannelError as error:
            return str(error)

    def _data_version(self, connection: Connection) -> object:
        if connection.era is None:  # Opened as immutable, so SQLite would never see a change.
            return Path(self._database.label).stat().st_mtime_ns
        return connection.era, connection.execute("PRAGMA data_version").fetchone()

    def _stored_state(self) -> object:
        def read(connection: Connection) -> object:
            return connection.era, connection.execute(_STORED_STATE).fetchone()

        try:
            return self._database.read(read, object(), Layout.FULL)
        except ChannelError:
            return object()
