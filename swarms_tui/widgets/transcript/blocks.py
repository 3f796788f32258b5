"""Cut Markdown into small blocks that can each be drawn without the others.

No cut depends on text more than `REACH` characters past it. So a growing reply keeps all but its last
few blocks, and ends with the very blocks that it would have had if it had come whole.
"""

import re
from bisect import bisect_left
from typing import Literal, NamedTuple

from .spans import graphemes

REACH = 4000
"""The most characters in a block."""

_ENOUGH_PROSE = 400

_MARKER = r"(?:[-*+]|\d{1,9}[.)]) {1,4}"
_FENCE = rf"(?P<lead> *+(?:{_MARKER})?)(?P<fence>`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+)(?P<info>.*)\n?"
_RULER = r"(?=[^|\n]*+\|) *+\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|? *+$"
_TABLE = rf"(?P<indent> *+)[^|\n]*+\|.*+\n{_RULER}"

_BLANK_LINES = re.compile(r"(?:[ \t]{0,200}+\n)*+")
_FENCE_START = re.compile(f"^{_FENCE}", re.MULTILINE)
_TABLE_START = re.compile(f"^{_TABLE}", re.MULTILINE)
_TABLE_ROWS = re.compile(r"(?:[^|\n]*+\|.*+\n?)*+")
_PROSE_END = re.compile(rf"\n(?:(?=(?P<must>{_FENCE}|{_TABLE}))|(?={_MARKER})|(?<=\n\n)(?=\S))", re.MULTILINE)


class Block(NamedTuple):
    kind: Literal["prose", "code", "table", "plain"]
    text: str
    lead: str = ""
    """The indent or list marker that it stands behind."""
    gap: bool = False
    """A blank line comes before it."""
    continued: bool = False
    """It carries on the code or table of the block before."""
    unfinished: bool = False
    """It was cut for its size alone."""
    fence: str = ""
    info: str = ""
    """What follows an opening fence. Its first word is the language."""
    head: str = ""
    """The first block of a continued table, which sets its columns."""


class Blocks:
    """The blocks of a text that may grow. With `plain`, the text is not read as Markdown."""

    def __init__(self, text: str = "", *, plain: bool = False) -> None:
        self._plain = plain
        self._text = ""
        self._ends: list[int] = []
        self.items: list[Block] = []
        self.update(text)

    def update(self, text: str) -> None:
        text = text.replace("\r\n", "\n").rstrip()
        settled = bisect_left(self._ends, len(self._text) - REACH) if text.startswith(self._text) else 0
        del self.items[settled:], self._ends[settled:]
        self._text = text
        start = self._ends[-1] if self._ends else 0
        while start < len(text):
            if self._plain:
                end = _limit(text, start)
                block = Block("plain", text[start:end])
            else:
                block, end = _next_block(text, start, self.items[-1] if self.items else Block("prose", ""))
            self.items.append(block)
            self._ends.append(end)
            start = end


def dedent(text: str, spaces: int) -> str:
    return re.sub(rf"(?m)^ {{1,{spaces}}}", "", text) if spaces else text


def _next_block(text: str, start: int, previous: Block) -> tuple[Block, int]:
    if previous.unfinished and previous.kind == "code":
        return _code(text, start, _limit(text, start), _sequel(previous))
    if previous.unfinished and previous.kind == "table":
        block, end = _table(text, start, _sequel(previous)._replace(head=previous.head or previous.text))
        if end > start:
            return block, end

    start = _match_end(_BLANK_LINES, text, start, len(text))
    limit = _limit(text, start)
    gap = bool(previous.text or previous.fence) and _follows_blank_line(text, start)
    if found := _FENCE_START.match(text, start, limit):
        opening = Block("code", "", found["lead"], gap, fence=found["fence"], info=found["info"].strip())
        return _code(text, found.end(), limit, opening)
    if found := _TABLE_START.match(text, start, limit):
        return _table(text, start, Block("table", "", found["indent"], gap))
    return _prose(text, start, limit, gap, in_list=previous.unfinished or bool(previous.lead))


def _sequel(block: Block) -> Block:
    return block._replace(lead=" " * len(block.lead), gap=False, continued=True, unfinished=False)


def _code(text: str, start: int, limit: int, block: Block) -> tuple[Block, int]:
    closing = re.compile(rf"(?m)^ {{0,{len(block.lead) + 3}}}{block.fence}++[ \t]*+$\n?")
    if found := closing.search(text, start, limit):
        return block._replace(text=text[start : found.start()]), found.end()
    end = limit if limit == len(text) else _pause_in_code(text, start, limit)
    return block._replace(text=text[start:end], unfinished=True), end


def _pause_in_code(text: str, start: int, limit: int) -> int:
    """A late blank line outside long strings and comments, as highlighting starts afresh in each block."""
    end = limit
    for _ in range(8):
        end = text.rfind("\n\n", start + REACH // 4, end)
        if end < 0:
            break
        code = text[start:end]
        if code.count('"""') % 2 == 0 and code.rfind("/*") <= code.rfind("*/"):
            return end + 2
    return limit


def _table(text: str, start: int, block: Block) -> tuple[Block, int]:
    limit = _limit(text, start)
    end = _match_end(_TABLE_ROWS, text, start, limit)
    return block._replace(text=text[start:end], unfinished=end == limit), end


def _prose(text: str, start: int, limit: int, gap: bool, *, in_list: bool) -> tuple[Block, int]:
    end, unfinished = limit, True
    for found in _PROSE_END.finditer(text, start, limit):
        if found["must"] or found.end() - start >= _ENOUGH_PROSE:
            end, unfinished = found.end(), False
            break
    source = text[start:end]
    # The rest of a list item has lost its marker, and its indent alone would make it read as code.
    indent = len(source) - len(source.lstrip(" ")) if in_list else 0
    if indent and (outdented := re.search(rf"\n(?= {{0,{indent - 1}}}\S)", source)):
        source = source[: outdented.end()]
    return Block("prose", source, " " * indent, gap, unfinished=unfinished), start + len(source)


def _limit(text: str, start: int) -> int:
    """How far a block may go: whole lines if it can, else whole words, else whole characters."""
    limit = start + REACH
    if limit >= len(text):
        return len(text)
    for separator in "\n ":
        if (found := text.rfind(separator, start, limit)) >= 0:
            return found + 1
    if text[limit - 1 : limit + 1].isascii():
        return limit
    tail = limit - 32
    return tail + graphemes(text[tail:limit])[-1][0]


def _match_end(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    found = pattern.match(text, start, limit)
    return found.end() if found else start


def _follows_blank_line(text: str, start: int) -> bool:
    return text[start - 1] == "\n" and text[text.rfind("\n", 0, start - 1) + 1 : start].isspace()
