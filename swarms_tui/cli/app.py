"""The default command: open the app."""

import os
import re
import sys
from pathlib import Path
lazy import difflib

import click

from swarms_room import InputError

from .commands import COMMANDS
from .options import ADDRESS, config_option, name_option, room_option, theme_option
lazy from ..app import run_app

_BARE_WORD = re.compile(r"\w[\w-]*")


@click.command()
@click.argument("uris", nargs=-1, type=ADDRESS)
@name_option
@room_option
@config_option
@theme_option
def app(
    uris: tuple[str, ...], name: str | None, room: str | None, config_path: Path | None, theme: str | None
) -> None:
    for uri in uris:
        refuse_mistyped_command(uri)
    require_terminal()
    run_app(uris=list(uris), name=name, room=room, config_path=config_path, theme=theme)


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The app needs a terminal. In a script or a pipe, use post, tail, wait or run.")


def refuse_mistyped_command(word: str) -> None:
    """A bare word that names no file is far more often a slip than a new database."""
    if not _BARE_WORD.fullmatch(word) or os.path.exists(word):  # noqa: PTH110 - never raises
        return
    if word in COMMANDS:
        raise InputError(f"Put the command first and its options after it: swarms-tui {word} ...")
    if nearest := difflib.get_close_matches(word.lower(), COMMANDS, n=1):
        raise InputError(f"Unknown command {word!r}. Did you mean {nearest[0]!r}?")
    raise InputError(
        f"{word!r} is neither a command nor a file. See `swarms-tui --help`, "
        f"or write {word}.db for a new database."
    )
