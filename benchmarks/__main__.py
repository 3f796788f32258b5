"""`python -m benchmarks [--quick] [NAME ...]` prints a Markdown table, and exits 1 on a missed target."""

import argparse
import importlib
import sys
from pathlib import Path

from .harness import Result

GOALS = {
    "times faster": "{:g}x ahead",
    "within times": "within {:g}x",
    "at most": "at most {:,g}",
    "at least": "at least {:,g}",
}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table_row(result: Result) -> str:
    other = ratio = target = ""
    if result.other is not None:
        other = f"{result.other_name} {number(result.other)} {result.unit}"
        if result.goal not in ("at most", "at least"):
            ratio = f"{number(result.figure)}x"
    if result.goal:
        target = f"{GOALS[result.goal].format(result.target)}: {'met' if result.met else '**missed**'}"
    return f"| {result.work} | {number(result.ours)} {result.unit} | {other} | {ratio} | {target} |"


def main() -> None:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that it runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    missed = False
    print("| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|")
    for name in arguments.names or known:
        for result in importlib.import_module(f"benchmarks.bench_{name}").measure(arguments.quick):
            print(table_row(result), flush=True)
            missed |= result.met is False
    sys.exit(missed)


if __name__ == "__main__":
    main()
