"""Live state for media that cannot hold any: it is seen by this process alone."""

import threading
import time
from dataclasses import replace

from ..waking import Wake
from .base import Live, Signal


class LocalLive(Live):
    shared = False

    def __init__(self, wake: Wake = lambda: None) -> None:
        self._wake = wake
        self._lock = threading.Lock()
        self._signals: dict[str, tuple[Signal, float]] = {}
        self._leases: dict[str, tuple[str, float]] = {}

    def put(self, signal: Signal, ttl: float) -> None:
        with self._lock:
            self._signals[signal.key] = signal, time.monotonic() + ttl
        self._wake()

    def extend(self, key: str, offset: int, text: str, ttl: float) -> bool:
        now = time.monotonic()
        with self._lock:
            signal, expires = self._signals.get(key, (None, 0.0))
            if signal is None or expires <= now or len(signal.text) != offset:
                return False
            self._signals[key] = replace(signal, text=signal.text + text), now + ttl
        self._wake()
        return True

    def drop(self, key: str) -> None:
        with self._lock:
            self._signals.pop(key, None)
        self._wake()

    def read(self) -> list[Signal]:
        now = time.monotonic()
        with self._lock:
            self._signals = {key: entry for key, entry in self._signals.items() if entry[1] > now}
            return [signal for signal, _ in self._signals.values()]

    def claim(self, key: str, holder: str, ttl: float) -> bool:
        now = time.monotonic()
        with self._lock:
            self._leases = {name: lease for name, lease in self._leases.items() if lease[1] > now}
            if self._leases.get(key, (holder,))[0] != holder:
                return False
            self._leases[key] = holder, now + ttl
            return True

    def release(self, key: str, holder: str) -> None:
        with self._lock:
            if self._leases.get(key, (None,))[0] == holder:
                del self._leases[key]
