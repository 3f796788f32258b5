"""Give rows their theme's colours, and the marks at their two edges."""

from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from swarms_tui.theming import CODE_COLORS, speaker_color, theme_color

from .spans import Row, cells

SELECTION_TINT = 0.08

EDGES = 3
"""The cells that are not text: the selection mark, and the scroll indicator with a space before it."""


class ScreenRow(NamedTuple):
    """Everything that decides how one row of the widget looks."""

    spans: Row = ()
    speaker: str = ""
    selected: bool = False
    thumb: bool = False
    badge: str = ""

    @property
    def text(self) -> str:
        return " " + "".join(text for text, role in self.spans if "filler" not in role)

    @property
    def gutter(self) -> int:
        """How many characters at the start of `text` are left out when it is copied."""
        return 1 + sum(len(text) for text, role in self.spans if "gutter" in role)


class Painter:
    def __init__(self, theme: Theme, background: Color, width: int) -> None:
        self.made_for = theme, background, width
        self._theme = theme
        self._background = background
        self._width = width
        self._roles = _role_styles(theme, background)
        self._style = lru_cache(1024)(self._make_style)
        self.strip = lru_cache(256)(self._make_strip)

    def _make_strip(self, row: ScreenRow) -> Strip:
        base = "text selected" if row.selected else "text"
        plain = self._style(base, "")
        segments = [Segment("▎", self._style(f"{base} marker", "")) if row.selected else Segment(" ", plain)]
        for text, role in row.spans:
            if text:
                speaker = row.speaker if "speaker" in role or "bar" in role else ""
                segments.append(Segment(text, self._style(f"{base} {role}", speaker)))
        room = max(self._width - 1 - len(row.badge), 0)
        used = 1 + cells(row.spans)
        if used <= room:
            segments.append(Segment(" " * (room - used), plain))
        else:
            segments = Segment.adjust_line_length(segments, room)
        segments.append(Segment(row.badge, self._style("badge", "")))
        segments.append(Segment("▐" if row.thumb else " ", self._style("text rule", "")))
        strip = Strip([segment for segment in segments if segment.text], room + len(row.badge) + 1)
        return strip if strip.cell_length == self._width else strip.crop(0, self._width)

    def _make_style(self, roles: str, speaker: str) -> Style:
        styles = self._roles
        if speaker:
            color = Color.parse(speaker_color(self._theme, speaker))
            bar = color.blend(self._background, 0.45)
            styles = {**styles, "speaker": Style(color=color.rich_color), "bar": Style(color=bar.rich_color)}
        return Style.combine(styles[role] for role in roles.split() if role in styles)


def _role_styles(theme: Theme, background: Color) -> dict[str, Style]:
    def color(name: str) -> Color:
        return Color.parse(theme_color(theme, name))

    def ink(name: str) -> Style:
        return Style(color=color(name).rich_color)

    surface = Style(bgcolor=color("surface").rich_color)
    return {
        **{name: ink(name) for name in ("muted", "accent", "success", "warning", "error")},
        **{f"code-{name}": ink(f"code-{name}") for name in CODE_COLORS},
        **{name: Style.parse(name) for name in ("bold", "italic", "strike", "underline")},
        "text": ink("foreground") + Style(bgcolor=background.rich_color),
        "selected": Style(bgcolor=background.blend(color("primary"), SELECTION_TINT).rich_color),
        "info": ink("muted"),
        "rule": Style(color=color("muted").blend(background, 0.45).rich_color),
        "marker": ink("primary"),
        "link": ink("primary") + Style(underline=True),
        "literal": ink("code-type") + surface,
        "code": surface,
        "mention": ink("accent") + Style(bold=True, reverse=True),
        "badge": ink("accent") + Style(bgcolor=background.rich_color, bold=True, reverse=True),
    }
