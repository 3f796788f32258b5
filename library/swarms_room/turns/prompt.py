"""From a history to chat turns that every provider accepts and that fit the model's window."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ..errors import ContextOverflow
from ..messages import Message
from .fitting import Fitted, fit, shorten
from .history import Entry, History, estimate_tokens
from .labels import holds_label

Turn = dict[str, Any]

_UNNAMED_USERS = ("user", "human")
_OPENING = "(The conversation starts.)"
_OPENING_AFTER_CUT = "(Earlier messages are left out.)"
_CLOSING = "(Continue.)"
_LEAST_ROOM = 64
_TOKENS_AN_IMAGE = 1500


@dataclass(frozen=True, slots=True)
class Brief:
    """What one turn is about."""

    history: History = field(default_factory=History)
    task: Message | None = None
    """Kept in the request, however much else is cut."""
    repeat_task: bool = False
    """Read the task again at the end, if others have spoken since."""
    instruction: str | None = None
    """Read last, by this agent alone."""


@dataclass(frozen=True, slots=True)
class Prompt:
    turns: list[Turn]
    tokens: int
    """An estimate, on the high side."""
    speakers: frozenset[str]
    left_out: str | None
    """What did not fit, in words."""


async def build_prompt(
    agent_name: str,
    system: str | None,
    brief: Brief,
    tokens: int,
    follow_ups: Sequence[Turn] = (),
    images: Sequence[str] = (),
) -> Prompt:
    """The request's turns: at most `tokens`, alternating, and starting and ending with the user's.

    `follow_ups` come after the room's turns: a draft to revise, or tool calls and their results.
    """
    room = tokens - estimate_tokens(system or "") - estimate_tokens(_OPENING_AFTER_CUT + _CLOSING)
    room -= len(images) * _TOKENS_AN_IMAGE
    follow_ups = _shortened(follow_ups, room // 2)
    room -= sum(map(_tokens_of, follow_ups))
    if room < _LEAST_ROOM:
        raise ContextOverflow(
            f"{agent_name}'s system prompt, tools and images leave no room in the model's window."
        )
    excerpt = await brief.history.newest(room)
    whole_instruction = brief.instruction or ""
    instruction = shorten(whole_instruction, room // 2 if excerpt.entries or brief.task else room)
    room -= estimate_tokens(instruction) if instruction else 0
    fitted = fit(excerpt, brief.task, brief.repeat_task, room)

    speakers = frozenset(entry.message.agent_name for entry in fitted.entries)
    parts = _parts(agent_name, fitted.entries, speakers)
    if instruction.strip():
        parts.append(("user", instruction))
    turns = _alternating(parts, _OPENING_AFTER_CUT if fitted.cut else _OPENING)
    if images:
        shown = ({"type": "image_url", "image_url": {"url": url}} for url in images)
        turns[-1]["content"] = [{"type": "text", "text": turns[-1]["content"]}, *shown]
    if system and system.strip():
        turns.insert(0, {"role": "system", "content": system})
    used = tokens - room + sum(entry.tokens for entry in fitted.entries)
    return Prompt([*turns, *follow_ups], used, speakers, _left_out(fitted, instruction != whole_instruction))


def _parts(agent_name: str, entries: Sequence[Entry], speakers: frozenset[str]) -> list[tuple[str, str]]:
    # With one nameless user there is nobody to tell apart, and the prompt goes out as it was written.
    others = speakers - {agent_name}
    nameless = min(others) if len(others) == 1 and min(others).lower() in _UNNAMED_USERS else None

    def part(entry: Entry) -> tuple[str, str]:
        message = entry.message
        if message.agent_name == agent_name and message.kind != "person":
            return "assistant", message.content
        bare = message.agent_name == nameless and not holds_label(message.content)
        return "user", message.content if bare else entry.labelled()

    return list(map(part, entries))


def _alternating(parts: list[tuple[str, str]], opening: str) -> list[Turn]:
    if not parts or parts[0][0] != "user":
        parts = [("user", opening), *parts]
    if parts[-1][0] != "user":
        parts = [*parts, ("user", _CLOSING)]
    return [
        {"role": role, "content": "\n\n".join(text for _, text in group)}
        for role, group in groupby(parts, key=lambda part: part[0])
    ]


def _shortened(turns: Sequence[Turn], room: int) -> list[Turn]:
    """`turns` in `room` tokens. Short texts stay whole, and the long ones share what is left."""
    room -= sum(_tokens_of({**turn, "content": ""}) for turn in turns)
    short = list(turns)
    places = sorted(
        (n for n, turn in enumerate(turns) if turn["content"]), key=lambda n: _tokens_of(turns[n])
    )
    for done, place in enumerate(places):
        content = shorten(turns[place]["content"], max(room // (len(places) - done), _LEAST_ROOM // 2))
        short[place] = {**turns[place], "content": content}
        room -= estimate_tokens(content)
    return short


def _tokens_of(turn: Turn) -> int:
    return estimate_tokens(f"{turn['content'] or ''}{turn.get('tool_calls', '')}")


def _left_out(fitted: Fitted, instruction_shortened: bool) -> str | None:
    notes = ["the middle of its instruction"] if instruction_shortened else []
    if fitted.cut:
        count = len(fitted.entries)
        notes.append(f"all before the newest {count:,} message{'s' * (count != 1)}")
    if fitted.shortened:
        notes.append(f"the middle of {fitted.shortened} long message{'s' * (fitted.shortened != 1)}")
    return " and ".join(notes) or None
