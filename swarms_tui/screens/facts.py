"""A few named values."""

from collections.abc import Iterable, Mapping

from textual.binding import Binding
from textual.widget import Widget

from swarms_room import printable_line

from .dialogs import Dialog, field, plain


class Facts(Dialog[None]):
    DEFAULT_CSS = "Facts #box { width: 64; } Facts .value { width: 1fr; }"
    BINDINGS = [Binding("enter,q", "close")]

    def __init__(self, title: str, facts: Mapping[str, str | None]) -> None:
        """`None` is shown as unknown."""
        super().__init__(title)
        self._facts = facts

    def body(self) -> Iterable[Widget]:
        for label, value in self._facts.items():
            yield field(label, plain(printable_line(value), "value") if value else plain("unknown", "hint"))
