"""Asks whether an agent may call a tool."""

import json
from collections.abc import Iterable
from contextlib import suppress

from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button

from .dialogs import Dialog, button, plain


class Approval(Dialog[str]):
    """Answers `once`, `always` or `deny`. It can open unbidden, so no single key allows anything."""

    AUTO_FOCUS = "#deny"
    DEFAULT_CSS = (
        "Approval VerticalScroll { height: auto; max-height: 12; margin-top: 1; background: $panel; }"
    )
    BINDINGS = [Binding("left", "app.focus_previous"), Binding("right", "app.focus_next")]

    def __init__(self, agent_name: str, tool: str, arguments: str) -> None:
        super().__init__("Tool call", "←→ move · Enter chooses · Esc denies")
        self._question = f"{agent_name} wants to call {tool} with:"
        self._arguments = arguments
        with suppress(ValueError, RecursionError):
            self._arguments = json.dumps(json.loads(arguments), indent=2, ensure_ascii=False)

    def body(self) -> Iterable[Widget]:
        yield plain(self._question)
        yield VerticalScroll(plain(self._arguments))
        always = button("Allow until I quit", "always")
        yield Horizontal(always, button("Allow once", "once"), button("Deny", "deny"), classes="buttons")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.answer(event.button.id)
