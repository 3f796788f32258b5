"""The frame that every dialog shares, and the three plain ones: confirm, fill in, pick."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.fuzzy import FuzzySearch
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input, OptionList, Static

from swarms_room import SwarmsRoomError, printable, printable_line

from ..widgets.ink import Ink, spread

_MOST_SHOWN = 60


class Dialog[T](ModalScreen[T | None]):
    """A titled box. Esc answers `None`. Subclasses give `body`, and may widen `#box`."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog #box {
        width: 72; max-width: 96%; height: auto; max-height: 96%; padding: 1 2; overflow-y: auto;
        background: $surface; border: round $primary;
        border-title-style: bold; border-subtitle-color: $text-muted;
    }
    Dialog * { scrollbar-size-vertical: 1; }
    Dialog .row { height: auto; }
    Dialog .label { width: 14; color: $text-muted; }
    Dialog .hint { color: $text-muted; }
    Dialog .error { color: $error; }
    Dialog .buttons { height: 1; margin-top: 1; align-horizontal: right; }
    Dialog .buttons Button { margin-left: 2; min-width: 10; }
    Dialog #box Button { background: $panel; color: $foreground; text-style: none; }
    Dialog #box Button:hover { background: $primary 30%; }
    Dialog #box Button.-primary { background: $primary; color: $background; text-style: bold; }
    Dialog #box Button:focus, Dialog #box Button.-primary:focus {
        background: $accent; background-tint: transparent; color: $background; text-style: bold;
    }
    Dialog #box Button.-primary:focus:nocolor, Dialog #box Button:focus:nocolor {
        background: $surface; color: $foreground; text-style: bold reverse underline;
    }
    Dialog Input, Dialog TextArea { width: 1fr; min-width: 4; background: $panel; }
    Dialog Input:focus, Dialog TextArea:focus { background: $primary 20%; }
    Dialog OptionList, Dialog OptionList:focus { background: $surface; background-tint: transparent; }
    Dialog OptionList > .option-list--option-highlighted,
    Dialog OptionList:focus > .option-list--option-highlighted {
        background: $primary 25%; color: $foreground; text-style: bold;
    }
    Dialog OptionList:nocolor > .option-list--option-highlighted { text-style: reverse; }
    """
    BINDINGS = [Binding("escape", "close", priority=True)]

    def __init__(self, title: str, keys: str = "Esc closes") -> None:
        super().__init__()
        self._titles = title, keys

    @property
    def ink(self) -> Ink:
        return Ink(self.app.current_theme)

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        box = Vertical(*self.body(), id="box")
        box.border_title, box.border_subtitle = (Content(printable_line(text)) for text in self._titles)
        yield box

    def answer(self, value: T | None) -> None:
        """Close with this answer. A second key in the same burst finds the dialog gone, and does nothing."""
        if self.app.screen is self:
            self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)


def plain(text: str, classes: str = "") -> Static:
    """Any text, shown as it is."""
    return Static(Content(printable(text)), classes=classes)


def field(label: str, widget: Widget) -> Horizontal:
    return Horizontal(plain(label, "label"), widget, classes="row")


def line_input(value: str = "", hint: str = "", *, password: bool = False) -> Input:
    return Input(printable_line(value), printable_line(hint), password=password, compact=True)


def button(label: str, id: str, *, primary: bool = False) -> Button:
    return Button(Content(label), "primary" if primary else "default", id=id, compact=True)


class Confirm(Dialog[bool]):
    BINDINGS = [Binding("y", "yes"), Binding("n", "close"), Binding("left,right", "app.focus_next")]

    def __init__(self, title: str, question: str, yes: str, *, suggested: bool = True) -> None:
        """`suggested` says whether Enter means yes."""
        super().__init__(title, "y or n")
        self._question, self._yes = question, yes
        self.AUTO_FOCUS = "#yes" if suggested else "#no"  # type: ignore[misc]

    def body(self) -> Iterable[Widget]:
        yield plain(self._question)
        yield Horizontal(button(self._yes, "yes"), button("No", "no"), classes="buttons")

    def action_yes(self) -> None:
        self.answer(True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.answer(event.button.id == "yes")


@dataclass(frozen=True, slots=True)
class Blank:
    key: str
    label: str
    hint: str = ""
    value: str = ""
    secret: bool = False


class Form[T](Dialog[T]):
    """Blanks to fill in. `accept` makes the answer from them; if it raises, the form shows why."""

    DEFAULT_CSS = "Form .row { margin-bottom: 1; }"

    def __init__(
        self, title: str, blanks: Sequence[Blank], accept: Callable[[dict[str, str]], T], note: str = ""
    ) -> None:
        super().__init__(title, "Enter confirms · Esc cancels")
        self._inputs = {blank: line_input(blank.value, blank.hint, password=blank.secret) for blank in blanks}
        self._accept = accept
        self._note = plain(note, "hint")

    def body(self) -> Iterable[Widget]:
        yield from (field(blank.label, widget) for blank, widget in self._inputs.items())
        yield self._note

    def on_input_submitted(self) -> None:
        try:
            self.answer(self._accept({blank.key: w.value.strip() for blank, w in self._inputs.items()}))
        except (SwarmsRoomError, OSError) as error:
            self._note.update(Content(printable(str(error))))
            self._note.set_classes("error")


@dataclass(frozen=True, slots=True)
class Choice[T]:
    value: T
    label: str
    detail: str = ""


class Picker[T](Dialog[T]):
    """A list that narrows, by fuzzy match, as one types."""

    DEFAULT_CSS = """
    Picker { align: center top; }
    Picker #box { margin-top: 2; max-height: 85%; }
    Picker OptionList { height: auto; max-height: 14; margin-top: 1; padding: 0; }
    """
    BINDINGS = [
        Binding("up", "move('cursor_up')", priority=True),
        Binding("down", "move('cursor_down')", priority=True),
        Binding("pageup", "move('page_up')", priority=True),
        Binding("pagedown", "move('page_down')", priority=True),
    ]

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[T]],
        *,
        otherwise: Callable[[str], Choice[T]] | None = None,
        on_highlight: Callable[[T], None] | None = None,
    ) -> None:
        """`otherwise` gives a last choice made from what was typed."""
        super().__init__(title, "↑↓ move · Enter chooses · Esc closes")
        self._choices = choices
        self._otherwise = otherwise
        self._on_highlight = on_highlight
        self._shown: list[Choice[T]] = []
        self._typed: str | None = None
        self._input = line_input(hint="Type to narrow")
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._nothing = plain("Nothing matches.", "hint")

    def body(self) -> Iterable[Widget]:
        return self._input, self._list, self._nothing

    def on_mount(self) -> None:
        self._narrow()

    def action_move(self, action: str) -> None:
        self._narrow()
        getattr(self._list, f"action_{action}")()

    @on(Input.Changed)
    def _narrow(self) -> None:
        if (typed := self._input.value.strip()) == self._typed:
            return
        self._typed = typed
        self._shown = _best_matches(typed, self._choices)[:_MOST_SHOWN]
        if typed and self._otherwise and all(choice.label != typed for choice in self._shown):
            self._shown.append(self._otherwise(typed))
        ink, width = self.ink, min(72, self.app.size.width * 96 // 100) - 8
        rows = [spread(Text(printable_line(c.label)), ink(c.detail, "muted"), width) for c in self._shown]
        self._list.set_options(rows)
        self._list.highlighted = 0 if rows else None
        self._nothing.display = not rows

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _choose(self) -> None:
        self._narrow()
        if self._list.highlighted is not None:
            self.answer(self._shown[self._list.highlighted].value)

    @on(OptionList.OptionHighlighted)
    def _preview(self) -> None:
        if self._on_highlight and self._list.highlighted is not None:
            self._on_highlight(self._shown[self._list.highlighted].value)


def _best_matches[T](typed: str, choices: Sequence[Choice[T]]) -> list[Choice[T]]:
    if not typed:
        return list(choices)
    search = FuzzySearch()
    scored = [(search.match(typed, choice.label[:100])[0], choice) for choice in choices]
    scored.sort(key=lambda pair: (pair[1].label.casefold() != typed.casefold(), -pair[0]))
    return [choice for score, choice in scored if score]
