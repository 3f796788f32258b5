"""What an agent is: a name, a prompt and a model. It holds nothing of any run."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from .channels.base import CommsChannel
from .errors import InputError
from .messages import check_name
from .models.base import Endpoint, Model

DEFAULT_MODEL = "gpt-5.4"


@dataclass(eq=False)
class Profile:
    agent_name: str = "swarm-worker-01"
    _: KW_ONLY
    system_prompt: str | None = None
    agent_description: str | None = None
    """What a director or planner is told that this agent is good at."""
    model_name: str | None = None
    max_loops: int = 1
    """Model calls for each answer. Each one after the first revises the draft before it."""
    channel: CommsChannel | None = None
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
        for name, least in (
            ("max_loops", 1),
            ("retry_attempts", 0),
            ("max_tokens", 1),
            ("context_length", 1),
        ):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
        if self.channel is not None and not isinstance(self.channel, CommsChannel):
            raise InputError("channel must be a CommsChannel. `open_channel` makes one from an address.")
        if self.llm is not None and not isinstance(self.llm, Model):
            raise InputError("llm must be a swarms_room.Model. Give a litellm model as model_name.")

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.model_name or DEFAULT_MODEL, self.llm_base_url, self.llm_api_key)
