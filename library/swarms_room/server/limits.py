"""What one token may ask of one server process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .refusals import TooMany

ADMIN_SHARE = 10
"""The admin token often serves many programs at once, so it gets this many tokens' allowance."""

_BURST_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Limits:
    requests_per_second: float = 1000
    """For each token, which may save up five seconds' worth. A streaming agent takes about 15."""
    streams: int = 1000
    """Open event streams for each token."""
    body_bytes: int = 25_000_000
    """Holds the longest message even if every character is written as a JSON escape."""
    backlog_bytes: int = 8_000_000
    """A reader this far behind is dropped, and resumes from its cursor."""
    heartbeat_seconds: float = 3.0
    """The longest silence on a stream. Clients poll once they have missed two beats."""


class Allowance:
    """One token's use of its limits."""

    def __init__(self, limits: Limits, share: int) -> None:
        self._rate = limits.requests_per_second * share
        self._burst = max(1.0, self._rate * _BURST_SECONDS)
        self._credit = self._burst
        self._counted_at = time.monotonic()
        self._max_streams = limits.streams * share
        self._streams = 0

    def count_request(self) -> None:
        now = time.monotonic()
        self._credit = min(self._burst, self._credit + (now - self._counted_at) * self._rate)
        self._counted_at = now
        if self._credit < 1:
            wait = (1 - self._credit) / self._rate
            raise TooMany(f"This token may make {self._rate:g} requests a second.", wait)
        self._credit -= 1

    @contextmanager
    def stream(self) -> Iterator[None]:
        if self._streams >= self._max_streams:
            raise TooMany(f"This token may have {self._max_streams:,} streams open.", retry_after=5)
        self._streams += 1
        try:
            yield
        finally:
            self._streams -= 1
