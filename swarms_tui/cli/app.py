"""The default command: open the app."""

import re
import sys
from pathlib import Path

import click

from swarms_room import InputError

from .commands import COMMANDS
from .options import ADDRESS, config_option, name_option, room_option, theme_option

_BARE_WORD = re.compile(r"[\w-]+")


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
        if _BARE_WORD.fullmatch(uri) and not Path(uri).exists():
            raise _not_a_command(uri)
    require_terminal()
    from ..app import run_app

    run_app(uris=list(uris), name=name, room=room, config_path=config_path, theme=theme)


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The app needs a terminal. In a script or a pipe, use post, tail, wait or run.")


def _not_a_command(word: str) -> InputError:
    import difflib

    if word in COMMANDS:
        return InputError(f"Put the command first and its options after it: swarms-tui {word} ...")
    if nearest := difflib.get_close_matches(word.lower(), COMMANDS, n=1):
        return InputError(f"Unknown command {word!r}. Did you mean {nearest[0]!r}?")
    return InputError(
        f"{word!r} is neither a command nor a file. See `swarms-tui --help`, "
        f"or write {word}.db for a new database."
    )
