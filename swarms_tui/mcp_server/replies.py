"""Replies as JSON that fits a model's context."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from swarms_room import Message

REPLY_CHARS = 20_000
MESSAGE_CHARS = 6_000
EXCERPT_CHARS = 600
PIECE_CHARS = 16_000

_FRAME_CHARS = 2_000
"""Kept for what a reply holds beside its list."""

Item = dict[str, Any]


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def known(**fields: Any) -> Item:
    return {name: value for name, value in fields.items() if value is not None}


def moment(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def shown(message: Message, chars: int = MESSAGE_CHARS, offset: int = 0) -> Item:
    """A message, with as much of its text from `offset` as takes `chars` in JSON."""
    text = message.content[offset : offset + chars]
    while (size := len(as_json(text)) - 2) > chars:
        text = text[: len(text) * chars // size]
    end, length = offset + len(text), len(message.content)
    return known(
        agent_name=message.agent_name[:EXCERPT_CHARS],
        content=text,
        cursor=message.cursor,
        time=moment(message.time),
        kind=message.kind,
        run_by=message.run_by,
        length=length if len(text) < length else None,
        offset=offset or None,
        next_offset=end if end < length else None,
    )


def excerpt(message: Message, words: str) -> Item:
    """A search hit, from a little before the first of the words."""
    if len(message.content) <= EXCERPT_CHARS:
        return shown(message)
    text = message.content.lower()
    found = min((place for word in words.lower().split() if (place := text.find(word)) >= 0), default=0)
    return shown(message, EXCERPT_CHARS, max(0, found - EXCERPT_CHARS // 4))


def fitting(items: Iterable[Item]) -> list[Item]:
    """The first of the items, as many as one reply can hold."""
    kept, size = [], _FRAME_CHARS
    for item in items:
        size += len(as_json(item)) + 2
        if size > REPLY_CHARS:
            break
        kept.append(item)
    return kept


def listing(key: str, items: list[Item], skip: int, limit: int) -> str:
    """Part of a list, with the `skip` that gives the next part."""
    part = fitting(items[skip : skip + limit])
    end = skip + len(part)
    return as_json({key: part} | known(next_skip=end if end < len(items) else None))
