"""What a run reports as it goes: one tagged union, for the type checker and for JSON lines."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from .messages import Message, Spend, Usage

Outcome = Literal["done", "stopped", "capped", "failed"]


@dataclass(frozen=True, slots=True)
class RunStarted:
    run_id: str
    pattern: str
    agents: tuple[str, ...]
    task: str
    type: Literal["run_started"] = field(default="run_started", init=False)


@dataclass(frozen=True, slots=True)
class TurnStarted:
    """A model call is about to go out. If its reply is posted, `turn_id` becomes the message's id."""

    turn_id: str
    agent_name: str
    streams: bool
    """False for a turn whose raw text is not for the room: a bid, a plan in JSON."""
    type: Literal["turn_started"] = field(default="turn_started", init=False)


@dataclass(frozen=True, slots=True)
class TextAdded:
    turn_id: str
    text: str
    type: Literal["text_added"] = field(default="text_added", init=False)


@dataclass(frozen=True, slots=True)
class TurnRestarted:
    """The text so far is void: the call is retried, or was a draft for a further loop or a tool call."""

    turn_id: str
    reason: str
    type: Literal["turn_restarted"] = field(default="turn_restarted", init=False)


@dataclass(frozen=True, slots=True)
class HistoryCut:
    """The room did not fit the model's window."""

    turn_id: str
    agent_name: str
    detail: str
    type: Literal["history_cut"] = field(default="history_cut", init=False)


@dataclass(frozen=True, slots=True)
class ToolUsed:
    """Sent with no `result` when a call starts, and again when it ends."""

    turn_id: str
    agent_name: str
    call_id: str
    tool: str
    arguments: str
    result: str | None = None
    failed: bool = False
    type: Literal["tool_used"] = field(default="tool_used", init=False)


@dataclass(frozen=True, slots=True)
class TurnEnded:
    turn_id: str
    agent_name: str
    usage: Usage
    type: Literal["turn_ended"] = field(default="turn_ended", init=False)


@dataclass(frozen=True, slots=True)
class TurnFailed:
    turn_id: str
    agent_name: str
    error: str
    type: Literal["turn_failed"] = field(default="turn_failed", init=False)


@dataclass(frozen=True, slots=True)
class Posted:
    message: Message
    type: Literal["posted"] = field(default="posted", init=False)


@dataclass(frozen=True, slots=True)
class Spent:
    total: Spend
    type: Literal["spent"] = field(default="spent", init=False)


@dataclass(frozen=True, slots=True)
class VotesCounted:
    ballots: dict[str, str | None]
    """Each voter's answer; `None` abstained."""
    winners: tuple[str, ...]
    """Several for a tie; none where the answers cannot be compared."""
    summary: str
    type: Literal["votes_counted"] = field(default="votes_counted", init=False)


@dataclass(frozen=True, slots=True)
class Remark:
    """Something for the person who watches, and not for the room's history."""

    text: str
    type: Literal["remark"] = field(default="remark", init=False)


@dataclass(frozen=True, slots=True)
class RunEnded:
    run_id: str
    outcome: Outcome
    reason: str
    total: Spend
    type: Literal["run_ended"] = field(default="run_ended", init=False)


Event = (
    RunStarted
    | TurnStarted
    | TextAdded
    | TurnRestarted
    | HistoryCut
    | ToolUsed
    | TurnEnded
    | TurnFailed
    | Posted
    | Spent
    | VotesCounted
    | Remark
    | RunEnded
)


def event_to_dict(event: Event) -> dict[str, Any]:
    if isinstance(event, Posted):
        return {"type": event.type, **event.message.to_dict()}
    return {"type": event.type, **asdict(event)}
