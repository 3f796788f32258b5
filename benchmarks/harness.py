"""What every benchmark shares. Each `bench_*.py` yields `Result`s from `measure(quick)`."""

import operator
import os
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).parents[1]
SERVICES = Path(os.environ.get("SWARMS_TUI_SERVICES", ROOT / ".services"))


@dataclass(frozen=True)
class Result:
    """One row of the table. With `other`, the target applies to `other / ours` or `ours / other`."""

    work: str
    ours: float
    unit: str
    other: float | None = None
    other_name: str = ""
    goal: Literal["times faster", "within times", "at most", "at least"] | None = None
    target: float = 0.0

    @property
    def figure(self) -> float:
        if self.other is None or self.goal in ("at most", "at least"):
            return self.ours
        return self.ours / self.other if self.goal == "within times" else self.other / self.ours

    @property
    def met(self) -> bool | None:
        if self.goal is None:
            return None
        compare = operator.ge if self.goal in ("times faster", "at least") else operator.le
        return compare(self.figure, self.target)


def peer_python(name: str) -> Path:
    python = SERVICES / name / "bin" / "python"
    if not python.exists():
        raise SystemExit(f"The peer {name} is not installed. `make bench` installs it.")
    return python


def median_ms(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
