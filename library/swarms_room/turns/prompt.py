"""From a history to chat turns that every provider accepts and that fit the model's window."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from ..errors import ContextOverflow
from ..messages import Message
from .history import Entry, Excerpt, History, estimate_tokens

Turn = dict[str, Any]

_UNNAMED_USERS = ("user", "human")
_OPENING = "(The conversation starts.)"
_OPENING_AFTER_CUT = "(Earlier messages are left out.)"
_CLOSING = "(Continue.)"
_LEAST_ROOM = 48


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


async def build_prompt(agent_name: str, system: str | None, brief: Brief, tokens: int) -> Prompt:
    """The request's turns: at most `tokens`, alternating, and starting and ending with the user's."""
    fixed = estimate_tokens(system or "") + estimate_tokens(_OPENING_AFTER_CUT + _CLOSING)
    room = tokens - fixed
    if room < _LEAST_ROOM:
        raise ContextOverflow(f"{agent_name}'s system prompt leaves no room in the model's window.")
    excerpt = await brief.history.newest(room)
    notes = []
    instruction = brief.instruction or ""
    allowed = room // 2 if excerpt.entries or brief.task else room
    if estimate_tokens(instruction) > allowed:
        instruction = _shorten(instruction, allowed)
        notes.append("the middle of its instruction")
    room -= estimate_tokens(instruction) if instruction else 0

    entries, cut, shortened = _fit(excerpt, brief, room)
    if cut:
        notes.append(f"all before the newest {len(entries):,} message{'s' * (len(entries) != 1)}")
    if shortened:
        notes.append(f"the middle of {shortened} long message{'s' * (shortened != 1)}")

    speakers = frozenset(entry.message.agent_name for entry in entries)
    parts = _parts(agent_name, entries, speakers)
    if instruction:
        parts.append(("user", instruction))
    if not parts or parts[0][0] != "user":
        parts.insert(0, ("user", _OPENING_AFTER_CUT if cut else _OPENING))
    if parts[-1][0] != "user":
        parts.append(("user", _CLOSING))
    turns: list[Turn] = [{"role": "system", "content": system}] if system and system.strip() else []
    for role, group in groupby(parts, key=lambda part: part[0]):
        turns.append({"role": role, "content": "\n\n".join(text for _, text in group)})
    used = tokens - room + sum(entry.tokens for entry in entries)
    return Prompt(turns, used, speakers, " and ".join(notes) or None)


def _parts(agent_name: str, entries: Sequence[Entry], speakers: frozenset[str]) -> list[tuple[str, str]]:
    # With one nameless user there is nobody to tell apart, and the prompt goes out as it was written.
    others = speakers - {agent_name}
    bare = len(others) == 1 and min(others).lower() in _UNNAMED_USERS
    return [
        ("assistant", entry.message.content)
        if entry.message.agent_name == agent_name and entry.message.kind != "person"
        else ("user", entry.message.content if bare else entry.labelled)
        for entry in entries
    ]


def _fit(excerpt: Excerpt, brief: Brief, room: int) -> tuple[list[Entry], bool, int]:
    """The entries to send, whether older ones were dropped, and how many were shortened."""
    entries, task = excerpt.entries, brief.task
    whole = _with_task(entries, Entry(task), brief.repeat_task) if task else entries
    if not excerpt.has_older and sum(entry.tokens for entry in whole) <= room:
        return whole, False, 0

    pinned = None
    if task:
        # The task may take all that the rest does not need, and at least half.
        rest = sum(entry.tokens for entry in entries if not _is_task(entry, task))
        pinned = _within(Entry(task), max(room // 2, room - rest))
        entries = [pinned if _is_task(entry, task) else entry for entry in entries]
        room -= pinned.tokens
    shortened = int(pinned is not None and pinned.message is not task)
    repeat = pinned is not None and brief.repeat_task and pinned.tokens <= room // 2
    if pinned and repeat:
        room -= pinned.tokens

    kept: list[Entry] = []
    short: set[Entry] = set()
    longest = max(room // 2, _LEAST_ROOM // 2)
    for entry in reversed(entries):
        if entry is pinned and pinned not in kept[-1:]:
            kept.append(entry)
            continue
        fitted = _within(entry, longest)
        if fitted.tokens > room:
            break
        if fitted is not entry:
            short.add(fitted)
        room -= fitted.tokens
        kept.append(fitted)
    kept.reverse()
    cut = excerpt.has_older or len(kept) < len(entries)
    if cut and len(kept) >= 8:
        # Start at the lowest rank in the oldest quarter. That choice holds for many turns as the room
        # grows, so the request keeps its prefix and the provider's prompt cache keeps hitting.
        del kept[: min(range(len(kept) // 4), key=lambda index: kept[index].rank)]
    shortened += len(short.intersection(kept))
    return _with_task(kept, pinned, repeat) if pinned else kept, cut, shortened


def _with_task(entries: list[Entry], task: Entry, repeat: bool) -> list[Entry]:
    if entries and _is_task(entries[-1], task.message):
        return entries
    if repeat:
        return [*entries, task]
    return entries if any(_is_task(entry, task.message) for entry in entries) else [task, *entries]


def _is_task(entry: Entry, task: Message) -> bool:
    # Files strip a message's outer whitespace, so the stored task may differ by that.
    message = entry.message
    return message.agent_name == task.agent_name and message.content.strip() == task.content.strip()


def _within(entry: Entry, tokens: int) -> Entry:
    if entry.tokens <= tokens:
        return entry
    content = _shorten(entry.message.content, tokens - len(entry.message.agent_name))
    return Entry(replace(entry.message, content=content))


def _shorten(text: str, tokens: int) -> str:
    keep = len(text)
    while True:
        head, tail = keep * 2 // 3, keep // 3
        gap = f"\n[{len(text) - head - tail:,} characters left out]\n"
        short = text[:head] + gap + text[len(text) - tail :]
        size = estimate_tokens(short)
        if size <= tokens or not keep:
            return short
        keep = min(keep - 1, keep * max(tokens, 0) // size)
