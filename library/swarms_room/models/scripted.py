"""Replies without a model: for demos, for trying the app without a key, and for tests."""

import asyncio
import json
import random
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from ..errors import InputError
from ..marks import Mark
from ..messages import Usage
from .base import Completion, Model, OnText, Request
from .schema_sample import sample

Lines = str | Sequence[str]
Replies = Lines | Mapping[str, Lines] | Callable[[Request], str | None]

_SHAPES = (
    "On “{topic}”, I would lead with the **one thing** that matters most and cut the rest.",
    "Three thoughts on “{topic}”:\n\n- Say who it is for.\n- Give one example.\n- End on the next step.",
    "> {topic}\n\nThat is a fair start. As {name}, I would make it *more specific* before we go on.",
    "A plan for “{topic}”:\n\n1. Draft it quickly.\n2. Try it on one reader.\n3. Keep what they remember.",
    "I see two ways to take “{topic}”:\n\n| Way | Gain | Risk |\n|---|---|---|\n"
    "| Bold | Stands out | May misfire |\n| Plain | Clear at once | Easy to forget |",
    "{name} here. My one worry about “{topic}” is the **evidence**: what would change our minds?",
)


class ScriptedModel(Model):
    """Every reply carries `Mark.SCRIPTED`, so that nobody takes it for a model's.

    `replies` is a list, used in turn and then again from its start; a mapping from an agent's name to
    its reply or list; or a function of the `Request`. Where it has nothing to say, a reply is made up.
    `delay` is the seconds between streamed words.
    """

    marks = (Mark.SCRIPTED,)

    def __init__(self, replies: Replies | None = None, delay: float = 0.02) -> None:
        self._replies = replies
        self._delay = delay
        self._calls: Counter[str] = Counter()

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        text = self._from_script(request)
        if text is None:
            text = _make_up(request, self._calls.total())
        if not isinstance(text, str):
            raise InputError(f"A scripted reply must be text, not {type(text).__name__}.")
        self._calls[request.agent_name] += 1
        if on_text:
            for word in re.findall(r"\s*\S+|\s+", text):
                await asyncio.sleep(self._delay)
                on_text(word)
        else:
            await asyncio.sleep(0)
        return Completion(text, Usage("scripted", 0, 0, cost=0.0), marks=self.marks)

    def _from_script(self, request: Request) -> str | None:
        if callable(self._replies):
            return self._replies(request)
        if isinstance(self._replies, Mapping):
            lines, turn = self._replies.get(request.agent_name), self._calls[request.agent_name]
        else:
            lines, turn = self._replies, self._calls.total()
        if isinstance(lines, str):
            return lines
        return lines[turn % len(lines)] if lines else None


def _make_up(request: Request, turn: int) -> str:
    if request.schema is not None:
        return json.dumps(sample(request.schema, random.Random(f"{request.agent_name} {turn}")))
    return _SHAPES[turn % len(_SHAPES)].format(name=request.agent_name or "Agent", topic=_topic(request))


def _topic(request: Request) -> str:
    """A few words of the last turn, without its speaker's label, markup or mentions."""
    last_turn = str(request.messages[-1].get("content") or "") if request.messages else ""
    if quoted := re.findall(r"“([^“”]+)”|^> (.+)", last_turn[-1000:], re.MULTILINE):
        last_turn = "".join(quoted[-1])
    last_line = last_turn.strip().rpartition("\n")[2][:400]
    plain = re.sub(r"^[^:]{1,40}: |@\S+|[*_`#>|\[\]]", "", last_line)
    return textwrap.shorten(plain, 60, placeholder="…") or "this"
