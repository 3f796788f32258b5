"""What a host may still spend in the present hour."""

import json
import math
import time
from contextlib import suppress
from dataclasses import replace

from ...errors import FormatError
from ...turns.budget import Caps

HOUR = 3600
AGENTS_SHARE = 0.75
"""How much of each cap answers to agents may use. The rest is kept for people."""

_VERSION = 1
_STEP = 60


class Allowance:
    """Spending is summed by the minute, and each sum counts for an hour after that minute's end."""

    def __init__(self, caps: Caps) -> None:
        self._caps = caps
        self._sums: dict[int, tuple[int, int, float]] = {}
        self.promised_calls = 0
        """Answers that are under way and have reported no call yet."""

    def record(self, calls: int, tokens: int, cost: float) -> None:
        self._add(math.ceil(time.time() / _STEP) * _STEP + HOUR, calls, tokens, cost)

    def reached(self, share: float = 1.0, at: float = 0.0) -> str | None:
        """The cap of which `share` is used up, now or at a later time."""
        calls, tokens, cost = self._spent(at)
        caps = self._caps
        if caps.calls is not None and calls + self.promised_calls >= caps.calls * share:
            return f"{caps.calls:,} call{'s' * (caps.calls != 1)}"
        if caps.tokens is not None and tokens >= caps.tokens * share:
            return f"{caps.tokens:,} tokens"
        if caps.cost is not None and cost >= caps.cost * share:
            return f"${caps.cost:g}"
        return None

    def seconds_until_free(self) -> float:
        now = time.time()
        return next((end - now for end in sorted(self._sums) if not self.reached(at=end)), HOUR)

    def narrowed(self, run_caps: Caps) -> Caps:
        """A run's caps, cut down to what is left."""
        calls, tokens, cost = self._spent()
        return replace(
            run_caps,
            calls=_least(run_caps.calls, self._caps.calls, calls + self.promised_calls),
            tokens=_least(run_caps.tokens, self._caps.tokens, tokens),
            cost=_least(run_caps.cost, self._caps.cost, cost),
        )

    def to_json(self) -> str:
        return json.dumps({"version": _VERSION, "sums": [[end, *sums] for end, sums in self._sums.items()]})

    def restore(self, text: str) -> None:
        """Take up what an earlier process spent, so that a restart is no way around the caps."""
        with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
            saved = json.loads(text)
            if saved["version"] > _VERSION:
                raise FormatError("A newer release has hosted this room. Upgrade swarms-tui.")
            for end, calls, tokens, cost in saved["sums"]:
                self._add(int(end), int(calls), int(tokens), float(cost))

    def _add(self, end: int, calls: int, tokens: int, cost: float) -> None:
        before = self._sums.get(end, (0, 0, 0.0))
        self._sums[end] = before[0] + calls, before[1] + tokens, before[2] + cost
        self._sums = {end: sums for end, sums in self._sums.items() if end > time.time()}

    def _spent(self, at: float = 0.0) -> tuple[int, int, float]:
        counted = [sums for end, sums in self._sums.items() if end > max(at, time.time())]
        return sum(s[0] for s in counted), sum(s[1] for s in counted), sum(s[2] for s in counted)


def _least[Number: (int, float)](
    run_cap: Number | None, hourly_cap: Number | None, spent: Number
) -> Number | None:
    if hourly_cap is None:
        return run_cap
    return hourly_cap - spent if run_cap is None else min(run_cap, hourly_cap - spent)
