"""The things that a transcript lists, each laid out one part at a time.

Only an entry's own first row has anything in the time and sign columns. Text that someone wrote
always starts to the right of them, so it cannot pass for a header or a notice.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from swarms_room import Mark, Message, mentions, printable_line, split_marks

from .blocks import Block, Blocks
from .body import block_rows
from .spans import Row, Span, cells, clean, hang, wrap

Level = Literal["info", "warning", "error"]

GUTTER = 8
"""The cells before a body: the time, a space, a sign or bar, and a space."""

_NO_TIME: Span = (" " * 6, "gutter")
_INDENT: Row = (_NO_TIME, ("  ", "gutter"))
_BAR: Row = (_NO_TIME, ("│ ", "gutter bar"))
_SPEAKER_SIGNS = {"person": "●", "agent": "◆", None: "○"}
_NOTICE_SIGNS = {"info": "»", "warning": "!", "error": "×"}
_NAME_COLUMN = 8
_LONGEST_LABEL = 400
_CHARACTERS_PER_ROW = 40


class Layout(NamedTuple):
    """All that an entry's rows depend on, besides the entry."""

    width: int
    me: str

    @property
    def body_width(self) -> int:
        return max(self.width - GUTTER, 4)


class Entry(ABC):
    speaker = ""
    weight = 1
    """About how many rows it takes, known without laying it out."""

    @abstractmethod
    def part_count(self, layout: Layout) -> int: ...

    @abstractmethod
    def rows(self, part: int, layout: Layout) -> Sequence[Row]: ...

    def is_compact(self, layout: Layout) -> bool:
        """Compact entries follow one another with no blank row between."""
        return True


class Post(Entry):
    """A stored message, a reply being written, or a post on its way: a header, blocks and a footer."""

    def __init__(self, message: Message) -> None:
        self._blocks: Blocks | None = None
        self.update(message)

    def update(
        self, message: Message, state: Literal["stored", "writing", "sending"] = "stored", detail: str = ""
    ) -> None:
        self.message = message
        self.speaker = message.agent_name
        self.state = state
        self.weight = 1 + len(message.content) // _CHARACTERS_PER_ROW
        self._detail = detail
        self._parsed: tuple[list[Block], list[Mark]] | None = None
        self._one_row: tuple[Layout, Row | None] | None = None

    @property
    def time(self) -> datetime | None:
        try:
            return None if self.message.time is None else datetime.fromtimestamp(self.message.time)
        except OverflowError, OSError, ValueError:
            return None

    def mentions(self, name: str) -> bool:
        return name not in ("", self.speaker) and name in mentions(self.message.content, [name, "all"])

    def is_compact(self, layout: Layout) -> bool:
        return self._as_one_row(layout) is not None

    def part_count(self, layout: Layout) -> int:
        return 1 if self.is_compact(layout) else len(self._parse()[0]) + 2

    def rows(self, part: int, layout: Layout) -> Sequence[Row]:
        if row := self._as_one_row(layout):
            return [row]
        blocks = self._parse()[0]
        if part == 0:
            return hang(wrap(self._title(), layout.body_width), self._time_and_sign(), _INDENT)
        if part <= len(blocks):
            return [_BAR + row for row in block_rows(blocks[part - 1], layout.body_width, layout.me)]
        footer = (self._labels() + self._progress())[1:]
        corner = (_NO_TIME, ("╰ ", "gutter bar"))
        return hang(wrap(footer, layout.body_width), corner, _INDENT) if footer else []

    def _parse(self) -> tuple[list[Block], list[Mark]]:
        if self._parsed is None:
            text, marks = split_marks(self.message.content)
            self._blocks = self._blocks or Blocks()
            self._blocks.update(text)
            self._parsed = self._blocks.items, marks
        return self._parsed

    def _as_one_row(self, layout: Layout) -> Row | None:
        if self._one_row is None or self._one_row[0] != layout:
            self._one_row = layout, self._fit_one_row(layout)
        return self._one_row[1]

    def _fit_one_row(self, layout: Layout) -> Row | None:
        if len(self.message.content) > 2 * layout.width + _LONGEST_LABEL:
            return None
        blocks = self._parse()[0]
        if len(blocks) > 1 or any(block.kind != "prose" or "\n" in block.text for block in blocks):
            return None
        body = block_rows(blocks[0], layout.body_width, layout.me) if blocks else ((),)
        title = self._title() + self._labels()
        text = body[0] + self._progress() if blocks else self._progress()[1:]
        row = (*title, (" " * (_NAME_COLUMN - cells(title)) + " › ", "muted"), *text)
        return self._time_and_sign() + row if len(body) == 1 and cells(row) <= layout.body_width else None

    def _time_and_sign(self) -> Row:
        time = self.time if self.state == "stored" else None
        return (
            (f"{time:%H:%M} ", "muted") if time else _NO_TIME,
            (f"{_SPEAKER_SIGNS.get(self.message.kind, _SPEAKER_SIGNS[None])} ", "speaker"),
        )

    def _title(self) -> Row:
        role = "agent" if self.message.kind == "agent" else ""
        if self.message.run_by:
            role = f"run by {self.message.run_by}"
        about = " · ".join(_label(note) for note in (role, self._detail) if note)
        name = (_label(self.speaker), "speaker bold")
        return (name, (f" · {about}", "muted")) if about else (name,)

    def _labels(self) -> Row:
        labels: Row = ()
        for mark in self._parse()[1]:
            labels += ((" ", ""), (f"[{mark}]", "muted" if mark is Mark.SCRIPTED else "warning"))
        return labels

    def _progress(self) -> Row:
        if self.state == "stored":
            return ()
        word = "thinking" if self.state == "writing" and not self.message.content else self.state
        return (" ", ""), (f"{word}…", "muted italic")


class Notice(Entry):
    """A line from this program to its user alone."""

    def __init__(self, text: str, level: Level) -> None:
        self._blocks = Blocks(text, plain=True).items
        self._sign = (_NO_TIME, (f"{_NOTICE_SIGNS[level]} ", f"{level} bold"))
        self._role = f"{level} italic"

    def part_count(self, layout: Layout) -> int:
        return len(self._blocks)

    def rows(self, part: int, layout: Layout) -> Sequence[Row]:
        rows = _plain_rows(self._blocks[part], layout, self._role)
        return hang(rows, _INDENT if part else self._sign, _INDENT)


class Activity(Entry):
    """A title that unfolds to show its detail, such as a tool call and its result."""

    def __init__(self) -> None:
        self.unfolded = False
        self._title = ""
        self._detail = Blocks(plain=True)

    def update(self, title: str, detail: str) -> None:
        self._title = _label(title)
        self._detail.update(detail)

    def part_count(self, layout: Layout) -> int:
        return 1 + len(self._detail.items) if self.unfolded else 1

    def rows(self, part: int, layout: Layout) -> Sequence[Row]:
        if part:
            edge = (_NO_TIME, ("┊ ", "gutter muted"))
            return hang(_plain_rows(self._detail.items[part - 1], layout, "muted"), edge, edge)
        sign = (_NO_TIME, ("▾ " if self.unfolded else "▸ ", "muted"))
        return hang(wrap([(self._title, "muted italic")], layout.body_width), sign, _INDENT)


def _plain_rows(block: Block, layout: Layout, role: str) -> list[Row]:
    return [tuple((text, role) for text, _ in row) for row in block_rows(block, layout.body_width, "")]


def _label(text: str) -> str:
    shortened = text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}…"
    return clean(printable_line(shortened))
