import io
import sys
from pathlib import Path

import click

import swarms_room
from swarms_room import printable, room_name

from .options import config_option, open_given, room_option, uri_argument
from .reading import readable_room


@click.command()
@uri_argument
@click.option(
    "--format", "format_", type=click.Choice(["md", "json", "html"]), default="md", help="Default: md."
)
@room_option
@config_option
def export(uri: str, format_: str, room: str | None, config_path: Path | None) -> None:
    """Write a whole room to stdout.

    The Markdown opens again as a room, the JSON has every field, and the HTML is one page that
    loads nothing else.

    \b
    Examples:
      swarms-tui export chat.db#support > support.md
      swarms-tui export chat.db#support --format html > support.html
    """
    with open_given(uri, config_path) as store:
        out = _Terminal() if sys.stdout.isatty() else sys.stdout
        swarms_room.export(readable_room(store, room), format_, out, title=room_name(store, room))


class _Terminal(io.StringIO):
    """A file gets the exact text, but a terminal must not obey it."""

    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))
