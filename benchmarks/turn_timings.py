"""The timed side of `bench_turns`, run by either library's Python: `turn_timings.py PACKAGE JOB ARG...`.

It writes the figures to `figures.json`, as swarms fills standard output with its logs.
"""

import asyncio
import importlib
import json
import logging
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MODEL = "openai/gpt-5.4"


def agent(library: Any, name: str, **settings: Any) -> Any:
    prompt = f"You are {name}."
    return library.Agent(
        agent_name=name,
        system_prompt=prompt,
        model_name=MODEL,
        output_type="final",
        print_on=False,
        **settings,
    )


def milliseconds(work: Callable[..., object], *arguments: Any, **settings: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **settings)
    return (time.perf_counter() - start) * 1000


def grid(library: Any, count: str) -> float:
    agent(library, "Warm").run("Ready?")

    def once() -> float:
        agents = [agent(library, f"A{number}") for number in range(int(count))]
        return milliseconds(library.grid_swarm, agents, [f"Task {number}." for number in range(int(count))])

    return statistics.median(once() for _ in range(3))


def pair(library: Any, rounds: str) -> tuple[float, float]:
    """A turn of a 50-turn exchange, and how much longer it takes than a bare litellm call.

    A machine's speed drifts by more than that difference, so it is taken within each round.
    """
    agent(library, "Warm").run("Ready?")
    import litellm

    async def bare_calls() -> None:
        messages = [{"role": "system", "content": "You are A."}, {"role": "user", "content": "Go."}]
        for _ in range(25):
            for _ in "AB":
                await litellm.acompletion(model=MODEL, messages=messages)
            messages += [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "B: Done."}]

    turns, over = [], []
    with asyncio.Runner() as runner:
        for _ in range(int(rounds)):
            agents = agent(library, "A"), agent(library, "B")
            turns.append(milliseconds(library.one_to_one, *agents, "Go.", max_loops=25) / 50)
            over.append(turns[-1] - milliseconds(runner.run, bare_calls()) / 50)
    return statistics.median(turns), statistics.median(over)


def rooms(library: Any, rounds: str, *paths: str) -> list[list[float]]:
    """The times of a new agent's turns in each room."""
    agent(library, "Warm").run("Ready?")
    times: dict[str, list[float]] = {path: [] for path in paths}
    for _ in range(int(rounds)):
        for path in paths:
            member = agent(library, "Bot", channel=library.SqliteChannel(path))
            times[path].append(milliseconds(member.run, f"Sum up, at {time.time()}."))
    return list(times.values())


def long_run(library: Any, turns: str, path: str) -> list[tuple[float, float]]:
    """Processor time of a turn and megabytes in use, in the second fifth of one run and in its last."""
    import psutil

    ends: list[float] = []
    sizes: list[float] = []
    fifth = int(turns) // 5

    def on_event(event: Any) -> None:
        if isinstance(event, library.TurnEnded):
            ends.append(time.process_time())
            if len(ends) % fifth == 0:
                sizes.append(psutil.Process().memory_info().rss / 1e6)

    def turn_ms(part: int) -> float:
        return (
            statistics.median(ends[n] - ends[n - 1] for n in range(part * fifth, (part + 1) * fifth)) * 1000
        )

    agents = [agent(library, name, context_length=600) for name in "AB"]
    plan = library.get_pattern("one_to_one").plan(agents, "Go.", {"max_loops": int(turns) // 2})
    asyncio.run(plan.execute(library.Run(library.SqliteChannel(path), on_event=on_event)))
    return [(turn_ms(part), sizes[part]) for part in (1, 4)]


if __name__ == "__main__":
    package, job, *arguments = sys.argv[1:]
    logging.getLogger("swarms_room").setLevel(logging.ERROR)  # Each turn in a large room reports a cut.
    figures = globals()[job](importlib.import_module(package), *arguments)
    Path("figures.json").write_text(json.dumps(figures))
