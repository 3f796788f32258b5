"""Turn a screen into a PNG. Needs `rsvg-convert`, and looks best with the Fira Code font.

python -m tests.support.screenshot svg SCREEN.svg OUT.png
python -m tests.support.screenshot tmux SOCKET TARGET OUT.png
"""

import io
import re
import subprocess
import sys
from html import escape, unescape
from pathlib import Path

from rich.cells import cell_len, split_graphemes
from rich.console import Console
from rich.text import Text

CELL_WIDTH = 12.2
TEXT = re.compile(
    r'<text (class="[^"]*") x="([\d.]+)" (y="[\d.]+") textLength="[\d.]+"([^>]*)>([^<]*)</text>'
)


def png(svg_path, png_path):
    """Convert an SVG from `App.save_screenshot` or Rich."""
    svg = TEXT.sub(_on_the_grid, Path(svg_path).read_text(encoding="utf-8"))
    subprocess.run(["rsvg-convert", "--output", str(png_path)], input=svg.encode(), check=True)


def tmux_png(socket, target, png_path):
    """Photograph the pane `target` of the server started with `tmux -L socket`, or `-S` for a path."""

    def tmux(*arguments):
        command = ["tmux", "-S" if "/" in str(socket) else "-L", str(socket), *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    width = int(tmux("display-message", "-p", "-t", target, "#{pane_width}"))
    screen = Text.from_ansi(tmux("capture-pane", "-e", "-p", "-N", "-t", target).removesuffix("\n"))
    console = Console(file=io.StringIO(), width=width, record=True, color_system="truecolor")
    console.print(screen, no_wrap=True, overflow="crop")
    svg_path = Path(png_path).with_suffix(".svg")
    console.save_svg(str(svg_path), title="swarms-tui")
    png(svg_path, png_path)


def _on_the_grid(match):
    """Place each character by itself: librsvg ignores `textLength`, so other fonts' glyphs would drift."""
    style, left, top, rest, markup = match.groups()
    text = unescape(markup)
    pieces = []
    for start, end, _ in split_graphemes(text)[0]:
        if not text[start:end].isspace():
            x = float(left) + cell_len(text[:start]) * CELL_WIDTH
            pieces.append(f'<text {style} x="{x:.1f}" {top}>{escape(text[start:end])}</text>')
    return f"<g{rest}>{''.join(pieces)}</g>"


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["svg", source, out]:
            png(source, out)
        case ["tmux", socket, target, out]:
            tmux_png(socket, target, out)
        case _:
            sys.exit(__doc__)
