"""Pieces that several dialogs share: a line of feedback, a list of rows, and a menu."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.text import Text
from textual import events
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from swarms_room import printable

from ..widgets.ink import Ink, spread
from .dialogs import Dialog


class Feedback(Static):
    """What a dialog has to say about the last thing that was done in it."""

    def say(self, text: str, color: Literal["muted", "success", "warning", "error"] = "muted") -> None:
        self.update(Content.styled(printable(text), Ink(self.app.current_theme).color(color)))


@dataclass(frozen=True, slots=True)
class Item[T]:
    value: T
    left: Text
    right: Text | None = None
    below: Text | None = None
    key: str = ""
    """In a menu, the key that chooses it."""


class Rows[T](OptionList):
    """Items of one line or two, cut to the width that there is."""

    DEFAULT_CSS = "Rows { height: auto; max-height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self, clicks_to_choose: int = 1) -> None:
        super().__init__(compact=True)
        self._clicks_to_choose = clicks_to_choose
        self._items: Sequence[Item[T]] = ()
        self._drawn_width = 0

    @property
    def chosen(self) -> T | None:
        return None if self.highlighted is None else self._items[self.highlighted].value

    def show(self, items: Sequence[Item[T]], highlight: T | None = None) -> None:
        self._items, self._drawn_width = items, self.size.width
        self.set_options([self._draw(item) for item in items])
        if items:
            self.highlighted = next((n for n, item in enumerate(items) if item.value == highlight), 0)

    def on_click(self, event: events.Click) -> None:
        if event.chain < self._clicks_to_choose:
            event.prevent_default()
            self.highlighted = event.style.meta.get("option", self.highlighted)

    def on_resize(self) -> None:
        if self.size.width != self._drawn_width:
            self.show(self._items, self.chosen)

    def _draw(self, item: Item[T]) -> Text:
        width = self._drawn_width - 3  # A margin on each side, and the scroll bar.
        lines = [spread(item.left, item.right or Text(), width)]
        if item.below is not None:
            lines.append(spread(item.below, Text(), width))
        return Text("\n").join(Text(" ") + line for line in lines)


class Menu[T](Dialog[T]):
    """A list to choose from, by the arrows, the mouse, or an item's own key."""

    DEFAULT_CSS = """
    Menu #box { width: 64; padding: 1; }
    Menu.-wide #box { width: 100; }
    Menu #heading { margin: 0 1 1 1; }
    """
    AUTO_FOCUS = "Rows"

    def __init__(
        self,
        title: str,
        items: Sequence[Item[T]],
        heading: Text | None = None,
        *,
        keys: str = "A letter or Enter chooses · Esc closes",
        wide: bool = False,
    ) -> None:
        super().__init__(title, keys)
        self.set_class(wide, "-wide")
        self._items = items
        self._heading = heading
        self._rows: Rows[T] = Rows()

    def body(self) -> Iterable[Widget]:
        if self._heading:
            yield Static(self._heading, id="heading")
        yield self._rows

    def on_mount(self) -> None:
        self._rows.show(self._items)

    def on_key(self, event: events.Key) -> None:
        if item := next((item for item in self._items if item.key == event.key), None):
            event.stop()
            self.answer(item.value)

    def on_option_list_option_selected(self) -> None:
        self.answer(self._rows.chosen)


def keyed[T](ink: Ink, key: str, value: T, label: str, detail: str = "") -> Item[T]:
    """A menu's item, with its key before it."""
    left = Text.assemble(ink(f"{key}  ", "accent", bold=True), ink(label))
    return Item(value, left, ink(detail, "muted"), key=key)


def gist(text: str, most: int = 200) -> str:
    """The start of a text, on one line."""
    return " ".join(text[:most].split()) + "…" * (len(text) > most)
