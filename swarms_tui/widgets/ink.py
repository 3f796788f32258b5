"""Coloured text from the theme. Nothing that passes through here is read as markup."""

from rich.text import Text
from textual.theme import Theme

from swarms_room import printable_line

from ..theming import speaker_color, theme_color

AGENT_MARK = "◆"


class Ink:
    def __init__(self, theme: Theme) -> None:
        self._theme = theme

    def color(self, key: str) -> str:
        return theme_color(self._theme, key)

    def __call__(self, text: str, color: str = "foreground", *, bold: bool = False) -> Text:
        return colored(text, self.color(color), bold)

    def speaker(self, name: str, *, bold: bool = False) -> Text:
        return colored(name, speaker_color(self._theme, name), bold)


def colored(text: str, color: str, bold: bool) -> Text:
    return Text.assemble((printable_line(text), f"{'bold ' * bold}{color}"), no_wrap=True, end="")


def spread(left: Text, right: Text, width: int) -> Text:
    """One line of exactly `width` cells, with `right` at its end. Each is cut to no less than half."""
    right = right.copy()
    right.truncate(max(width - left.cell_len - 1, width // 2, 0), overflow="ellipsis")
    line = left.copy()
    line.truncate(max(width - right.cell_len - bool(right), 1), overflow="ellipsis", pad=True)
    return Text.assemble(line, " " * bool(right), right, no_wrap=True, end="")
