"""What an agent is: a name, a prompt and a model. It holds nothing of any run."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from .channels.awaitable import check_channel
from .channels.base import CommsChannel
from .errors import InputError
from .messages import check_name
from .models.base import Endpoint, Model
from .tools import ToolSource, checked_tools

DEFAULT_MODEL = "gpt-5.4"

_LEAST = {"max_loops": 1, "retry_attempts": 0, "max_tool_rounds": 1, "max_tokens": 1, "context_length": 1}
_MAY_BE_UNSET = ("max_tokens", "context_length")
_SECONDS = ("timeout", "tool_timeout")
_KINDS: dict[str, tuple[type | tuple[type, ...], str]] = {
    "system_prompt": (str, "text"),
    "agent_description": (str, "text"),
    "model_name": (str, "text"),
    "llm_base_url": (str, "text"),
    "llm_api_key": (str, "text"),
    "temperature": ((int, float), "a number"),
    "llm_args": (Mapping, "a dict"),
    "fallback_models": ((list, tuple), "a list"),
    "llm": (Model, "a swarms_room.Model (a litellm model goes in model_name)"),
}
"""What each of these must be, unless it is `None`."""


@dataclass(eq=False)
class Profile:
    agent_name: str = "swarm-worker-01"
    _: KW_ONLY
    system_prompt: str | None = None
    agent_description: str | None = None
    """What a director or planner is told that this agent is good at."""
    model_name: str | None = None
    fallback_models: Sequence[str] | None = None
    """Tried in order when a call to `model_name` has failed."""
    max_loops: int = 1
    """Model calls for each answer. Each one after the first revises the draft before it."""
    channel: CommsChannel | None = None
    user_name: str = "Human"
    """The name under which it posts a task to its own channel."""
    tools: Sequence[ToolSource] | None = None
    max_tool_rounds: int = 10
    """How many times in one answer it may call tools and read the results."""
    tool_timeout: float = 300.0
    temperature: float | None = None
    max_tokens: int | None = None
    context_length: int | None = None
    """The model's window in tokens, where litellm does not know it or less should be sent."""
    retry_attempts: int = 3
    """Further tries after a 429, a 5xx or a dropped link."""
    timeout: float = 120.0
    """Seconds of silence after which a call counts as dropped."""
    llm: Model | None = None
    """Answers in place of litellm."""
    llm_base_url: str | None = None
    llm_api_key: str | None = field(default=None, repr=False)
    llm_args: Mapping[str, Any] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        check_name(self.agent_name, "name for an agent")
        check_name(self.user_name, "user_name")
        for name, least in _LEAST.items():
            value = getattr(self, name)
            unset = value is None and name in _MAY_BE_UNSET
            if not unset and not (isinstance(value, int) and value >= least):
                raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
        for name in _SECONDS:
            if not (isinstance(value := getattr(self, name), int | float) and value > 0):
                raise InputError(f"{name} must be a number of seconds above 0, not {value!r}.")
        for name, (kind, wanted) in _KINDS.items():
            if (value := getattr(self, name)) is not None and not isinstance(value, kind):
                # The type alone, as the value may be a key.
                raise InputError(f"{name} must be {wanted}, not {type(value).__name__}.")
        check_channel(self.channel)
        self.tools = checked_tools(self.tools)

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.model_name or DEFAULT_MODEL, self.llm_base_url, self.llm_api_key)

    def fallbacks(self) -> list[Profile]:
        """This agent on each of its fallback models."""
        return [self._on_model(name) for name in self.fallback_models or ()]

    def _on_model(self, model_name: str) -> Profile:
        other = copy.copy(self)
        other.model_name = model_name
        if not self.llm_base_url:  # It may be another provider's, who must not get this one's key.
            other.llm_api_key = other.llm_args = None
        return other
