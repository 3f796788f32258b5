"""How one of our runs stands, gathered from its events."""

from dataclasses import dataclass, field
from typing import Literal

from swarms_room import (
    Event,
    Notice,
    Plan,
    Posted,
    RunEnded,
    RunStarted,
    Spend,
    Spent,
    TextAdded,
    ToolUsed,
    TurnEnded,
    TurnFailed,
    TurnRestarted,
    TurnStarted,
    VotesCounted,
)

AgentState = Literal[
    "waiting", "thinking", "writing", "using a tool", "done", "failed", "stopped", "not asked"
]
BUSY: tuple[AgentState, ...] = ("thinking", "writing", "using a tool")
_AT_THE_END: dict[AgentState, AgentState] = {"waiting": "not asked", **dict.fromkeys(BUSY, "stopped")}


@dataclass(slots=True)
class Draft:
    """A reply on its way."""

    agent_name: str
    text: str = ""
    detail: str = ""


@dataclass(eq=False)
class Progress:
    run_id: str
    pattern: str
    plan: Plan | None
    agents: dict[str, AgentState] = field(default_factory=dict)
    stages: list[list[str]] = field(default_factory=list)
    planned_calls: int | None = None
    drafts: dict[str, Draft] = field(default_factory=dict)
    """By turn, until each is posted."""
    total: Spend = field(default_factory=Spend)
    failures: list[str] = field(default_factory=list)
    votes: VotesCounted | None = None
    ended: RunEnded | None = None

    def apply(self, event: Event) -> None:
        match event:
            case RunStarted():
                self.agents = dict.fromkeys(event.agents, "waiting")
                self.stages = self.plan.stages() if self.plan else [[name] for name in event.agents]
                self.planned_calls = calls[1] if self.plan and (calls := self.plan.calls()) else None
            case TurnStarted():
                self._set(event.agent_name, "thinking")
                if event.streams:
                    self.drafts[event.turn_id] = Draft(event.agent_name)
            case TextAdded() if draft := self.drafts.get(event.turn_id):
                draft.text += event.text
                draft.detail = ""
                self._set(draft.agent_name, "writing")
            case TurnRestarted() if draft := self.drafts.get(event.turn_id):
                draft.text, draft.detail = "", event.reason
                self._set(draft.agent_name, "thinking")
            case ToolUsed():
                self._set(event.agent_name, "using a tool" if event.result is None else "thinking")
            case TurnEnded():
                self._set(event.agent_name, "done")
            case TurnFailed():
                self._set(event.agent_name, "failed")
                self.failures.append(event.error)
                self.drafts.pop(event.turn_id, None)
            case Posted():
                self.drafts.pop(event.message.key, None)
            case Spent():
                self.total = event.total
            case VotesCounted():
                self.votes = event
            case RunEnded():
                self.ended = event
                self.drafts.clear()
                self.agents = {name: _AT_THE_END.get(now, now) for name, now in self.agents.items()}

    def closing_notice(self) -> Notice | None:
        """How the run ended. An answered mention needs no word, nor does a failure that was shown."""
        if self.ended is None or (self.plan is None and self.ended.outcome == "done"):
            return None
        outcome, reason = self.ended.outcome, self.ended.reason
        spent = f" · {self.total}" if self.total.calls else ""
        if outcome == "done":
            return Notice(f"{self.pattern} finished{spent}")
        if outcome == "failed":
            cause = "" if reason in self.failures else f": {reason}"
            return Notice(f"{self.pattern} failed{cause}{spent}", "error") if cause or self.plan else None
        return Notice(f"{self.pattern}: {reason.removesuffix('.')}{spent}", "warning")

    def _set(self, speaker: str, state: AgentState) -> None:
        # `Analyst (layer 1/3)` is the agent `Analyst`.
        agent = speaker.rpartition(" (")[0]
        name = agent if speaker not in self.agents and agent in self.agents else speaker
        if name not in self.agents:  # A director comes before the cast, a judge after it.
            leads = all(other == "waiting" for other in self.agents.values())
            self.stages.insert(0 if leads else len(self.stages), [name])
        self.agents[name] = state
