"""F1: the key table, with the user's own keys."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from ..keys import GROUPS, Keymap, key_label
from .dialogs import Dialog

_INTRODUCTION = (
    "Everyone who opens this address shares the room. Agents stay quiet until you address one, "
    "as @Name or @all, or run a pattern on a task. They run on your machine, with your keys."
)


class Help(Dialog[None]):
    DEFAULT_CSS = "Help #box { width: 100; height: 96%; padding: 1 1 0 2; }"
    BINDINGS = [Binding("f1,q", "close")]

    def __init__(self, keymap: Keymap) -> None:
        super().__init__("Help", "↑↓ scroll · Esc closes")
        self._keymap = keymap

    def body(self) -> Iterable[Widget]:
        ink, table = self.ink, Table.grid(padding=(0, 2), expand=True)
        table.add_column(width=12)
        table.add_column(ratio=1)
        table.add_column(no_wrap=True)
        for group, commands in GROUPS.items():
            table.add_row()
            table.add_row("", ink(group, "secondary", bold=True))
            for command in commands:
                keys = ", ".join(map(key_label, self._keymap.keys(command.id)))
                slash = f"/{command.slash} {command.argument}".strip() if command.slash else ""
                shown = Text(keys, f"bold {ink.color('accent')}", justify="right")
                table.add_row(shown, Text(command.title), ink(slash, "muted"))
        yield VerticalScroll(Static(_INTRODUCTION), Static(table))
