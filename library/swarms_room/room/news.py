"""What a joined room tells its member."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ..channels.paging import Page
from ..live.base import Signal
from ..messages import Message

if TYPE_CHECKING:  # `dataclass` would load a lazy name.
    from ..events import Event


@dataclass(frozen=True, slots=True)
class Arrived:
    """New messages. The first page, and any after a clear or an edit, has `reset` set."""

    page: Page


@dataclass(frozen=True, slots=True)
class LinkChanged:
    error: str | None
    """Why the room cannot be read, or `None` now that it can."""


@dataclass(frozen=True, slots=True)
class OthersRun:
    run_id: str
    person: str
    pattern: str


@dataclass(frozen=True, slots=True)
class Company:
    """What other processes are doing in the room."""

    here: tuple[Signal, ...] = ()
    typing: tuple[str, ...] = ()
    runs: tuple[OthersRun, ...] = ()
    replies: tuple[Signal, ...] = ()

    @property
    def people(self) -> dict[str, Signal]:
        """Those who are here themselves, by name."""
        return {signal.person: signal for signal in self.here if not signal.agent_name}

    @property
    def agents(self) -> dict[str, Signal]:
        """The agents that hosts and MCP clients keep here, by name. A signal's `person` runs its agent."""
        return {signal.agent_name: signal for signal in self.here if signal.agent_name}


@dataclass(frozen=True, slots=True)
class Queued:
    """A post of ours is in the outbox."""

    message: Message


@dataclass(frozen=True, slots=True)
class Sent:
    """A post of ours is stored, and `Arrived` has brought it."""

    message: Message


@dataclass(frozen=True, slots=True)
class Returned:
    """A post of ours cannot be stored. Its text is the member's again."""

    message: Message
    reason: str


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    level: Literal["info", "warning", "error"] = "info"


@dataclass(frozen=True, slots=True)
class RunNews:
    """An event of one of our own runs."""

    run_id: str
    event: Event


News = Arrived | LinkChanged | Company | Queued | Sent | Returned | Notice | RunNews
