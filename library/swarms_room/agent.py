"""`Agent`: a profile that can be run on its own."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from .bridge import run_sync, tell_caller
from .errors import InputError
from .events import Event, TextAdded, TurnRestarted
from .messages import Message, check_message, check_name, new_id
from .output import OutputType, check_output_type
from .profile import Profile
from .run import Run
from .text import printable
from .turns.history import History
from .turns.prompt import Brief

OnChunk = Callable[[str], object]


@dataclass(eq=False)
class Agent(Profile):
    """With a channel, the channel is its memory. Without one, it remembers its own earlier runs."""

    _: KW_ONLY
    user_name: str = "Human"
    output_type: OutputType = "str-all-except-first"
    streaming_on: bool = False
    """Print the reply as it comes."""
    streaming_callback: OnChunk | None = None
    print_on: bool = False
    """Print the reply when it is done."""
    _memory: History = field(default_factory=History, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_output_type(self.output_type)
        check_name(self.user_name, "user_name")

    def run(
        self,
        task: str,
        *,
        messages: Sequence[Mapping[str, Any]] | None = None,
        streaming_callback: OnChunk | None = None,
    ) -> Any:
        """Read the channel, post the task unless it is there, answer it, and post the answer.

        With `messages` (turns of `role` and `content`) the agent reads those instead, and posts
        only its answer.
        """
        return run_sync(self.arun(task, messages=messages, streaming_callback=streaming_callback))

    async def arun(
        self,
        task: str,
        *,
        messages: Sequence[Mapping[str, Any]] | None = None,
        streaming_callback: OnChunk | None = None,
    ) -> Any:
        """`run`, for async code."""
        if not isinstance(task, str) or not task.strip():
            raise InputError("The task is empty.")
        check_output_type(self.output_type)
        asked = check_message(Message(self.user_name, task, new_id(), kind="person", quiet=True))
        given = None if messages is None else History(map(self._as_message, messages))
        listeners = [streaming_callback or self.streaming_callback, _print if self.streaming_on else None]
        on_event = _chunks_to([listener for listener in listeners if listener])
        run = Run(self.channel, user_name=self.user_name, on_event=on_event, stream=on_event is not None)

        async def answer() -> Message:
            if given is None and run.channel:
                channel = run.channel.channel
                await run.channel.call(lambda: channel.append_once(asked))
            run.rows.append(asked)
            history = given or (run.history if run.channel else self._memory)
            return await run.say(await run.ask(self, reads=Brief(history, asked, repeat_task=True)))

        posted = await run.perform("agent", [self], task, answer)
        if given is None and run.channel is None:
            self._memory.extend(run.rows)
        if self.streaming_on or self.print_on:
            text = "\n" if self.streaming_on else f"{self.agent_name}: {posted.content}\n"
            tell_caller(lambda: _print(text))
        return run.output(self.output_type)

    def _as_message(self, turn: Mapping[str, Any]) -> Message:
        role = turn.get("role") or turn.get("agent_name")
        if not isinstance(role, str) or "content" not in turn:
            raise InputError(f"Each of messages needs a role and content; one has {sorted(turn)}.")
        names = {"assistant": self.agent_name, "user": self.user_name}
        return Message(names.get(role, role), str(turn["content"] or ""))


def _chunks_to(listeners: list[OnChunk]) -> Callable[[Event], None] | None:
    def on_event(event: Event) -> None:
        if isinstance(event, TextAdded | TurnRestarted):
            text = event.text if isinstance(event, TextAdded) else "\n"
            tell_caller(lambda: [listener(text) for listener in listeners])

    return on_event if listeners else None


def _print(text: str) -> None:
    sys.stdout.write(printable(text))
    sys.stdout.flush()
