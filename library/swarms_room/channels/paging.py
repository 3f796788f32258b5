"""Pages of a room, and paging for media that can only list everything."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..messages import Message, Row

START = "0"
"""The cursor before a room's first message, on every medium. It is never stale."""


@dataclass(frozen=True, slots=True)
class Page:
    """Neighbouring messages, oldest first, each with its `cursor`."""

    messages: Sequence[Message]
    cursor: str
    """Pass as `after` to read on: the last message's cursor, else the `after` given, else `START`."""
    more: bool = False
    """More messages lie in the direction read: newer ones for `after`, otherwise older ones."""
    reset: bool = False
    """The cursor no longer holds, as the room was edited, cleared or replaced.

    Forget what was read. This page is what `page()` with no cursor gives: the newest messages.
    """


class Listing:
    """Pages over a whole room held as a list.

    A cursor is a position and a checksum of all messages up to it. So it means the same in every
    process, and an edit anywhere before it shows as a reset.
    """

    def __init__(self, items: Sequence[Message] | Sequence[Row]) -> None:
        self._messages = [
            item if isinstance(item, Message) else Message(str(item["agent_name"]), str(item["content"]))
            for item in items
        ]
        self._sums = [0]
        for message in self._messages:
            text = f"{message.agent_name}\0{message.content}\0".encode(errors="surrogatepass")
            self._sums.append(zlib.crc32(text, self._sums[-1]))

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        total = len(self._messages)
        given = after or before
        position = total + 1 if given is None else self._position(given)
        if position is None:
            return replace(self.page(limit=limit), reset=True)
        if after:
            first, last = position + 1, min(position + limit, total)
            more = last < total
        else:
            first, last = max(1, position - limit), position - 1
            more = first > 1
        found = [replace(self._messages[n - 1], cursor=self._cursor(n)) for n in range(first, last + 1)]
        return Page(found, self._cursor(last) if found else after or START, more)

    def _cursor(self, position: int) -> str:
        return f"{position}-{self._sums[position]:08x}" if position else START

    def _position(self, cursor: str) -> int | None:
        number = cursor.partition("-")[0][:18]  # `int` refuses thousands of digits.
        if number.isdecimal() and int(number) < len(self._sums) and self._cursor(int(number)) == cursor:
            return int(number)
        return None
