"""`Conversation`: a history in memory that can be mirrored to a channel."""

from datetime import datetime
from typing import Any

from .channels.awaitable import check_channel
from .channels.base import CommsChannel
from .output import OutputType, Rows, format_rows

_LOCAL_ROLES = ("System", "system")


class Conversation:
    """Rows of `role` and `content`. With a channel it starts from what that holds, and posts each `add`."""

    def __init__(
        self,
        system_prompt: str | None = None,
        time_enabled: bool = False,
        user: str = "User",
        channel: CommsChannel | None = None,
    ) -> None:
        check_channel(channel)
        self.system_prompt = system_prompt
        self.time_enabled = time_enabled
        self.user = user
        self.channel = channel
        self.conversation_history: Rows = []
        self.reset()

    def add(self, role: str, content: Any, metadata: dict[str, Any] | None = None) -> None:
        """Keep a row, and post it unless it is a system row or has no content."""
        if self.channel is not None and role not in _LOCAL_ROLES and content is not None:
            self.channel.post(role, str(content))
        row = {"role": role, "content": content}
        if self.time_enabled:
            row["timestamp"] = datetime.now().isoformat()
        if metadata:
            row["metadata"] = metadata
        self.conversation_history.append(row)

    def reset(self) -> None:
        """Start again from the system prompt and what the channel holds now."""
        stored = [] if self.channel is None else self.channel.messages()
        self.clear()
        if self.system_prompt:
            self.add("System", self.system_prompt)
        self.conversation_history += ({"role": r["agent_name"], "content": r["content"]} for r in stored)

    def clear(self) -> None:
        """Forget the rows. The channel keeps its own."""
        self.conversation_history = []

    def to_dict(self) -> Rows:
        return list(self.conversation_history)

    def get_str(self) -> str:
        return str(format_rows(self.conversation_history, "str"))


def history_output_formatter(conversation: Conversation, type: OutputType = "list") -> Any:
    """A conversation's history in the shape that an `output_type` names."""
    return format_rows(conversation.conversation_history, type)
