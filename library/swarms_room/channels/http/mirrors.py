"""What the streams have delivered: a room's latest messages and signals, and the list of rooms."""

import time
from collections import deque
from collections.abc import Mapping
from itertools import islice

from ...live.base import Signal
from ...messages import Message
from ..http_wire import LiveChanges, with_more_text
from ..paging import Page
from ..store import RoomInfo
from .link import Link, decode
from .stream import Mirror

_KEPT_MESSAGES = 2000
_KEPT_CHARS = 4_000_000
_ECHO_SECONDS = 2.0
"""How long the stream is given to tell of our own change. Until it does, reads must not lose it."""


class RoomMirror(Mirror):
    def __init__(self, link: Link, url: str, probe_url: str, poll_interval: float) -> None:
        super().__init__(link, url, probe_url, poll_interval)
        self._signals: dict[str, Signal] = {}
        self._own_signals: dict[str, tuple[Signal | None, float]] = {}
        self._unechoed: dict[str | None, float] = {}
        self._read_up_to: str | None = None
        self._start_at(None)

    def page_after(self, cursor: str, limit: int) -> Page | None:
        """What the server would answer, or `None` if only the server knows."""
        with self._lock:
            now = time.monotonic()
            self._unechoed = {own: until for own, until in self._unechoed.items() if until > now}
            if not self.up or self._unechoed or cursor not in self._places:
                return None
            newer = self._count - self._places[cursor]
            messages = list(islice(reversed(self._messages), newer))[::-1][:limit]
            return Page(messages, (messages and messages[-1].cursor) or cursor, more=newer > limit)

    def signals(self) -> list[Signal] | None:
        with self._lock:
            if not self.up:
                return None
            self._forget_echoed_signals()
            merged = self._signals | {key: signal for key, (signal, _) in self._own_signals.items()}
            return [signal for signal in merged.values() if signal]

    def note_read(self, cursor: str) -> None:
        """A request read to the room's end, so the next stream need not start any earlier."""
        with self._lock:
            self._read_up_to = cursor

    def note_write(self, cursor: str | None = None) -> None:
        """We changed the messages; `cursor` is the new one's, if we know it."""
        with self._lock:
            if self._connection and cursor not in self._places:
                self._unechoed[cursor] = time.monotonic() + _ECHO_SECONDS
                if len(self._unechoed) > _KEPT_MESSAGES:
                    self._unechoed = {None: time.monotonic() + _ECHO_SECONDS}

    def note_signal(self, key: str, signal: Signal | None, ttl: float = _ECHO_SECONDS) -> None:
        with self._lock:
            self._own_signals[key] = signal, time.monotonic() + min(ttl, _ECHO_SECONDS)
            self._forget_echoed_signals()

    def note_extension(self, key: str, offset: int, text: str, ttl: float) -> None:
        with self._lock:
            known = self._own_signals[key][0] if key in self._own_signals else self._signals.get(key)
            if known and len(known.text) == offset:
                self.note_signal(key, with_more_text(known, text), ttl)

    def _forget_echoed_signals(self) -> None:
        now = time.monotonic()
        self._own_signals = {
            key: (signal, until)
            for key, (signal, until) in self._own_signals.items()
            # A drop outlasts its echo: the put before it may still be on its way.
            if until > now and (signal is None or self._signals.get(key) != signal)
        }

    def _begin(self) -> Mapping[str, object]:
        self._signals = {}
        self._start_at(self._read_up_to)
        return {"after": self._read_up_to}

    def _start_at(self, cursor: str | None) -> None:
        self._messages: deque[Message] = deque()
        self._chars = self._count = 0
        # Each cursor that we can read on from, oldest first, with the count of messages up to it.
        self._places: dict[str | None, int] = {cursor: 0} if cursor else {}

    def _receive(self, event: str, data: str) -> bool:
        if event == "page":
            self._add(decode(data, Page, self._url))
        elif event == "live":
            changes = decode(data, LiveChanges, self._url)
            changes.apply(self._signals)
            for key in changes.drop:
                if key in self._own_signals and self._own_signals[key][0] is None:
                    del self._own_signals[key]
            self._forget_echoed_signals()
        return event == "live"

    def _add(self, page: Page) -> None:
        self._read_up_to = page.cursor
        if page.reset or not self._places:
            self._start_at(page.cursor)
            return
        for message in page.messages:
            if message.cursor in self._places:  # It names two places, so only the server can page from it.
                self._start_at(page.cursor)
                return
            self._messages.append(message)
            self._count += 1
            self._chars += len(message.content)
            self._places[message.cursor] = self._count
            self._unechoed.pop(message.cursor, None)
        while len(self._messages) > _KEPT_MESSAGES or self._chars > _KEPT_CHARS:
            self._chars -= len(self._messages.popleft().content)
            del self._places[next(iter(self._places))]


class RoomListMirror(Mirror):
    def __init__(self, link: Link, url: str, probe_url: str, poll_interval: float) -> None:
        super().__init__(link, url, probe_url, poll_interval)
        self._rooms: dict[str, RoomInfo] = {}
        self._echoed_by = 0.0

    def rooms(self) -> list[RoomInfo] | None:
        with self._lock:
            return list(self._rooms.values()) if self.up and time.monotonic() > self._echoed_by else None

    def note_write(self) -> None:
        self._echoed_by = time.monotonic() + _ECHO_SECONDS

    def _begin(self) -> Mapping[str, object]:
        return {}

    def _receive(self, event: str, data: str) -> bool:
        if event == "rooms":
            self._rooms = {room.name: room for room in decode(data, list[RoomInfo], self._url)}
        elif event == "room":
            room = decode(data, RoomInfo, self._url)
            self._rooms[room.name] = room
        elif event == "gone":
            self._rooms.pop(decode(data, str, self._url), None)
        return event == "rooms"
