"""Caps on what a run may spend, shared by all of its turns."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..errors import CapReached, InputError
from ..messages import Spend, Usage


@dataclass(frozen=True, slots=True)
class Caps:
    """No call starts once a cap is reached; one under way finishes. `None` is no cap."""

    calls: int | None = None
    tokens: int | None = None
    cost: float | None = None
    """Dollars, over the calls whose price is known."""
    concurrency: int = 32
    """Model calls under way at once."""

    def __post_init__(self) -> None:
        if not (isinstance(self.concurrency, int) and self.concurrency >= 1):
            raise InputError(f"concurrency must be a whole number from 1, not {self.concurrency!r}.")
        for name in ("calls", "tokens", "cost"):
            cap = getattr(self, name)
            if cap is not None and not (isinstance(cap, int | float) and cap >= 0):
                raise InputError(f"The cap on {name} must be a number from 0, or None, not {cap!r}.")


DEFAULT_CAPS = Caps(calls=200, tokens=2_000_000, cost=5.0, concurrency=16)
"""For each run in a room."""
HOURLY_CAPS = Caps(calls=300, tokens=3_000_000, cost=10.0)
"""For a host."""
DEFAULT_HOPS = 4


def checked_caps(caps: Caps | None) -> Caps:
    if not isinstance(caps, Caps | None):
        raise InputError(f"Give caps as Caps(calls=..., tokens=..., cost=...), not as {caps!r}.")
    return caps or Caps()


class Budget:
    def __init__(self, caps: Caps) -> None:
        self.caps = caps
        self.total = Spend()
        self._under_way: list[tuple[int, float]] = []
        self._door = asyncio.Lock()
        self._call_ended = asyncio.Event()

    @asynccontextmanager
    async def call(self, tokens: int, cost: float) -> AsyncIterator[None]:
        """Admit one call of about this size.

        It waits while the calls under way might use up a cap, so parallel turns overshoot no
        further than one turn would.
        """
        async with self._door:
            while self._under_way and self._crowded():
                self._call_ended.clear()
                await self._call_ended.wait()
            self.check()
            self._under_way.append((tokens, cost))
        try:
            yield
        finally:
            self._under_way.remove((tokens, cost))
            self._call_ended.set()

    def check(self) -> None:
        """Raise `CapReached` if no further call could start."""
        if reason := self._reached(0, 0, 0.0):
            raise CapReached(f"The run reached its cap of {reason}.")

    def record(self, usage: Usage) -> Spend:
        total = self.total
        self.total = Spend(
            total.calls + 1,
            total.tokens + usage.tokens,
            total.cost + (usage.cost or 0.0),
            total.unpriced_calls + (usage.cost is None),
        )
        return self.total

    def _crowded(self) -> bool:
        count, done = len(self._under_way), self.total.calls or 1
        tokens = max(sum(tokens for tokens, _ in self._under_way), count * self.total.tokens // done)
        cost = max(sum(cost for _, cost in self._under_way), count * self.total.cost / done)
        return count >= self.caps.concurrency or self._reached(count, tokens, cost) is not None

    def _reached(self, calls: int, tokens: int, cost: float) -> str | None:
        caps, total = self.caps, self.total
        if caps.calls is not None and total.calls + calls >= caps.calls:
            return f"{caps.calls:,} call{'s' * (caps.calls != 1)}"
        if caps.tokens is not None and total.tokens + tokens >= caps.tokens:
            return f"{caps.tokens:,} tokens"
        if caps.cost is not None and total.cost + cost >= caps.cost:
            return f"${caps.cost:g}"
        return None
