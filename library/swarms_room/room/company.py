"""Runs as other members see them: from our events to signals, and from their signals to news."""

import json
import math
import time
from collections.abc import Iterator

from ..live.base import Signal
from .beacon import Beacon
from .news import Company, Notice, OthersRun
lazy from ..events import (
    Event,
    Posted,
    RunEnded,
    RunStarted,
    TextAdded,
    TurnFailed,
    TurnRestarted,
    TurnStarted,
)

RUN_TTL = 6.0
"""How long after a runner's death the room learns of it."""
_ENDED_TTL = 10.0


class RunBroadcast:
    """Shows one of our runs to the room."""

    def __init__(self, beacon: Beacon, person: str, run_id: str) -> None:
        self._beacon = beacon
        self._person = person
        self._run_id = run_id
        self._pattern = ""
        self._turns: dict[str, tuple[str, list[str]]] = {}

    def on_event(self, event: Event) -> None:
        match event:
            case RunStarted():
                self._pattern = event.pattern
                self._beacon.show(self._run_signal(), RUN_TTL)
            case TurnStarted(streams=True):
                self._turns[event.turn_id] = event.agent_name, []
                self._show_reply(event.turn_id)
            case TextAdded() if event.turn_id in self._turns:
                self._turns[event.turn_id][1].append(event.text)
                self._show_reply(event.turn_id)
            case TurnRestarted() if event.turn_id in self._turns:
                self._turns[event.turn_id][1].clear()
                self._show_reply(event.turn_id)
            case TurnFailed():
                self._end_reply(event.turn_id)
            case Posted():
                self._end_reply(event.message.key)
            case RunEnded():
                for turn_id in list(self._turns):
                    self._end_reply(turn_id)
                # A failure's reason may describe the runner's machine, so it stays there.
                reason = "" if event.outcome == "failed" else event.reason
                ending = self._run_signal(outcome=event.outcome, reason=reason)
                self._beacon.show(ending, _ENDED_TTL, renew=False)

    def _run_signal(self, **ending: str) -> Signal:
        text = json.dumps({"pattern": self._pattern, **ending})
        return Signal(f"run:{self._run_id}", "run", self._person, run_id=self._run_id, text=text)

    def _show_reply(self, turn_id: str) -> None:
        name, chunks = self._turns[turn_id]

        def signal() -> Signal:
            chunks[:] = ["".join(chunks)]
            return Signal(turn_id, "reply", self._person, name, self._run_id, chunks[0])

        self._beacon.show_latest(turn_id, signal, RUN_TTL)

    def _end_reply(self, turn_id: str) -> None:
        if self._turns.pop(turn_id, None):
            self._beacon.hide(turn_id)


class Onlooker:
    """Follows the signals of other processes."""

    def __init__(self, member_id: str) -> None:
        self._member_id = member_id
        self._own_runs: dict[str, float] = {}
        """To the time by which the run's last signal has surely gone."""
        self.company = Company()

    def own_run_started(self, run_id: str) -> None:
        now = time.monotonic()
        self._own_runs = {known: gone for known, gone in self._own_runs.items() if gone > now}
        self._own_runs[run_id] = math.inf

    def own_run_ended(self, run_id: str) -> None:
        self._own_runs[run_id] = time.monotonic() + 6 * _ENDED_TTL

    def see(self, signals: list[Signal]) -> list[Notice]:
        """Update `company`, and say what became of each run that is no longer going."""
        signals = [
            s for s in signals if not s.key.endswith(self._member_id) and s.run_id not in self._own_runs
        ]
        states = {s.run_id: (s.person, _run_state(s)) for s in signals if s.kind == "run" and s.run_id}
        notices = list(self._endings({run_id: state for run_id, (_, state) in states.items()}))
        runs = tuple(
            OthersRun(run_id, person, state.get("pattern", "a pattern"))
            for run_id, (person, state) in states.items()
            if "outcome" not in state
        )
        going = {run.run_id for run in runs}
        self.company = Company(
            here=tuple(s for s in signals if s.kind == "here"),
            typing=tuple(dict.fromkeys(s.person for s in signals if s.kind == "typing")),
            runs=runs,
            replies=tuple(s for s in signals if s.kind == "reply" and s.run_id in going),
        )
        return notices

    def lose_sight(self) -> None:
        """While the link is down, runs end unseen. That is no sign that their runners died."""
        self.company = Company()

    def _endings(self, states: dict[str, dict[str, str]]) -> Iterator[Notice]:
        for run in self.company.runs:
            whose = f"{run.person}'s {run.pattern}"
            state = states.get(run.run_id)
            if state is None:
                yield Notice(f"{whose} was interrupted: its terminal went away.", "warning")
            elif state.get("outcome") == "failed":
                yield Notice(f"{whose} failed.", "error")
            elif state.get("outcome") in ("stopped", "capped"):
                yield Notice(f"{whose}: {state.get('reason')}", "warning")


def _run_state(signal: Signal) -> dict[str, str]:
    try:
        return {key: str(value)[:200] for key, value in json.loads(signal.text).items()}
    except ValueError, AttributeError, RecursionError:
        return {}
