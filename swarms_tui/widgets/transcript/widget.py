"""The transcript widget. It does no I/O: it is handed messages, and asks for more by posting its own."""

from collections.abc import Iterable
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message as Event
from textual.reactive import var

from swarms_room import Message, Page

from .entries import Activity, Entry, Layout, Level, Notice, Post
from .painter import EDGES, ScreenRow
from .spans import cells, clean, wrap
from .view import RowView
from .viewport import DIVIDERS, Line, Viewport
from .window import Window

_READ_AHEAD = 15
"""More is asked for when the view comes within this many entries of the window's edge."""

_WHEEL_ROWS = 3
_RIGHT_BUTTON = 3


def _bind(keys: str, action: str, description: str) -> Binding:
    return Binding(keys, action, description, show=False, id=f"transcript.{action}")


class Transcript(RowView, can_focus=True):
    DEFAULT_CSS = "Transcript { width: 1fr; height: 1fr; background: $background; }"

    BINDINGS = [
        _bind("up,k", "select_previous", "Previous message"),
        _bind("down,j", "select_next", "Next message"),
        _bind("pageup", "page_up", "Page up"),
        _bind("pagedown", "page_down", "Page down"),
        _bind("shift+up", "scroll_line_up", "Line up"),
        _bind("shift+down", "scroll_line_down", "Line down"),
        _bind("home", "top", "Oldest message"),
        _bind("end", "bottom", "Newest message"),
        _bind("enter", "choose", "Act on the message, or unfold"),
    ]

    me = var("", init=False)
    """The user's own name. Mentions of it are highlighted."""
    empty_text = var("", init=False)

    @dataclass
    class NeedOlder(Event):
        """Answer with `add_older(channel.page(before=cursor))`, or `paging_failed()`."""

        cursor: str

    @dataclass
    class NeedNewer(Event):
        """Answer with `add_newer(channel.page(after=cursor))`, or `paging_failed()`."""

        cursor: str

    class NeedNewest(Event):
        """Answer with `show` and the room's last page."""

    class NeedOldest(Event):
        """Answer with `show` and the room's first page."""

    @dataclass
    class Seen(Event):
        """The room's newest message has been on screen."""

        message: Message

    @dataclass
    class Chosen(Event):
        """The user wants to act on a message."""

        message: Message

    def __init__(self, *, name: str | None = None, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(name=name, id=id, classes=classes)
        self._start_empty()

    def _start_empty(self) -> None:
        self._window = Window()
        self._viewport = Viewport(self._window)
        self._lines: list[Line] = []
        self._selection: Entry | None = None
        self._seen: Message | None = None
        self._unseen = 0
        self._asked_before: str | None = None
        self._asked_after: str | None = None

    def watch_me(self) -> None:
        self.redraw()

    def watch_empty_text(self) -> None:
        self.redraw()

    # Stored messages

    def show(
        self, page: Page, *, at_end: bool = True, focus: str | None = None, has_older: bool | None = None
    ) -> None:
        """Replace the window. `focus` is the cursor of a message to select and bring into view."""
        self._window.replace(
            page, has_older=page.more if has_older is None else has_older, has_newer=not at_end
        )
        self._asked_before = self._asked_after = None
        self._selection = self._window.find(focus) if focus else None
        viewport = self._fitted_viewport()
        viewport.top = None
        if self._selection:
            viewport.put(self._selection, viewport.height // 3)
        elif not at_end and self._window.entries:
            viewport.put(self._window.entries[0])
        self._trim()

    def clear_all(self) -> None:
        """Forget everything, notices too."""
        self._start_empty()
        self.redraw()

    def add_older(self, page: Page) -> None:
        """Answer `NeedOlder`. An answer is passed over if the window has moved since the question."""
        asked, self._asked_before = self._asked_before, None
        if page.reset:
            self.show(page)
        elif asked and asked == self._window.posts[0].message.cursor:
            self._window.add_older(page)
        self._trim()

    def add_newer(self, page: Page) -> None:
        """Answer `NeedNewer`."""
        asked, self._asked_after = self._asked_after, None
        if page.reset:
            self.show(page)
        elif asked and asked == self._window.posts[-1].message.cursor:
            self._window.add_newer(page)
        self._trim()

    def paging_failed(self) -> None:
        """Let the next scroll or change ask again."""
        self._asked_before = self._asked_after = None

    def append(self, messages: Iterable[Message]) -> None:
        self._unseen += self._window.append(messages)
        self._trim()

    def mark_unread_after(self, cursor: str | None) -> None:
        self._window.mark_unread_after(cursor)
        self.redraw()

    # Passing entries and local notes

    def set_reply(
        self, key: str, agent_name: str, text: str, *, run_by: str | None = None, detail: str = ""
    ) -> None:
        """Show all that an agent has written so far, until a message with the id `key` is stored."""
        self._window.set_passing(
            key, Message(agent_name, text, kind="agent", run_by=run_by), "writing", detail
        )
        self.redraw_next_frame()

    def set_pending(self, message: Message) -> None:
        """Show a post that is not stored yet."""
        self._window.set_passing(message.key, message, "sending")
        self.redraw()

    def drop(self, key: str) -> None:
        self._window.drop(key)
        self.redraw()

    def notice(self, text: str, level: Level = "info") -> None:
        self._window.add_note(Notice(text, level))
        self.redraw()

    def activity(self, key: str, title: str, detail: str) -> None:
        self._window.activity(key).update(title, detail)
        self.redraw()

    # Selecting and moving

    @property
    def following(self) -> bool:
        """The view is at the end of the room, and moves with it."""
        return self._viewport.top is None and not self._window.has_newer

    @property
    def selected(self) -> Message | None:
        entry = self._selection
        return entry.message if isinstance(entry, Post) and entry in self._window.posts else None

    def clear_selection(self) -> None:
        self._selection = None
        self.redraw()

    def jump_to_unread(self) -> bool:
        if first := self._window.first_unread:
            self._fitted_viewport().put(first)
            self._select(first)
        return first is not None

    def jump_to_mention(self) -> bool:
        """Select the newest mention of `me`, and on each further call the one before."""
        posts = self._window.posts
        split = posts.index(self._selection) if self._selection in posts else 0
        found = next(
            (post for post in reversed(posts[split:] + posts[:split]) if post.mentions(self.me)), None
        )
        if found:
            self._select(found)
        return found is not None

    def action_select_previous(self) -> None:
        self._move_selection(-1)

    def action_select_next(self) -> None:
        self._move_selection(1)

    def action_page_up(self) -> None:
        self._scroll_rows(-max(self.size.height - 2, 1))

    def action_page_down(self) -> None:
        self._scroll_rows(max(self.size.height - 2, 1))

    def action_scroll_line_up(self) -> None:
        self._scroll_rows(-1)

    def action_scroll_line_down(self) -> None:
        self._scroll_rows(1)

    def action_top(self) -> None:
        if self._window.has_older:
            self._post(self.NeedOldest())
        elif self._window.entries:
            self._viewport.put(self._window.entries[0])
            self.clear_selection()

    def action_bottom(self) -> None:
        if self._window.has_newer:
            self._post(self.NeedNewest())
        else:
            self._viewport.top = None
            self.clear_selection()

    def action_choose(self) -> None:
        if isinstance(self._selection, Activity) and self._selection in self._window.entries:
            self._selection.unfolded = not self._selection.unfolded
            self._select(self._selection)
        elif message := self.selected:
            self._post(self.Chosen(message))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll_rows(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll_rows(_WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # Textual would select all of the text on a double click.
        if (offset := event.get_content_offset(self)) is None or self.text_selection:
            return
        width, height = self.size
        if offset.x == width - 1:
            self._viewport.jump(offset.y / max(height - 1, 1))
        elif self._unseen and offset.y == height - 1:
            self.action_bottom()
        elif offset.y < len(self._lines) and _is_selectable(entry := self._lines[offset.y].place.entry):
            self._selection = entry
            if isinstance(entry, Activity) or event.chain == 2 or event.button == _RIGHT_BUTTON:
                self.action_choose()
        self.redraw()

    def _select(self, entry: Entry) -> None:
        self._selection = entry
        self._fitted_viewport().reveal(entry)
        self.redraw()

    def _move_selection(self, step: int) -> None:
        """Step from the selection if it is in sight, and otherwise start at the bottom of the view."""
        in_sight = [line.place.entry for line in self._fitted_viewport().lines()]
        if not in_sight:
            return
        entries = self._window.entries
        if self._selection in in_sight:
            onward = entries[entries.index(self._selection) :: step][1:]
        else:
            onward = entries[entries.index(in_sight[-1]) :: -1]
        if entry := next(filter(_is_selectable, onward), None):
            self._select(entry)

    def _scroll_rows(self, rows: int) -> None:
        self._fitted_viewport().scroll(rows)
        self.redraw()

    def _post(self, event: Event) -> None:
        # An event stops bubbling at its sender, which by default is whoever called us: often the screen.
        self.post_message(event.set_sender(self))

    def _trim(self) -> None:
        top = self._viewport.top
        self._window.trim(around=top.entry if top else None)
        self.redraw()

    # Drawing

    def _fitted_viewport(self) -> Viewport:
        if self.is_mounted and self.size.area:
            self._viewport.resize(Layout(max(self.size.width - EDGES, 1), self.me), self.size.height)
        return self._viewport

    def screen_rows(self) -> list[ScreenRow]:
        viewport = self._fitted_viewport()
        self._lines = viewport.lines()
        if not self._lines:
            return self._empty_rows()
        self._report()
        thumb = self._thumb()
        rows = [
            ScreenRow(
                spans,
                place.entry.speaker,
                place.entry is self._selection and place.part != DIVIDERS,
                y in thumb,
            )
            for y, (place, spans) in enumerate(self._lines)
        ]
        rows += [ScreenRow()] * (viewport.height - len(rows))
        if self._unseen:
            rows[-1] = rows[-1]._replace(badge=f" ↓ {self._unseen:,} new ")
        return rows

    def _empty_rows(self) -> list[ScreenRow]:
        width, height = self._viewport.layout.width, self._viewport.height
        text = wrap([(clean(self.empty_text), "muted")], width)
        centred = [ScreenRow(((" " * ((width - cells(row)) // 2), "gutter"), *row)) for row in text]
        return ([ScreenRow()] * ((height - len(text)) // 2) + centred + [ScreenRow()] * height)[:height]

    def _thumb(self) -> range:
        """The rows of the scroll indicator, which shows only while the view is not at the end."""
        if self.following:
            return range(0)
        height = self._viewport.height
        top, bottom = (self._viewport.fraction(self._lines[y].place) for y in (0, -1))
        size = max(round((bottom - top) * height), 1)
        start = round(top / (1 - (bottom - top)) * (height - size))
        return range(start, start + size)

    def _report(self) -> None:
        """Ask for the pages that the view is near, and say when the newest message has been seen."""
        window = self._window
        if not window.posts:
            return
        oldest, newest = window.posts[0].message, window.posts[-1].message
        top, bottom = (window.entries.index(self._lines[y].place.entry) for y in (0, -1))
        if window.has_older and top < _READ_AHEAD and oldest.cursor and not self._asked_before:
            self._asked_before = oldest.cursor
            self._post(self.NeedOlder(oldest.cursor))
        if window.has_newer:
            if len(window.entries) - bottom <= _READ_AHEAD and newest.cursor and not self._asked_after:
                self._asked_after = newest.cursor
                self._post(self.NeedNewer(newest.cursor))
        elif bottom >= window.entries.index(window.posts[-1]):
            self._unseen = 0
            if newest != self._seen:
                self._seen = newest
                self._post(self.Seen(newest))


def _is_selectable(entry: Entry) -> bool:
    return isinstance(entry, Activity) or (isinstance(entry, Post) and entry.state == "stored")
