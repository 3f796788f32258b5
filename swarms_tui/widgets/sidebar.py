"""The rooms of every open store. Only the rows in sight are drawn."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from swarms_room import StoreNotFound

from ..session.session import Session
from ..session.shelf import MOST_UNREAD, Shelf
from ..times import ago
from .ink import Ink, colored, spread

_CLOCK_SECONDS = 30


class _Word(NamedTuple):
    text: str
    color: str
    bold: bool = False


class Sidebar(ScrollView, can_focus=True):
    DEFAULT_CSS = "Sidebar { overflow-x: hidden; scrollbar-size-vertical: 1; }"
    ALLOW_SELECT = False
    BINDINGS = [Binding("up", "move(-1)"), Binding("down", "move(1)"), Binding("enter", "choose")]

    @dataclass
    class Chosen(Message):
        shelf: Shelf
        room: str

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rows: list[tuple[Shelf, str | None] | None] = []
        """A room, a store's heading, or a gap."""
        self._cursor = 0

    def on_mount(self) -> None:
        self.set_interval(_CLOCK_SECONDS, self.refresh)

    def update(self, *, reveal: bool = False) -> None:
        self._rows = []
        for shelf in self._session.shelves.values():
            self._rows += [(shelf, None), *((shelf, name) for name in shelf.names), None]
        self.virtual_size = Size(0, len(self._rows) - 1)
        if reveal or not self.has_focus:
            self._cursor = next((y for y, row in enumerate(self._rows) if self._is_current(row)), 0)
        if reveal:
            self.call_after_refresh(self._reveal)
        self.refresh()

    def action_move(self, step: int) -> None:
        rows = range(self._cursor + step, len(self._rows) if step > 0 else -1, step)
        self._cursor = next((y for y in rows if (row := self._rows[y]) and row[1]), self._cursor)
        self._reveal()
        self.refresh()

    def action_choose(self) -> None:
        if self._cursor < len(self._rows) and (row := self._rows[self._cursor]) and row[1]:
            self.post_message(self.Chosen(row[0], row[1]))

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self._cursor = offset.y + self.scroll_offset.y
            self.action_choose()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Once a frame, as Textual works each of these out anew.
        self._ink, self._style = Ink(self.app.current_theme), self.rich_style
        self._width = self.scrollable_content_region.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        row = self._rows[y] if y < len(self._rows) else None
        if row is None:
            return Strip.blank(self._width, self._style)
        (shelf, name), current, style = row, self._is_current(row), self._style
        sides = self._room(shelf, name, current) if name else _heading(shelf)
        left, right = (tuple(w._replace(color=self._ink.color(w.color)) for w in side) for side in sides)
        if self.has_focus and y == self._cursor:
            style += Style(reverse=True)
        elif current:
            style += Style(bgcolor=self._ink.color("panel"))
        return _strip(left, right, self._width, style, self.app.console)

    def _room(self, shelf: Shelf, name: str, current: bool) -> tuple[list[_Word], list[_Word]]:
        unread = shelf.unread.get(name)
        left = [
            _Word("▌" if current else " ", "primary"),
            _Word("# ", "muted"),
            _Word(shelf.title(name), "foreground", bold=current or unread is not None),
        ]
        right = [_Word(ago(shelf.rooms[name].last_activity) if name in shelf.rooms else "new", "muted")]
        if unread and not current:
            count = f"{MOST_UNREAD - 1}+" if unread.count >= MOST_UNREAD else str(unread.count)
            sign, color = ("@", "warning") if unread.mentioned else ("", "accent")
            right.insert(0, _Word(f"{sign}{count} ", color, bold=True))
        if not current and any(
            visit.room.runs and (visit.shelf, visit.room.name) == (shelf, name)
            for visit in self._session.visits.values()
        ):
            right.insert(0, _Word("▶ ", "accent"))
        return left, right

    def _is_current(self, row: tuple[Shelf, str | None] | None) -> bool:
        visit = self._session.current
        return visit is not None and row == (visit.shelf, visit.room.name)

    def _reveal(self) -> None:
        self.scroll_to_region(Region(0, max(self._cursor - 1, 0), 1, 3), animate=False)


def _heading(shelf: Shelf) -> tuple[list[_Word], list[_Word]]:
    state = [] if shelf.ready else [_Word("…", "muted")]
    if shelf.error:
        state = [_Word("missing" if isinstance(shelf.error, StoreNotFound) else "offline", "error")]
    return [_Word(f" {shelf.store.label}", "secondary", bold=True)], state


@lru_cache(maxsize=512)
def _strip(
    left: tuple[_Word, ...], right: tuple[_Word, ...], width: int, style: Style, console: Console
) -> Strip:
    start, end = (Text.assemble(*(colored(*word) for word in side)) for side in (left, right))
    return (
        Strip(spread(start, end, width - 1).render(console))
        .apply_style(style)
        .adjust_cell_length(width, style)
    )
