"""How long to wait before trying again."""

import math
import random
lazy import email.utils
lazy import time


class Backoff:
    """Doubling pauses, with jitter so that clients cut off together do not return together."""

    def __init__(self, first: float = 0.2, longest: float = 5.0) -> None:
        self._pause = first
        self._longest = longest

    def next(self, retry_after: float | None = None) -> float:
        """The next pause, never shorter than the other side asked for."""
        pause = self._pause * random.uniform(0.75, 1.0)
        self._pause = min(self._pause * 2, self._longest)
        return max(pause, retry_after or 0.0)


def parse_retry_after(header: str | None) -> float | None:
    """Seconds from a Retry-After header, which holds either a number or a date."""
    if not header:
        return None
    try:
        date = email.utils.parsedate_tz(header)
        seconds = email.utils.mktime_tz(date) - time.time() if date else float(header)
    except ValueError, OverflowError:
        return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
