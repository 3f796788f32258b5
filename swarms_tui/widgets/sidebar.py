"""The rooms of every open store. Only the rows in sight are drawn."""

from dataclasses import dataclass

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
from .ink import Ink, spread

_CLOCK_SECONDS = 30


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
            self._rows += [(shelf, None), *((shelf, name) for name in self._session.room_names(shelf)), None]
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

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        width, style = self.scrollable_content_region.width, self.rich_style
        row = self._rows[y] if y < len(self._rows) else None
        if row is None:
            return Strip.blank(width, style)
        ink, (shelf, name) = Ink(self.app.current_theme), row
        current = self._is_current(row)
        left, right = self._room(ink, shelf, name, current) if name else _heading(ink, shelf)
        if self.has_focus and y == self._cursor:
            style += Style(reverse=True)
        elif current:
            style += Style(bgcolor=ink.color("panel"))
        line = ink("▌" if current else " ", "primary") + spread(left, right, width - 2)
        return Strip(line.render(self.app.console)).apply_style(style).adjust_cell_length(width, style)

    def _room(self, ink: Ink, shelf: Shelf, name: str, current: bool) -> tuple[Text, Text]:
        unread = shelf.unread.get(name)
        left = ink("# ", "muted") + ink(shelf.title(name), bold=current or unread is not None)
        right = ink(ago(shelf.rooms[name].last_activity) if name in shelf.rooms else "new", "muted")
        if unread and not current:
            count = f"{MOST_UNREAD - 1}+" if unread.count >= MOST_UNREAD else str(unread.count)
            badge = (
                ink(f"@{count}", "warning", bold=True)
                if unread.mentioned
                else ink(count, "accent", bold=True)
            )
            right = badge + Text(" ") + right
        visit = self._session.visits.get(shelf.store.room_uri(name))
        if visit and visit.room.runs and not current:
            right = ink("▶ ", "accent") + right
        return left, right

    def _is_current(self, row: tuple[Shelf, str | None] | None) -> bool:
        visit = self._session.current
        return visit is not None and row == (visit.shelf, visit.room.name)

    def _reveal(self) -> None:
        self.scroll_to_region(Region(0, max(self._cursor - 1, 0), 1, 3), animate=False)


def _heading(ink: Ink, shelf: Shelf) -> tuple[Text, Text]:
    state = Text() if shelf.ready else ink("…", "muted")
    if shelf.error:
        state = ink("missing" if isinstance(shelf.error, StoreNotFound) else "offline", "error")
    return ink(shelf.store.label, "secondary", bold=True), state
