"""What a room holds, and the limits on it."""

import os
import re
import time
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self, TypedDict

from .errors import InputError, LimitError

MAX_NAME_CHARS = 200
MAX_CONTENT_CHARS = 2_000_000

Kind = Literal["person", "agent"]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Row(TypedDict):
    """A message as `CommsChannel.messages()` gives it."""

    agent_name: str
    content: str


@dataclass(frozen=True, slots=True)
class Usage:
    """What one reply took. `None` means unknown, which is not zero."""

    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


@dataclass(frozen=True, slots=True)
class Spend:
    """A running total. `cost` covers the calls whose price is known."""

    calls: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced_calls: int = 0

    def __str__(self) -> str:
        if not self.unpriced_calls:
            cost = f"${self.cost:.4f}"
        else:
            cost = f"${self.cost:.4f} + unknown" if self.cost else "cost unknown"
        return f"{self.calls} call{'s' * (self.calls != 1)} · {self.tokens:,} tokens · {cost}"


@dataclass(frozen=True, slots=True)
class Message:
    """One post. All but the first two fields may be unknown, as in a row that another program wrote."""

    agent_name: str
    content: str
    id: str | None = None
    """Chosen by the poster. A room stores one message for each id, so a retry never doubles it."""
    time: float | None = None
    """Seconds since the epoch."""
    kind: Kind | None = None
    run_by: str | None = None
    """The person whose process ran the agent."""
    run_id: str | None = None
    reply_to: str | None = None
    """The `key` of the message that this one answers."""
    hops: int | None = None
    """How many agents woke one another on the way to this message."""
    quiet: bool = False
    """Mentions in it wake nobody: a pattern's rows, automatic mail, mail from a stranger."""
    usage: Usage | None = None
    cursor: str | None = None
    """Its place in the room, set by the channel that read or stored it."""

    @property
    def key(self) -> str:
        """Names this message to every reader of its room."""
        return self.id or self.cursor or ""

    def row(self) -> Row:
        return {"agent_name": self.agent_name, "content": self.content}

    def to_dict(self) -> dict[str, Any]:
        """The known fields, ready for JSON."""
        values = {name: getattr(self, name) for name in _MESSAGE_FIELDS}
        if self.usage:
            values["usage"] = asdict(self.usage)
        return {name: value for name, value in values.items() if value is not None and value is not False}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Keys that a later release added are passed over."""
        values = {name: data[name] for name in _MESSAGE_FIELDS if name in data}
        if usage := values.get("usage"):
            values["usage"] = Usage(**{name: usage.get(name) for name in _USAGE_FIELDS})
        return cls(**values)


_MESSAGE_FIELDS = [field.name for field in fields(Message)]
_USAGE_FIELDS = [field.name for field in fields(Usage)]


def new_id() -> str:
    """Unique, and rising with time, so that an index of ids grows at its end."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(8).hex()}"


def check_name(name: str, what: str = "name") -> str:
    """Return `name` if every medium can hold it unchanged as a speaker or a room."""
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A {what} must be text that is not blank, not {name!r}.")
    if len(name) > MAX_NAME_CHARS:
        raise LimitError(f"A {what} can have {MAX_NAME_CHARS} characters; this one has {len(name):,}.")
    if _CONTROL.search(name):
        raise InputError(f"The {what} {name!r} holds a line break or another control character.")
    if name != name.strip():
        raise InputError(f"The {what} {name!r} starts or ends with a space.")
    return name


def check_message(message: Message) -> Message:
    """Return `message` if it may be posted."""
    check_name(message.agent_name, "speaker's name")
    size = len(message.content)
    if size > MAX_CONTENT_CHARS:
        raise LimitError(f"A message can have {MAX_CONTENT_CHARS:,} characters; this one has {size:,}.")
    try:
        message.content.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The message is not valid Unicode at character {error.start + 1}.") from None
    return message
