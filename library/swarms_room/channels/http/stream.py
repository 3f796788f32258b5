"""Hold an event stream open while anybody watches, and poll whenever it cannot be trusted."""

import contextlib
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping

import httpx
from httpx_sse import EventSource

from ...backoff import Backoff
from ...errors import SwarmsRoomError
from ...waking import Watchers
from ..http_wire import Hello
from .link import Link, decode

_MISSED_BEATS = 2.5
_FIRST_PATIENCE = 7.5
_RELEASE_SECONDS = 0.5


class Mirror(ABC):
    """A copy of what one stream has delivered. Subclasses guard their state with `_lock`."""

    def __init__(self, link: Link, url: str, probe_url: str, poll_interval: float) -> None:
        self.watchers = Watchers(self._supervise)
        self._link = link
        self._url = url
        self._probe_url = probe_url
        self._poll_interval = poll_interval
        self._lock = threading.RLock()
        self._connection: _Connection | None = None

    @property
    def up(self) -> bool:
        """Whether the copy is current: the stream has caught up, and has not gone quiet since."""
        connection = self._connection
        return connection is not None and connection.trusted

    def close(self) -> None:
        """Stop watching, and see the reading thread off its socket before the link closes that."""
        self.watchers.close()
        connection = self._connection
        if connection and connection.cut():
            connection.released.wait(_RELEASE_SECONDS)

    @abstractmethod
    def _begin(self) -> Mapping[str, object]:
        """Prepare for a new connection, and return its query."""

    @abstractmethod
    def _receive(self, event: str, data: str) -> bool:
        """Take in one event. True if the copy is complete from here on."""

    def _supervise(self, stop: threading.Event) -> None:
        connection = _Connection(stop)
        with self._lock:
            if not stop.is_set():
                self._connection = connection
        threading.Thread(target=self._stay_connected, args=(connection,), daemon=True).start()
        while not stop.wait(self._poll_interval):
            if not connection.trusted:
                self.watchers.wake()
            if connection.silent:
                connection.cut()
        connection.cut()

    def _stay_connected(self, connection: _Connection) -> None:
        backoff = Backoff()
        while not connection.stop.is_set():
            retry_after = None
            try:
                if self._link.is_room_server(self._probe_url):
                    self._listen(connection)
            except (SwarmsRoomError, KeyError) as error:  # The watcher's own request will say what is wrong.
                retry_after = getattr(error, "retry_after", None)
            except RuntimeError:  # httpx's word for a client that was closed under us.
                if not connection.stop.is_set():
                    raise
            if connection.reset():
                backoff = Backoff()
                self.watchers.wake()
            connection.stop.wait(backoff.next(retry_after))

    def _listen(self, connection: _Connection) -> None:
        with self._lock:
            if connection.stop.is_set():
                return
            query = self._begin()
        headers = {"Accept": "text/event-stream", "Accept-Encoding": "identity", "Connection": "close"}
        with self._link.open("GET", self._url, query, headers=headers) as response:
            connection.hold(response)
            for event in EventSource(response).iter_sse():
                with self._lock:
                    if connection.stop.is_set():
                        return
                    connection.heard_at = time.monotonic()
                    if event.event == "hello":
                        connection.patience = decode(event.data, Hello, self._url).heartbeat * _MISSED_BEATS
                    elif event.event != "ping":
                        connection.complete |= self._receive(event.event, event.data)
                if event.event not in ("hello", "ping"):
                    self.watchers.wake()


class _Connection:
    """The state of one spell of watching, across its reconnections."""

    def __init__(self, stop: threading.Event) -> None:
        self.stop = stop
        self.complete = False
        self.heard_at = time.monotonic()
        self.patience = _FIRST_PATIENCE
        self.released = threading.Event()
        self._socket: socket.socket | None = None

    @property
    def silent(self) -> bool:
        return time.monotonic() - self.heard_at > self.patience

    @property
    def trusted(self) -> bool:
        return self.complete and not self.silent and not self.stop.is_set()

    def hold(self, response: httpx.Response) -> None:
        self.heard_at = time.monotonic()
        self.released.clear()
        self._socket = response.extensions["network_stream"].get_extra_info("socket")

    def cut(self) -> bool:
        """Make the read that is waiting on the socket return. False if there is none."""
        if held := self._socket:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(held, socket.SHUT_RDWR)  # Leaves TLS state to the reading thread.
        return held is not None

    def reset(self) -> bool:
        """Note that the stream has ended. True if it had been of use."""
        was_complete, self.complete, self._socket = self.complete, False, None
        self.released.set()
        return was_complete
