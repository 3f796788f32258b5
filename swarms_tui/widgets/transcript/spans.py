"""Styled text that knows nothing of themes, and wrapping it by terminal cells."""

import re
from collections.abc import Iterable, Iterator

from rich.cells import cell_len, split_graphemes

from swarms_room import printable

Span = tuple[str, str]
"""Text, and the roles that style it, separated by spaces. A later role wins."""

Row = tuple[Span, ...]

# Rich counts whatever follows a joiner as no cells, which terminals agree with only for emoji.
_EMOJI = "[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"
_STRAY_JOINER = re.compile(f"\u200d(?:(?<!{_EMOJI}.)|(?!{_EMOJI}))")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")


def clean(text: str) -> str:
    """`text` made safe to show and possible to measure."""
    return _STRAY_JOINER.sub("", printable(text)).expandtabs(4)


def cells(spans: Iterable[Span]) -> int:
    return sum(len(text) if text.isascii() else cell_len(text) for text, _ in spans)


def split_lines(spans: Iterable[Span]) -> list[Row]:
    lines: list[list[Span]] = [[]]
    for text, role in spans:
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            if piece:
                lines[-1].append((piece, role))
    return [tuple(line) for line in lines]


def wrap(spans: Iterable[Span], width: int) -> list[Row]:
    """Rows of at most `width` cells, broken between words where that is possible."""
    return [row for line in split_lines(spans) for row in wrap_line(line, width)]


def wrap_line(line: Row, width: int, *, keep_spaces: bool = False) -> list[Row]:
    if cells(line) <= width:
        return [line]
    text = "".join(text for text, _ in line)
    return [_slice(line, start, end) for start, end in _breaks(text, max(width, 2), keep_spaces)]


def hang(rows: Iterable[Row], first: Row, rest: Row) -> list[Row]:
    """`rows` with `first` before the first of them and `rest` before the others."""
    return [(rest if number else first) + row for number, row in enumerate(rows)]


def graphemes(text: str) -> list[tuple[int, int, int]]:
    """The start, end and cells of each thing that a reader sees as one character."""
    second_halves = {flag.start() + 1 for flag in _FLAG.finditer(text)}
    found: list[tuple[int, int, int]] = []
    for start, end, size in split_graphemes(text)[0]:
        if start in second_halves:
            start, _, first_half = found.pop()
            size += first_half
        found.append((start, end, size))
    return found


def _breaks(text: str, width: int, keep_spaces: bool) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = _fit(text, start, width)
        if end < len(text) and text[end] != " " and cell_len(text[end - 1 : end + 1]) <= 2:
            space = text.rfind(" ", start, end)
            if space > start and not text[start:space].isspace():
                end = space + keep_spaces
        yield start, end
        start = end
        while not keep_spaces and text.startswith(" ", start):
            start += 1


def _fit(text: str, start: int, width: int) -> int:
    """Where the longest piece from `start` that fits in `width` cells ends."""
    if text[start : start + width + 1].isascii():
        return min(start + width, len(text))
    reach = width + 1
    while True:
        used = 0
        for offset, _, size in graphemes(text[start : start + reach]):
            used += size
            if used > width and offset:
                return start + offset
        if start + reach >= len(text):
            return len(text)
        reach *= 2


def _slice(line: Row, start: int, end: int) -> Row:
    pieces = []
    for text, role in line:
        if start < len(text):
            pieces.append((text[max(start, 0) : end], role))
        start -= len(text)
        end -= len(text)
        if end <= 0:
            break
    return tuple(pieces)
