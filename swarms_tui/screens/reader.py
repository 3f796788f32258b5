"""Long text, exactly as it is, to scroll through."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from swarms_room import SwarmsRoomError, describe, printable

from ..widgets.ink import Ink
from ..widgets.transcript.spans import wrap_line
from .dialogs import Dialog
from .parts import Feedback

_GUTTER = "│ "
_LONGEST_PIECE = 10_000
_ROWS_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Document:
    summary: str
    sections: Sequence[tuple[str, str]]
    """Each a heading, which may be empty, and its text."""
    for_clipboard: str
    is_warning: bool = False


class _Pages(ScrollView, can_focus=True):
    """Wraps a little at a time and draws only the rows in sight, so any length opens at once."""

    def __init__(self) -> None:
        super().__init__()
        self._sections: Sequence[tuple[str, str]] = ()
        self._rows: list[tuple[str, bool]] = []
        self._wrapped_width = 0

    def show(self, sections: Sequence[tuple[str, str]]) -> None:
        self._sections, self._wrapped_width = sections, self.size.width
        if self._wrapped_width:
            self.run_worker(self._lay_out, exclusive=True)  # type: ignore[arg-type]

    def on_resize(self) -> None:
        if self.size.width != self._wrapped_width:
            self.show(self._sections)

    async def _lay_out(self) -> None:
        self._rows = []
        for row in _rows(self._sections, self._wrapped_width - len(_GUTTER) - 2):
            self._rows.append(row)
            if len(self._rows) % _ROWS_AT_ONCE == 0:
                self._grow()
                await asyncio.sleep(0)
        self._grow()

    def _grow(self) -> None:
        self.virtual_size = Size(0, len(self._rows))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        number, ink = self.scroll_offset.y + y, Ink(self.app.current_theme)
        text, is_heading = self._rows[number] if number < len(self._rows) else ("", True)
        if is_heading:
            segments = [Segment(text, Style(color=ink.color("secondary"), bold=True))]
        else:
            segments = [Segment(_GUTTER, Style(color=ink.color("muted"))), Segment(text)]
        return (
            Strip(segments).apply_style(self.rich_style).adjust_cell_length(self.size.width, self.rich_style)
        )


def _rows(sections: Sequence[tuple[str, str]], width: int) -> Iterator[tuple[str, bool]]:
    """Each row, and whether it is a heading's. Only text has a gutter, so it cannot pass for a heading."""
    for number, (heading, text) in enumerate(sections):
        if number:
            yield "", True
        if heading:
            yield heading, True
        for line in text.split("\n"):
            for start in range(0, len(line) or 1, _LONGEST_PIECE):
                piece = printable(line[start : start + _LONGEST_PIECE]).expandtabs(4)
                for row in wrap_line(((piece, ""),), width, keep_spaces=True):
                    yield "".join(part for part, _ in row), False


class Reader(Dialog[str]):
    """Answers with the text to copy, if that is asked for."""

    DEFAULT_CSS = """
    Reader #box { width: 110; height: 96%; padding: 0 1; }
    Reader Feedback { margin: 1 0; }
    Reader _Pages { height: 1fr; overflow-x: hidden; scrollbar-background: $surface; }
    """
    BINDINGS = [Binding("c", "copy"), Binding("q", "close")]
    AUTO_FOCUS = "_Pages"

    def __init__(self, title: str, load: Callable[[], Awaitable[Document]], copies: str = "copies") -> None:
        super().__init__(title, f"↑↓ PgUp PgDn Home End scroll · c {copies} · Esc closes")
        self._load = load
        self._document: Document | None = None
        self._summary, self._pages = Feedback(), _Pages()

    def body(self) -> Iterable[Widget]:
        return self._summary, self._pages

    def on_mount(self) -> None:
        self._summary.say("Reading…")
        self.run_worker(self._fill())

    async def _fill(self) -> None:
        try:
            self._document = document = await self._load()
        except (SwarmsRoomError, OSError) as error:
            self._summary.say(describe(error), "error")
        else:
            self._summary.say(document.summary, "warning" if document.is_warning else "muted")
            self._pages.show(document.sections)

    def action_copy(self) -> None:
        if self._document:
            self.answer(self._document.for_clipboard)
