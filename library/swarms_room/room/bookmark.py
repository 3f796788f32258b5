"""A reader's place in a room, which outlasts an edit and a clear."""

import json
import time
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from ..channels.paging import START, Page
from ..errors import FormatError
from ..messages import Message

_VERSION = 1
_REMEMBERED = 20
_CLOCK_SLACK = 1.0
"""Some media keep times to the second."""


@dataclass(frozen=True, slots=True)
class Bookmark:
    cursor: str
    seen: tuple[int, ...] = ()
    """Checksums of the last messages read. They find the place again once the cursor is void."""
    read_at: float = 0.0
    since: float = 0.0
    """When the room was last read before its latest edit or clear. Cursors may repeat across that."""

    @classmethod
    def at_end_of(cls, page: Page) -> Self:
        return cls(page.cursor).past(page.messages)

    def past(self, messages: Sequence[Message]) -> Self:
        """The place after these, which are the next in the room."""
        cursor = messages[-1].cursor if messages else None
        seen = (*self.seen, *map(_checksum, messages[-_REMEMBERED:]))[-_REMEMBERED:]
        return replace(self, cursor=cursor or self.cursor, seen=seen, read_at=time.time())

    def unread(self, page: Page) -> tuple[Self, Sequence[Message]]:
        """What is new in the page that was read `after` this cursor, and the place just before that."""
        if not page.reset:
            return self, page.messages
        start = self._first_unread(page.messages)
        place = type(self)(START, since=self.read_at).past(page.messages[:start])
        return place, page.messages[start:]

    def to_json(self) -> str:
        return json.dumps({"version": _VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Self | None:
        """`None` for text that is no bookmark."""
        try:
            saved = json.loads(text)
            if saved["version"] > _VERSION:
                raise FormatError("A newer release has hosted this room. Upgrade swarms-tui.")
            seen = tuple(map(int, saved["seen"]))
            return cls(str(saved["cursor"]), seen, float(saved["read_at"]), float(saved["since"]))
        except ValueError, LookupError, TypeError, OverflowError, RecursionError:
            return None

    def _first_unread(self, messages: Sequence[Message]) -> int:
        last_places = {_checksum(message): place for place, message in enumerate(messages)}
        for checksum in reversed(self.seen):
            if (place := last_places.get(checksum)) is not None:
                # Without times, a room cut back to this message looks the same as a clear and a fresh post.
                cut_back = checksum != self.seen[-1] and place == len(messages) - 1
                return place if cut_back and messages[place].time is None else place + 1
        # Nothing is as it was. Times tell new posts from restored ones; without them, only the last is new.
        start = len(messages)
        while start and (messages[start - 1].time or 0) >= max(self.read_at - _CLOCK_SLACK, 1):
            start -= 1
        return start - 1 if messages and messages[-1].time is None else start


def _checksum(message: Message) -> int:
    text = f"{message.time}\0{message.agent_name}\0{message.content}"
    return zlib.crc32(text.encode(errors="replace"))
