"""A search: what was typed, the places to look in, and what was found there."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

from swarms_room import CommsChannel, Message, Store, Worker

from .shelf import Shelf
from .visit import Visit

MOST_HITS = 50

_SPEAKER = re.compile(r'(?<!\S)from:(?:"([^"]*)"?|(\S*))', re.IGNORECASE)
_BEFORE_WORD = 20
_EXCERPT = 200


@dataclass(frozen=True, slots=True)
class Query:
    words: str = ""
    speaker: str | None = None

    def __bool__(self) -> bool:
        return bool(self.words or self.speaker)

    @property
    def pattern(self) -> re.Pattern[str]:
        """Matches each of the words."""
        longest_first = sorted(self.words.split(), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)

    def snippet(self, text: str) -> str:
        """One line, from a little before the first of the words."""
        text = " ".join(text.split())
        first = found.start() if (found := self.pattern.search(text)) else 0
        if first <= 2 * _BEFORE_WORD:
            return text
        return "…" + text[max(first - _BEFORE_WORD, text.find(" ", first - _BEFORE_WORD, first) + 1) :]


def parse_query(typed: str) -> Query:
    """`from:Name` or `from:"Two Words"` names the speaker. All else is words, with quotes and operators."""
    speaker = None
    if match := _SPEAKER.search(typed):
        speaker = (match[1] or match[2] or "").strip() or None
        typed = f"{typed[: match.start()]} {typed[match.end() :]}"
    return Query(" ".join(typed.split()), speaker)


@dataclass(frozen=True, slots=True)
class Hit:
    shelf: Shelf
    room: str
    cursor: str
    speaker: str
    time: float | None
    excerpt: str
    """The Markdown around the first of the words."""


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """Each has a thread of its own. A query that is cancelled before its turn is never made."""

    label: str
    find: Callable[[Query], Awaitable[list[Hit]]]


def in_room(visit: Visit) -> Place:
    def look(query: Query, channel: CommsChannel) -> list[Hit]:
        found = channel.search(query.words, speaker=query.speaker, limit=MOST_HITS)
        return _hits(visit.shelf, ((visit.room.name, message) for message in found), query)

    return Place(visit.title, lambda query: visit.room.read(partial(look, query), lane="search"))


def in_store(shelf: Shelf, worker: Worker) -> Place:
    def look(query: Query, store: Store) -> list[Hit]:
        return _hits(shelf, store.search(query.words, speaker=query.speaker, limit=MOST_HITS), query)

    return Place(shelf.store.label, lambda query: worker(partial(look, query, shelf.store)))


def _hits(shelf: Shelf, found: Iterable[tuple[str, Message]], query: Query) -> list[Hit]:
    return [
        Hit(shelf, room, message.cursor, message.agent_name, message.time, _excerpt(message.content, query))
        for room, message in found
        if message.cursor
    ]


def _excerpt(content: str, query: Query) -> str:
    first, last = found.span() if (found := query.pattern.search(content)) else (0, 0)
    start = max(first - _EXCERPT, 0)
    open_fence = "```\n" * (content.count("```", 0, start) % 2)
    return open_fence + "…" * bool(start) + content[start : last + _EXCERPT]
