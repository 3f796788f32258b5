"""Reading parts of an open transcript, without parsing the rest.

A cursor is the offset of a message's header and a checksum of the file up to that message's end.
"""

import codecs
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import FileIO
from itertools import islice, pairwise

from ...messages import Message, Row
from ..paging import START, Page
from .format import escape, parse_messages
from .survey import BLOCK, Survey, read_at

_HEADER_START = re.compile(rb"## @(?<=[\r\n]## @)[^\r\n]")
_CURSOR = re.compile(r"([0-9]{1,18})-[0-9a-f]{8}")
_SEARCH_WINDOW = 256 * 1024
_CLUE_BYTES = 200


def header_offsets(file: FileIO, start: int, end: int) -> list[int]:
    """Where the headers that begin from `start` up to `end` are."""
    origin = start - 1 if start > len(codecs.BOM_UTF8) else 0
    data = read_at(file, origin, end + len(b"## @"))
    if origin == 0:  # Make the start of the file, and of the text behind a byte order mark, a line's start.
        origin, data = -1, b"\n" + data.removeprefix(codecs.BOM_UTF8).rjust(len(data), b"\n")
    offsets = (origin + match.start() for match in _HEADER_START.finditer(data))
    return [offset for offset in offsets if start <= offset < end]


class Transcript:
    def __init__(self, file: FileIO, survey: Survey) -> None:
        self._file = file
        self._survey = survey
        self._size = survey.stamp.size

    def rows(self) -> list[Row]:
        return self._rows(0, self._size)

    def page(self, before: str | None, after: str | None, limit: int) -> Page:
        given = after or before
        span = (self._size, self._size) if given is None else self._span(given)
        if span is None:
            return replace(self.page(None, None, limit), reset=True)
        limit = max(0, min(limit, self._size))
        if after:
            starts = list(islice(self._headers_from(span[1]), limit + 1))
            bounds = [*starts, self._size][: limit + 1]
        else:
            starts = list(islice(self._headers_before(span[0]), limit + 1))
            bounds = [*reversed(starts[:limit]), span[0]]
        found = self._messages(bounds)
        return Page(found, (found[-1].cursor if found else after) or START, more=len(starts) > limit)

    def holds(self, message: Message) -> bool:
        """Whether some message has this speaker and text. Only stretches with a line of it are parsed."""
        wanted = {"agent_name": message.agent_name, "content": message.content.strip()}
        clue = max(escape(message.content).split("\n"), key=len).encode()[-_CLUE_BYTES:]
        for start in reversed(range(0, self._size, _SEARCH_WINDOW)):
            end = min(start + _SEARCH_WINDOW + _CLUE_BYTES, self._size)
            if clue in read_at(self._file, start, end):
                first, last = (
                    next(self._headers_before(start + 1), 0),
                    next(self._headers_from(end), self._size),
                )
                if wanted in self._rows(first, last):
                    return True
        return False

    def _rows(self, start: int, end: int) -> list[Row]:
        return parse_messages(read_at(self._file, start, end).decode("utf-8-sig", "replace"))

    def _span(self, cursor: str) -> tuple[int, int] | None:
        """Where the cursor's message starts and ends, if it and all before it are unchanged."""
        if cursor == START:
            return 0, 0
        match = _CURSOR.fullmatch(cursor)
        if not match or (start := int(match[1])) >= self._size:
            return None
        end = next(self._headers_from(start + 1), self._size)
        return (start, end) if [found.cursor for found in self._messages([start, end])] == [cursor] else None

    def _messages(self, bounds: list[int]) -> list[Message]:
        """The messages between neighbouring offsets."""
        origin = bounds[0]
        data = read_at(self._file, origin, bounds[-1])
        total = self._survey.sum_before(self._file, origin)
        rows = parse_messages(data.decode(errors="replace"))
        messages = []
        # Fewer rows than offsets means that an editor is rewriting the file; the next look resets.
        for row, (start, end) in zip(rows, pairwise(bounds), strict=False):
            section = data[start - origin : end - origin]
            # The blank lines that close a section arrive with the next post, so they are not in its cursor.
            cursor = f"{start}-{zlib.crc32(section.rstrip(), total):08x}"
            messages.append(Message(row["agent_name"], row["content"], cursor=cursor))
            total = zlib.crc32(section, total)
        return messages

    def _headers_from(self, offset: int) -> Iterator[int]:
        for start in range(offset, self._size, BLOCK):
            yield from header_offsets(self._file, start, min(start + BLOCK, self._size))

    def _headers_before(self, offset: int) -> Iterator[int]:
        for end in range(offset, 0, -BLOCK):
            yield from reversed(header_offsets(self._file, max(0, end - BLOCK), end))
