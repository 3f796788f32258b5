"""The part of the transcript that puts rows on the screen, and repaints only those that changed."""

import asyncio
import time

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from .painter import Painter, ScreenRow

FRAME_SECONDS = 1 / 15


class RowView(Widget):
    """Shows what `screen_rows` returns. Any number of changes between two frames cost one layout."""

    def __init__(self, *, name: str | None = None, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(name=name, id=id, classes=classes)
        self.set_reactive(Widget.auto_links, False)
        self._rows: list[ScreenRow] = []
        self._painter: Painter | None = None
        self._laid_out_for = Size(0, 0)
        self._outdated = True
        self._painting = False
        self._last_frame = 0.0
        self._next_frame: asyncio.TimerHandle | None = None

    def screen_rows(self) -> list[ScreenRow]:
        """One row for each line of the widget's height."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Lay out again as soon as the waiting messages are handled."""
        self._outdated = True
        self.check_idle()

    def redraw_next_frame(self) -> None:
        """Like `redraw`, but at a limited rate: for text that streams in."""
        if self._next_frame is None:
            wait = max(self._last_frame + FRAME_SECONDS - time.monotonic(), 0)
            self._next_frame = asyncio.get_running_loop().call_later(wait, self._frame_is_due)

    def _frame_is_due(self) -> None:
        self._next_frame = None
        self._last_frame = time.monotonic()
        self.redraw()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())

    def on_unmount(self) -> None:
        if self._next_frame:
            self._next_frame.cancel()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.redraw()

    def on_idle(self) -> None:
        if self._outdated and self.size.area:
            self._lay_out()

    def _lay_out(self) -> None:
        self._outdated = False
        self._laid_out_for = size = self.size
        before, self._rows = self._rows, self.screen_rows()
        look = self.app.current_theme, self.background_colors[1], size.width
        if self._painter is None or self._painter.made_for != look or len(before) != len(self._rows):
            self._painter = Painter(*look)
            self.refresh()
        elif changed := [y for y, row in enumerate(self._rows) if row != before[y]]:
            self.refresh(Region(0, changed[0], size.width, changed[-1] - changed[0] + 1))
            # Textual keeps a text selection by screen position, so it would now mark other text.
            selection = self.text_selection
            if selection and any(
                selection.get_span(y) and self._rows[y].spans != before[y].spans for y in changed
            ):
                self.screen.clear_selection()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.size != self._laid_out_for and self.size.area:
            self._lay_out()
        self._painting = True
        try:
            return super().render_lines(crop)
        finally:
            self._painting = False

    def render_line(self, y: int) -> Strip:
        if self._painter is None or y >= len(self._rows):
            return Strip.blank(self.size.width, self.rich_style)
        row = self._rows[y]
        strip = self._painter.strip(row)
        if not self._painting:
            # Textual is asking what lies under the mouse. Offsets cost too much to add to every frame.
            return strip.apply_offsets(0, y)
        if (selection := self.text_selection) and (span := _selected_span(row, selection, y)):
            return self._highlight(strip, row, *span)
        return strip

    def _highlight(self, strip: Strip, row: ScreenRow, start: int, end: int) -> Strip:
        left, right = cell_len(row.text[:start]), cell_len(row.text[:end])
        chosen = Strip(Segment.apply_style(strip.crop(left, right), post_style=Style(reverse=True)))
        return Strip.join([strip.crop(0, left), chosen, strip.crop(right)])

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        spans = ((row, _selected_span(row, selection, y)) for y, row in enumerate(self._rows))
        lines = (row.text[span[0] : span[1]].rstrip() for row, span in spans if span)
        return "\n".join(lines).strip("\n"), "\n"


def _selected_span(row: ScreenRow, selection: Selection, y: int) -> tuple[int, int] | None:
    if (span := selection.get_span(y)) is None:
        return None
    start = max(span[0], row.gutter)
    return start, max(start, len(row.text) if span[1] < 0 else span[1])
