"""The interface to a room's passing state. None of it ever enters the stored history."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

SignalKind = Literal["here", "typing", "run", "reply", "stop", "host"]


@dataclass(frozen=True, slots=True)
class Signal:
    """One fact about the room right now.

    | kind   | `agent_name`          | `run_id`        | `text`                                   |
    |--------|-----------------------|-----------------|------------------------------------------|
    | here   |                       |                 | the client: app, mcp, host               |
    | typing |                       |                 |                                          |
    | run    |                       | the run         | JSON: its pattern, and later its outcome |
    | reply  | the agent who answers | its run         | the reply so far; `key` is the post's id |
    | stop   |                       | the run to stop |                                          |
    | host   |                       |                 | how far a host has answered              |
    """

    key: str
    kind: SignalKind
    person: str
    """Who set it. A server overwrites this with the token's owner, and lets nobody else change the key."""
    agent_name: str | None = None
    run_id: str | None = None
    text: str = ""


class Live(ABC):
    """One room's signals and leases. Methods block, and are safe from any thread.

    A change of signals wakes the watchers of the room's channel. An expiry need not: a reader
    who holds signals looks again each second or so. Lifetimes are measured on the medium's clock.
    """

    shared: bool = True
    """Whether other processes see this state."""

    @abstractmethod
    def put(self, signal: Signal, ttl: float) -> None:
        """Set or replace the signal with this key, for `ttl` seconds."""

    @abstractmethod
    def extend(self, key: str, offset: int, text: str, ttl: float) -> bool:
        """Add `text` to a signal and renew it, so that a long reply is not sent whole each time.

        Returns False, and changes nothing, unless the signal exists and its text has exactly
        `offset` characters. The caller then uses `put`.
        """

    @abstractmethod
    def drop(self, key: str) -> None:
        """Remove the signal, if there is one."""

    @abstractmethod
    def read(self) -> list[Signal]:
        """The signals that have not expired, in the order of their first `put`."""

    @abstractmethod
    def claim(self, key: str, holder: str, ttl: float) -> bool:
        """Take or renew a lease, atomically. False while another holder's lease lasts."""

    @abstractmethod
    def release(self, key: str, holder: str) -> None:
        """End the lease, if `holder` has it."""
