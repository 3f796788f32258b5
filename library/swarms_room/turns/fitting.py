"""Choosing what a request holds when the whole history does not fit."""

from dataclasses import dataclass, replace

from ..messages import Message
from .history import Entry, Excerpt, estimate_tokens

_FEWEST_TO_ALIGN = 8


@dataclass(frozen=True, slots=True)
class Fitted:
    entries: list[Entry]
    cut: bool = False
    """Older messages were left out."""
    shortened: int = 0
    """How many lost their middle."""


def fit(excerpt: Excerpt, task: Message | None, repeat_task: bool, room: int) -> Fitted:
    """The task and the newest messages, in at most `room` tokens."""
    entries, place = _with_task(excerpt.entries, task, repeat_task)
    total = sum(entry.tokens for entry in entries)
    if total <= room and not excerpt.has_older:
        return Fitted(entries)

    pinned: list[Entry] = []
    others = entries
    if place is not None:
        # The task may take all that the others do not need, and at least half.
        needed = total - entries[place].tokens
        pinned = [_within(entries[place], max(room // 2, room - needed))]
        others = entries[:place] + entries[place + 1 :]
        room -= pinned[0].tokens

    kept = _newest(others, room)
    if len(kept) < len(others) or excerpt.has_older:
        kept = _aligned(kept)
    dropped = len(others) - len(kept)
    at = max(0, (place or 0) - dropped)
    kept[at:at] = pinned
    return Fitted(kept, dropped > 0 or excerpt.has_older, len(set(kept).difference(entries)))


def shorten(text: str, tokens: int) -> str:
    """`text`, less as much of its middle as it takes to fit."""
    short, keep = text, len(text)
    while keep and (size := estimate_tokens(short)) > tokens:
        keep = min(keep - 1, keep * max(tokens, 0) // size)
        head, tail = keep * 2 // 3, keep // 3
        short = (
            f"{text[:head]}\n[{len(text) - head - tail:,} characters left out]\n{text[len(text) - tail :]}"
        )
    return short


def _with_task(entries: list[Entry], task: Message | None, repeat: bool) -> tuple[list[Entry], int | None]:
    """The entries with the task among them, and its place."""
    if task is None:
        return entries, None
    # Files strip a message's outer whitespace, so the stored task may differ by that.
    text = task.content.strip()
    for place in reversed(range(len(entries))):
        message = entries[place].message
        if message.agent_name == task.agent_name and message.content.strip() == text:
            return entries, place
        if repeat:
            break
    return ([*entries, Entry(task)], len(entries)) if repeat else ([Entry(task), *entries], 0)


def _newest(entries: list[Entry], room: int) -> list[Entry]:
    """As many of the newest as fit, none taking more than half."""
    longest = room // 2
    kept = []
    for entry in reversed(entries):
        fitted = _within(entry, longest)
        room -= fitted.tokens
        if room < 0:
            break
        kept.append(fitted)
    return kept[::-1]


def _aligned(entries: list[Entry]) -> list[Entry]:
    """Start at the lowest rank in the oldest quarter.

    That choice holds for many turns as the room grows, so the request keeps its prefix and the
    provider's prompt cache keeps hitting.
    """
    if len(entries) < _FEWEST_TO_ALIGN:
        return entries
    return entries[min(range(len(entries) // 4), key=lambda place: entries[place].rank()) :]


def _within(entry: Entry, tokens: int) -> Entry:
    if entry.tokens <= tokens:
        return entry
    content = shorten(entry.message.content, tokens - len(entry.message.agent_name))
    return Entry(replace(entry.message, content=content))
