"""The side panel: who is here, our agents, and how our latest run stands."""

from collections.abc import Iterator
from itertools import islice

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from ..session.session import Session
from ..session.visit import Visit
from .ink import AGENT_MARK, Ink, spread
lazy from ..session.progress import AgentState, Progress

_MOST_LISTED = 30
_STATES: dict[AgentState, tuple[str, str]] = {
    "waiting": ("○", "muted"),
    "not asked": ("○", "muted"),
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
        people = {name: "" if here.text == "app" else here.text for name, here in company.people.items()}
        people |= dict.fromkeys(company.typing, "typing")
        people |= {run.person: f"▶ {run.pattern}" for run in company.runs}
        people.pop(visit.room.me, None)
        count = 1 + len(people) + len(company.agents)
        yield self._row(ink("Here", "secondary", bold=True), ink(str(count), "muted"))
        for name, doing in [(visit.room.me, "you"), *sorted(people.items())][:_MOST_LISTED]:
            yield self._row(ink("● ", "success") + ink.speaker(name), ink(doing, "muted"))
        for name, here in sorted(company.agents.items())[:_MOST_LISTED]:
            yield self._row(ink(f"{AGENT_MARK} ", "success") + ink.speaker(name), ink(here.text, "muted"))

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
        yield from islice(self._topology(ink, run), 2 * _MOST_LISTED)
        yield Text()
        yield from self._spending(ink, run)
        if run.votes:
            yield Text()
            yield ink("Ballots", "secondary", bold=True)
            for voter, ballot in run.votes.ballots.items():
                won = ballot in run.votes.winners
                answer = ink((ballot or "abstained")[:50], "success" if won else "muted", bold=won)
                answer.truncate(self.size.width // 2, overflow="ellipsis")
                yield self._row(ink.speaker(voter), answer)

    def _topology(self, ink: Ink, run: Progress) -> Iterator[Text]:
        """Work flows down. The agents of one stage share a bracket."""
        for number, stage in enumerate(run.stages):
            if number:
                yield ink("▼", "muted")
            brackets = "─" if len(stage) == 1 else f"╭{'├' * (len(stage) - 2)}╰"
            for bracket, name in zip(brackets, stage, strict=True):
                state = run.agents.get(name, "waiting")
                mark, color = _STATES[state]
                left = ink(f"{mark} ", color) + ink.speaker(name)
                yield self._row(ink(f"{bracket}─", "muted") + left if stage[1:] else left, ink(state, color))

    def _spending(self, ink: Ink, run: Progress) -> Iterator[Text]:
        caps, total = self._session.troupe.crew.caps, run.total
        planned = run.planned_calls
        if planned:
            width = self.size.width - 1
            share = 1.0 if run.ended and run.ended.outcome == "done" else total.calls / planned
            filled = min(round(share * width), width)
            yield ink("━" * filled, "accent") + ink("─" * (width - filled), "muted")
        most = min(filter(None, (planned, caps.calls)), default=None)
        unknown = "unknown" if total.unpriced_calls and not total.cost else ""
        cost = unknown or f"${total.cost:.4f}{'+?' * bool(total.unpriced_calls)}"
        for label, spent, cap in (
            ("calls", f"{total.calls:,}", most and f"{most:,}"),
            ("tokens", f"{total.tokens:,}", caps.tokens and f"{caps.tokens:,}"),
            ("cost", cost, caps.cost and f"${caps.cost:g}"),
        ):
            yield self._row(ink(label, "muted"), ink(spent) + ink(f" / {cap}" if cap else "", "muted"))
