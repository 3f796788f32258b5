"""The interface to a language model: one attempt at one request. Retries belong to the caller."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..marks import Mark
from ..messages import Usage

OnText = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Which model, and how to reach it."""

    model_name: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What is known of a model without calling it. `None` is unknown."""

    window: int | None = None
    """Input tokens."""
    max_output: int | None = None
    input_price: float | None = None
    """Dollars a token."""
    output_price: float | None = None


@dataclass(frozen=True, slots=True)
class Request:
    endpoint: Endpoint
    messages: Sequence[Mapping[str, Any]]
    """Turns in OpenAI's chat format, ready to send."""
    agent_name: str = ""
    """Who is asked. It is not sent."""
    temperature: float | None = None
    max_tokens: int | None = None
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply, enforced where the provider can and otherwise passed over."""
    tools: Sequence[Mapping[str, Any]] = ()
    """Definitions in OpenAI's format."""
    timeout: float = 120.0
    """Seconds of silence after which the call counts as dropped."""
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Further arguments for litellm."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    usage: Usage
    marks: tuple[Mark, ...] = ()
    """`LENGTH` or `FILTERED` if the provider cut it; `SCRIPTED` if no model wrote it."""
    tool_calls: tuple[ToolCall, ...] = ()


class Model(ABC):
    marks: tuple[Mark, ...] = ()
    """Marks that all of this model's text must carry, even a reply that is stopped midway."""

    @abstractmethod
    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        """Make one call. With `on_text` it streams. Cancelling it closes the connection.

        Raises `ModelUnavailable` where trying again may help (even after some text),
        `ContextOverflow`, or `ModelError`.
        """

    async def info(self, endpoint: Endpoint) -> ModelInfo:
        """Cheap after the first time for each endpoint."""
        return ModelInfo()

    def warm_up(self) -> None:  # noqa: B027 - optional
        """Start getting ready, without blocking, because a call is likely soon."""

    async def close(self) -> None:  # noqa: B027 - optional
        """Let go of processes and connections."""
