"""Where a post is typed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from swarms_room import printable

from ..completion import Suggestion
from ..keys import COMMANDS
from .ink import Ink, spread

_MOST_ROWS = 8


class Suggestions(Widget):
    DEFAULT_CSS = "Suggestions { display: none; overlay: screen; padding: 0 1; background: $panel; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Suggestion] = []
        self.index = 0

    def show(self, items: list[Suggestion]) -> None:
        if items != self.items:
            self.items, self.index = items, 0
            self.display = bool(items)
            self.styles.height = rows = min(len(items), _MOST_ROWS)
            self.styles.offset = 0, -rows
            self.refresh()

    def move(self, step: int) -> None:
        self.index = (self.index + step) % len(self.items)
        self.refresh()

    def render(self) -> Text:
        ink, lines = Ink(self.app.current_theme), []
        top = max(0, self.index - _MOST_ROWS + 1)
        column = min(max((Text(item.value).cell_len for item in self.items), default=0) + 4, 32)
        for number, item in enumerate(self.items[top : top + _MOST_ROWS], top):
            chosen = number == self.index
            value = ink(
                f"{'▸' if chosen else ' '} {item.value}", "accent" if chosen else "foreground", bold=chosen
            )
            value.pad_right(max(column - value.cell_len, 1))
            lines.append(
                spread(value + ink(item.hint, "muted"), ink("Tab" * chosen, "muted"), self.size.width)
            )
        return Text("\n", no_wrap=True).join(lines)


class Composer(TextArea):
    # Textual raises if it has to wrap a placeholder to no width at all.
    DEFAULT_CSS = "Composer { min-width: 8; }"
    BINDINGS = [
        Binding(command.keys, command.id.removeprefix("composer."), show=False, id=command.id)
        for command in COMMANDS.values()
        if command.id.startswith("composer.") and not command.flow
    ]

    @dataclass
    class Submitted(Message):
        """The composer is empty again. Whoever cannot use the text gives it back with `restore`."""

        text: str

    def __init__(
        self,
        suggestions: Suggestions,
        suggest: Callable[[str], list[Suggestion]],
        history: Callable[[], Sequence[str]],
    ) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False  # A blink would redraw an idle app twice a second.
        self.match_cursor_bracket = False
        self._suggestions = suggestions
        self._suggest = suggest
        self._history = history
        self._recalled: int | None = None

    def set_text(self, text: str) -> None:
        self.load_text(printable(text))
        self.move_cursor(self.document.end)

    def restore(self, text: str) -> None:
        """Give text back, before whatever has been typed since."""
        self.set_text("\n\n".join(filter(None, (text, self.text))))

    def dismiss_suggestions(self) -> bool:
        shown = bool(self._suggestions.items)
        self._suggestions.show([])
        return shown

    def action_post(self) -> None:
        if (text := self.text).strip():
            self._recalled = None
            self.set_text("")
            self.post_message(self.Submitted(text))

    def action_newline(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)

    def action_complete(self) -> None:
        self._offer()
        if not self._suggestions.items:
            self.screen.focus_next()
            return
        item = self._suggestions.items[self._suggestions.index]
        row, column = self.cursor_location
        self.replace(f"{printable(item.value)} ", (row, column - len(item.typed)), (row, column))

    def action_earlier(self) -> None:
        self._step(-1, self.navigator.is_first_wrapped_line(self.cursor_location))

    def action_later(self) -> None:
        self._step(1, self.navigator.is_last_wrapped_line(self.cursor_location))

    def _step(self, step: int, at_edge: bool) -> None:
        history = [*self._history(), ""]
        place = len(history) - 1 if self._recalled is None or not self.text else self._recalled
        # Only text that the history holds is ever replaced, so a draft cannot be lost to an arrow key.
        untouched = place < len(history) and self.text == printable(history[place])
        if self._suggestions.items:
            self._suggestions.move(step)
        elif at_edge and untouched and 0 <= place + step < len(history):
            self._recalled = place + step
            self.set_text(history[self._recalled])
        elif step < 0:
            self.action_cursor_up()
        else:
            self.action_cursor_down()

    async def on_key(self, event: events.Key) -> None:
        # Textual runs bindings only after a key has bubbled up to the app, by when later keys may have
        # been typed. Running them here keeps a burst, as over a slow link, in its order.
        active = None if event.is_printable else self.screen.active_bindings.get(event.key)
        if active and active.node is self and active.enabled:
            event.stop()
            event.prevent_default()
            await self.run_action(active.binding.action)

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def on_text_area_changed(self) -> None:
        self._fit()
        history = self._history()
        recalled = self._recalled is not None and history[self._recalled : self._recalled + 1] == [self.text]
        if recalled:
            self.dismiss_suggestions()
        else:
            self._offer()

    def on_resize(self) -> None:
        self.call_next(self._fit)

    def on_blur(self) -> None:
        self.dismiss_suggestions()

    def _offer(self) -> None:
        row, column = self.cursor_location
        self._suggestions.show(self._suggest("\n" * bool(row) + self.document[row][:column]))

    def _fit(self) -> None:
        self.styles.height = min(self.wrapped_document.height, _MOST_ROWS) + self.gutter.height
