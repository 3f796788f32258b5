import sys
import time
from pathlib import Path

import click

from swarms_room import (
    ChannelRefused,
    CopyConflict,
    Store,
    copy_room,
    copy_store,
    printable_line,
    room_name,
)

from ..addresses import env_token_for, open_address
from .exits import Exit, note
from .lines import json_line, write
from .options import ADDRESS, config_option, json_option
from .reading import readable_room


@click.command()
@click.argument("from_uri", type=ADDRESS)
@click.argument("to_uri", type=ADDRESS)
@click.option("--append", is_flag=True, help="Add to a room that holds a different conversation.")
@json_option
@config_option
def copy(from_uri: str, to_uri: str, append: bool, as_json: bool, config_path: Path | None) -> None:
    """Copy a room, or every room if neither address names one. The original stays.

    Run it again after an interruption, or later, and it adds only what is missing. A room keeps its
    name unless TO_URI gives another.

    \b
    Examples:
      swarms-tui copy chat.db#support runs/support.md
      swarms-tui copy chat.db postgresql://db.example.org/rooms
    """
    tokens = env_token_for([from_uri, to_uri])
    with (
        open_address(from_uri, config_path=config_path, token=tokens.get(from_uri)) as source,
        open_address(to_uri, config_path=config_path, token=tokens.get(to_uri)) as target,
    ):
        if owner := target.whoami():
            raise ChannelRefused(
                f"This token posts only as {owner!r}. Keeping speakers needs the admin token."
            )
        progress = _Progress()
        try:
            counts = _copy(source, target, append, progress)
        except CopyConflict as conflict:
            raise CopyConflict(f"{conflict} Nothing was copied; --append adds to it anyway.") from None
        finally:
            progress.clear()
    for name, count in counts.items():
        uri = target.room_uri(name)
        if as_json:
            write(json_line({"room": name, "uri": uri, "copied": count}))
        else:
            note(
                f"Copied {count:,} message{'s' * (count != 1)} to {uri}" if count else f"{uri} is up to date."
            )
    if not counts:
        note(f"{source.uri} has no rooms to copy.")


def _copy(source: Store, target: Store, append: bool, progress: _Progress) -> dict[str, int]:
    if not (source.room or target.room):
        return copy_store(source, target, append=append, on_progress=progress.show)
    name = target.room or room_name(source)
    original = readable_room(source, None)
    if not original.page(limit=1).messages:
        raise click.exceptions.Exit(Exit.NOT_FOUND)
    count = copy_room(
        original,
        target.channel(name),
        append=append,
        on_progress=lambda count: progress.show(name, count),
    )
    return {name: count}


class _Progress:
    """One changing line on a terminal; a line every few seconds in a log."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._interval = 0.1 if self._on_terminal else 5.0
        self._due = time.monotonic() + self._interval

    def show(self, room: str, count: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self._interval
            self.clear()
            click.echo(f"{printable_line(room)[:40]}: {count:,} copied", nl=not self._on_terminal, err=True)

    def clear(self) -> None:
        if self._on_terminal:
            click.echo("\r\x1b[K", nl=False, err=True)
