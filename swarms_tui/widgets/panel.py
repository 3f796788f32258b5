"""The side panel: who is here, our agents, and how our latest run stands."""

from collections.abc import Iterator

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from ..session.progress import AgentState, Progress
from ..session.session import Session
from ..session.visit import Visit
from .ink import AGENT_MARK, Ink, spread

_MOST_LISTED = 30
_STATES: dict[AgentState, tuple[str, str]] = {
    "waiting": ("○", "muted"),
    "thinking": ("◔", "accent"),
    "using a tool": ("◑", "accent"),
    "writing": ("◕", "accent"),
    "done": ("✓", "success"),
    "failed": ("✗", "error"),
    "stopped": ("■", "warning"),
}


class Panel(VerticalScroll, can_focus=False):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._body = Static()
        self._shown = Text()

    def compose(self) -> ComposeResult:
        yield self._body

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        visit = self._session.current
        if not (self.display and self.size.width and visit):
            return
        ink = Ink(self.app.current_theme)
        sections = [self._run(ink, run) for run in visit.runs.values()]
        sections += [self._people(ink, visit), self._agents(ink)]
        text = Text("\n\n").join(Text("\n").join(section) for section in sections)
        if text != self._shown:
            resized = text.plain.count("\n") != self._shown.plain.count("\n")
            self._shown = text
            self._body.update(text, layout=resized)

    def _row(self, left: Text, right: Text | None = None) -> Text:
        return spread(left, right or Text(), self.size.width - 1)

    def _people(self, ink: Ink, visit: Visit) -> Iterator[Text]:
        company = visit.room.company
        people = {signal.person: "" if signal.text == "app" else signal.text for signal in company.here}
        people |= dict.fromkeys(company.typing, "typing")
        people |= {run.person: f"▶ {run.pattern}" for run in company.runs}
        people.pop(visit.room.me, None)
        yield self._row(ink("Here", "secondary", bold=True), ink(str(len(people) + 1), "muted"))
        for name, doing in [(visit.room.me, "you"), *sorted(people.items())][:_MOST_LISTED]:
            yield self._row(ink("● ", "success") + ink.speaker(name), ink(doing, "muted"))

    def _agents(self, ink: Ink) -> Iterator[Text]:
        troupe = self._session.troupe
        yield self._row(ink("Your agents", "secondary", bold=True), ink(str(len(troupe.agents)), "muted"))
        for name, agent in list(troupe.agents.items())[:_MOST_LISTED]:
            note = "muted" if agent.muted else "no model" if name in troupe.missing else ""
            yield self._row(ink(f"{AGENT_MARK} ", "muted") + ink.speaker(name), ink(note, "muted"))

    def _run(self, ink: Ink, run: Progress) -> Iterator[Text]:
        outcome = run.ended.outcome if run.ended else "running"
        color = {"running": "accent", "done": "success", "failed": "error"}.get(outcome, "warning")
        yield self._row(ink(run.pattern, "secondary", bold=True), ink(outcome, color))
        states = list(run.agents.items())[:_MOST_LISTED]
        letters = {chr(ord("A") + place): state for place, (_, state) in enumerate(states[:26])}
        if run.plan and run.plan.pattern.diagram:
            yield Text()
            for line in run.plan.pattern.diagram.splitlines():
                drawn = ink(f"  {line}", "muted")
                for letter, state in letters.items():
                    drawn.highlight_regex(rf"\b{letter}\b", f"bold {ink.color(_STATES[state][1])}")
                yield self._row(drawn)
            yield Text()
        for place, (name, state) in enumerate(states):
            mark, color = _STATES[state]
            letter = chr(ord("A") + place) if run.plan and place < min(len(run.plan.agents), 26) else " "
            left = ink(f"{mark} ", color) + ink(f"{letter} ", "muted") + ink.speaker(name)
            yield self._row(left, ink(state, color))
        yield Text()
        yield from self._spending(ink, run)
        if run.votes:
            yield Text()
            yield ink("Ballots", "secondary", bold=True)
            for voter, ballot in run.votes.ballots.items():
                won = ballot in run.votes.winners
                answer = ink((ballot or "abstained")[:14], "success" if won else "muted", bold=won)
                yield self._row(ink.speaker(voter), answer)

    def _spending(self, ink: Ink, run: Progress) -> Iterator[Text]:
        caps, total = self._session.troupe.crew.caps, run.total
        planned = run.plan.calls() if run.plan else None
        if planned:
            width = self.size.width - 1
            share = 1.0 if run.ended and run.ended.outcome == "done" else total.calls / max(planned[1], 1)
            filled = min(round(share * width), width)
            yield ink("━" * filled, "accent") + ink("─" * (width - filled), "muted")
        most = min(filter(None, (planned and planned[1], caps.calls)), default=None)
        unknown = "unknown" if total.unpriced_calls and not total.cost else ""
        cost = unknown or f"${total.cost:.4f}{'+?' * bool(total.unpriced_calls)}"
        for label, spent, cap in (
            ("calls", f"{total.calls:,}", most and f"{most:,}"),
            ("tokens", f"{total.tokens:,}", caps.tokens and f"{caps.tokens:,}"),
            ("cost", cost, caps.cost and f"${caps.cost:g}"),
        ):
            yield self._row(ink(label, "muted"), ink(spent) + ink(f" / {cap}" if cap else "", "muted"))
