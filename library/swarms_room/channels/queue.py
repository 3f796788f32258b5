"""Rooms held in memory, whose consumers block on a queue for the next message."""

import os
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol, Self

from ..live.local import LocalLive
from ..messages import Message, Row, check_message, check_name
from ..waking import Unwatch, Wake, Watchers
from .base import StoredChannel
from .paging import Listing, Page
from .registry import split_fragment
from .store import Records, RoomInfo, Store


class RowQueue(Protocol):
    """The part of `queue.Queue` and `multiprocessing.Queue` that a channel uses."""

    def put(self, item: Any, /) -> None: ...
    def get(self, *, timeout: float | None = None) -> Any: ...
    def get_nowait(self) -> Any: ...


class _History(Listing):
    """A room's messages since it was last cleared, with indexes."""

    def __init__(self) -> None:
        super().__init__([])
        self._sums = [int.from_bytes(os.urandom(4))]
        self.by_id: dict[str | None, Message] = {}
        self.said: set[tuple[str, str]] = set()

    def add(self, message: Message) -> Message:
        # Nothing here is ever edited, so one random sum is enough to tell a cleared room's cursors.
        self._sums.append(self._sums[0])
        moment = time.time() if message.time is None else message.time
        stored = replace(message, time=moment, cursor=self._cursor(len(self._messages) + 1))
        self._messages.append(stored)
        self.said.add((stored.agent_name, stored.content))
        if stored.id is not None:
            self.by_id[stored.id] = stored
        return stored

    def rows(self) -> list[Row]:
        return [message.row() for message in self._messages]


class QueueChannel(StoredChannel):
    """Each post is kept in this process and also put on `q`, where one consumer takes it.

    Across processes only the queue is shared: `messages()` holds what this process posted.
    """

    def __init__(self, q: RowQueue | None = None) -> None:
        self.queue: RowQueue = queue.Queue() if q is None else q
        self._history = _History()
        self._watchers = Watchers()
        self.live = LocalLive(self._watchers.wake)
        # A full queue blocks a poster, who must keep its place in line yet not hold up readers.
        self._posting = threading.RLock()
        self._reading = threading.Lock()
        self._on_change: Wake = lambda: None

    def __reduce__(self) -> tuple[type[Self], tuple[RowQueue]]:
        return type(self), (self.queue,)

    def append(self, message: Message) -> Message:
        check_message(message)
        with self._posting:
            with self._reading:
                if known := self._history.by_id.get(message.id):
                    return known
                stored = self._history.add(message)
            self._announce()
            self.queue.put(stored.row())
        return stored

    def append_once(self, message: Message) -> bool:
        with self._posting:
            if (message.agent_name, message.content) in self._history.said:
                return False
            self.append(message)
            return True

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        with self._reading:
            return self._history.page(before=before, after=after, limit=limit)

    def messages(self) -> list[Row]:
        with self._reading:
            return self._history.rows()

    def wait(self, timeout: float | None = None) -> Row | None:
        """The next message, or `None` once the channel is closed or `timeout` seconds have passed."""
        try:
            row: Row | None = self.queue.get(timeout=timeout)
        except queue.Empty:
            return None
        return row

    def __iter__(self) -> Iterator[Row]:
        return iter(self.wait, None)

    def close(self) -> None:
        """End one consumer's iteration, after the messages that are already queued."""
        self.queue.put(None)

    def clear(self) -> None:
        with self._reading:
            self._history = _History()
        closes = sum(row is None for row in self._drain())
        for _ in range(closes):  # A consumer that was told to end must still end.
            self.close()
        self._announce()

    def watch(self, wake: Wake) -> Unwatch:
        return self._watchers.add(wake)

    def _drain(self) -> Iterator[Row | None]:
        while True:
            try:
                yield self.queue.get_nowait()
            except queue.Empty:
                return

    def _announce(self) -> None:
        self._watchers.wake()
        self._on_change()


class _Space(Records):
    """The rooms and records at one address."""

    def __init__(self) -> None:
        self.rooms: dict[str, QueueChannel] = {}
        self.watchers = Watchers()
        self._lock = threading.Lock()
        self._records: dict[str, str] = {}

    def all(self) -> dict[str, str]:
        return self._records.copy()

    def add(self, key: str, value: str) -> bool:
        with self._lock:
            if key in self._records:
                return False
            self._records[key] = value
        self.watchers.wake()
        return True

    def remove(self, key: str) -> bool:
        found = self._records.pop(key, None) is not None
        self.watchers.wake()
        return found


_spaces: dict[str, _Space] = {}


class MemoryStore(Store):
    """`memory://`, or `memory://NAME` for a separate one. Its rooms last as long as the process."""

    def __init__(self, name: str = "", room: str | None = None) -> None:
        self.uri = f"memory://{name}"
        self.label = name or "memory"
        self.room = room
        self.records = self._space = _spaces.setdefault(name, _Space())

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        address, room = split_fragment(uri)
        return cls(address.partition("://")[2].strip("/"), room)

    def rooms(self) -> list[RoomInfo]:
        return [
            RoomInfo(name, last.time, last.cursor)
            for name, channel in sorted(self._space.rooms.copy().items())
            for last in channel.page(limit=1).messages
        ]

    def channel(self, name: str) -> QueueChannel:
        if name not in self._space.rooms:
            channel = QueueChannel()
            channel._on_change = self._space.watchers.wake
            self._space.rooms.setdefault(check_name(name, "room's name"), channel)
        return self._space.rooms[name]

    def watch(self, wake: Wake) -> Unwatch:
        return self._space.watchers.add(wake)
