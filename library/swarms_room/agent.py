"""`Agent`: a profile that can be run on its own."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from .bridge import run_sync, tell_caller
from .errors import InputError
from .images import Image, load_images
from .messages import Message, check_message
from .output import OutputType, check_output_type
from .profile import Profile
from .text import printable
from .turns.history import History
lazy from .run import Run, task_message
lazy from .turns.prompt import Brief

OnText = Callable[[str], object]


@dataclass(eq=False)
class Agent(Profile):
    """With a channel, the channel is its memory. Without one, it remembers its own earlier runs."""

    _: KW_ONLY
    output_type: OutputType = "str-all-except-first"
    streaming_on: bool = False
    """Print the reply as it comes."""
    streaming_callback: OnText | None = None
    print_on: bool = False
    """Print the reply when it is done."""
    _memory: History = field(default_factory=History, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_output_type(self.output_type)

    def run(
        self,
        task: str,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        streaming_callback: OnText | None = None,
        messages: Sequence[Mapping[str, Any]] | None = None,
    ) -> Any:
        """Read the channel, post the task unless it is there, answer it, and post the answer.

        With `messages` (turns of `role` and `content`) the agent reads those instead, and posts
        only its answer.
        """
        return run_sync(self.arun(task, img, imgs, streaming_callback, messages))

    async def arun(
        self,
        task: str,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        streaming_callback: OnText | None = None,
        messages: Sequence[Mapping[str, Any]] | None = None,
    ) -> Any:
        """`run`, for async code."""
        if not isinstance(task, str) or not task.strip():
            raise InputError("The task is empty.")
        check_output_type(self.output_type)
        asked = check_message(task_message(self.user_name, task))
        given, instructions = self._transcript(messages or ())
        listeners = [streaming_callback or self.streaming_callback, _print if self.streaming_on else None]

        def on_chunk(_speaker: str, text: str, is_final: bool) -> None:
            for listener in () if is_final else filter(None, listeners):
                listener(text)

        run = Run(
            self.channel,
            user_name=self.user_name,
            on_chunk=on_chunk if any(listeners) else None,
            briefing=lambda _: instructions,
            images=load_images(img, imgs),
        )

        async def answer() -> Message:
            history = self._memory if messages is None else given
            if messages is None and run.channel:
                await run.channel.append_once(asked)
                history = run.history
            run.rows.append(asked)
            return await run.say(await run.ask(self, reads=Brief(history, asked, repeat_task=True)))

        posted = await run.perform("agent", [self], task, answer)
        if messages is None and run.channel is None:
            self._memory.extend(run.rows)
        if self.streaming_on or self.print_on:
            text = "\n" if self.streaming_on else f"{self.agent_name}: {posted.content}\n"
            tell_caller(lambda: _print(text))
        return run.output(self.output_type)

    def _transcript(self, turns: Sequence[Mapping[str, Any]]) -> tuple[History, str]:
        """The caller's own turns as a history, and the text of the system turns among them."""
        names = {"assistant": self.agent_name, "user": self.user_name}
        said, instructions = [], []
        for number, turn in enumerate(turns):
            fields = turn if isinstance(turn, Mapping) else {}
            role, content = fields.get("role") or fields.get("agent_name"), fields.get("content")
            if not isinstance(role, str) or not isinstance(content, str | None):
                raise InputError(f"messages[{number}] needs a role, and text as its content.")
            # A row from a channel has no `role`, so no speaker's name there can make it an instruction.
            if fields.get("role") == "system":
                instructions.append(content or "")
            else:
                said.append(Message(names.get(role, role) if "role" in fields else role, content or ""))
        return History(said), "\n\n".join(instructions)


def _print(text: str) -> None:
    sys.stdout.write(printable(text))
    sys.stdout.flush()
