"""`python -m benchmarks.soak` prints a table of checks, and exits 1 if one fails. Needs tmux and swarms."""

import argparse
import contextlib
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from . import sabotage
from .checks import Finding, is_alive
from .model import UnreliableModel
from .world import World

_POST_PAUSE = 0.5
_SAMPLE_EVERY = 8
_POSTS_WHILE_DOWN = 8


def churn(world: World, seconds: float, kill_seconds: float, seed: int) -> None:
    """Post until the time is up. A seed fixes the order of posts and kills, though not their timing."""
    chance = random.Random(seed)
    deadline = time.monotonic() + seconds
    posts = 0

    def post(count: int) -> None:
        nonlocal posts
        for _ in range(count):
            time.sleep(_POST_PAUSE)
            world.post_something()
            if (posts := posts + 1) % _SAMPLE_EVERY == 0:
                world.sample()

    while time.monotonic() < deadline:
        post(round(chance.uniform(0.3, 1.3) * kill_seconds / _POST_PAUSE))
        restart = world.kill_something()
        post(chance.randrange(_POSTS_WHILE_DOWN))
        restart()
    world.sample()


def report(findings: Iterable[Finding]) -> bool:
    """Print the table, and say whether all held."""
    held = True
    print("| Check | Figures | Result |\n|---|---|---|")
    for finding in findings:
        result = f"**failed** ({len(finding.faults)}): {'; '.join(finding.faults[:3])[:200]}"
        print(f"| {finding.check} | {finding.figures} | {result if finding.faults else 'held'} |")
        held &= not finding.faults
    return held


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.most_common())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kill-every", type=float, default=15, metavar="S", help="seconds, roughly")
    parser.add_argument("--sabotage", action="store_true", help="do damage that each kind of check must find")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="swarms-tui-soak-"))
    print(f"Seed {options.seed}, {options.minutes:g} minutes, in {folder}", flush=True)

    with contextlib.ExitStack() as last, UnreliableModel(options.seed) as model:
        os.environ.update(model.env, SWARMS_TUI_HOME=str(folder / "home"))
        with contextlib.ExitStack() as members:
            world = World(folder, options.seed, members)
            last.callback(lambda: [process.kill() for process in world.started if is_alive(process)])
            world.start()
            if options.sabotage:
                sabotage.start_a_leak(world)
            churn(world, options.minutes * 60, options.kill_every, options.seed)
            world.settle()
        if options.sabotage:
            sabotage.damage_the_rooms(world)
        print(f"Killed: {listed(world.kills)}.\nModel replies: {listed(model.given)}.\n")
        held = report(world.findings())
    if not held:
        sys.exit(f"The rooms and logs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
