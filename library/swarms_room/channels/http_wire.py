"""What the room server and its client send each other. `docs/server.md` describes the protocol."""

from dataclasses import replace
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..live.base import Signal
from ..messages import Message
from .paging import Page

VERSION = 1
VERSION_HEADER = "Swarms-Room"
"""On every answer of a room server. It tells one from a plain server, and from a proxy's error page."""

IDENTITY_TYPE = "application/vnd.swarms-room.identity+json"
"""A GET that accepts this asks a room server who we are. A plain server just lists its messages."""

MAX_BATCH_MESSAGES = 1000
MAX_PAGE_MESSAGES = 5000
MAX_TTL_SECONDS = 31 * 24 * 3600

Ttl = Annotated[float, Meta(ge=0, le=MAX_TTL_SECONDS)]


class Identity(Struct):
    name: str | None
    read_only: bool = False
    rooms: tuple[str, ...] | None = None
    expires: float | None = None


class Failure(Struct):
    error: str


class Done(Struct):
    done: bool


class Hit(Struct):
    room: str
    message: Message


class PutSignal(Struct):
    signal: Signal
    ttl: Ttl


class ExtendSignal(Struct):
    key: str
    offset: Annotated[int, Meta(ge=0, lt=2**31)]
    text: str
    ttl: Ttl


class DropSignal(Struct):
    key: str


class Lease(Struct):
    key: str
    holder: str
    ttl: Ttl = 0


class Hello(Struct):
    """Opens every event stream."""

    heartbeat: Annotated[float, Meta(gt=0)]


class LiveChanges(Struct, omit_defaults=True):
    """How a room's signals differ from those that the stream has told of so far."""

    drop: list[str] = []
    put: list[Signal] = []
    extend: dict[str, str] = {}

    @classmethod
    def between(cls, old: dict[str, Signal], new: dict[str, Signal]) -> LiveChanges:
        changes = cls(drop=[key for key in old if key not in new])
        for key, signal in new.items():
            known = old.get(key)
            if known == signal:
                continue
            if known and signal.text.startswith(known.text) and _heading(known) == _heading(signal):
                changes.extend[key] = signal.text[len(known.text) :]
            else:
                changes.put.append(signal)
        return changes

    def apply(self, signals: dict[str, Signal]) -> None:
        for key in self.drop:
            signals.pop(key, None)
        signals.update((signal.key, signal) for signal in self.put)
        for key, text in self.extend.items():
            signals[key] = with_more_text(signals[key], text)


def with_more_text(signal: Signal, text: str) -> Signal:
    return replace(signal, text=signal.text + text)


def _heading(signal: Signal) -> tuple[str, str, str | None, str | None]:
    return signal.kind, signal.person, signal.agent_name, signal.run_id


def page_to_dict(page: Page) -> dict[str, Any]:
    messages = [message.to_dict() for message in page.messages]
    return {"messages": messages, "cursor": page.cursor, "more": page.more, "reset": page.reset}


def event(name: str, data: object, cursor: str | None = None) -> bytes:
    """One server-sent event. JSON holds no line break, so one `data` line is enough."""
    place = f"id: {cursor}\n" if cursor else ""
    return f"event: {name}\n{place}data: ".encode() + msgspec.json.encode(data) + b"\n\n"
