from pathlib import Path

import click

from swarms_room import printable_line

from .exits import note
from .lines import clock, json_line, styled, write
from .options import config_option, json_option, open_given, uri_argument


@click.command()
@uri_argument
@json_option
@config_option
def rooms(uri: str, as_json: bool, config_path: Path | None) -> None:
    """List a store's rooms, the most recently active first.

    Each line has the room's name and, after a tab, its last activity.

    \b
    Examples:
      swarms-tui rooms chat.db
      swarms-tui rooms http://host:8765 --json | jq -r .uri
    """
    with open_given(uri, config_path) as store:
        found = sorted(store.rooms(), key=lambda room: (-(room.last_activity or 0), room.name))
    if not found:
        note(f"{store.uri} has no rooms yet.")
    for room in found:
        if as_json:
            facts = {"name": room.name, "uri": store.room_uri(room.name), "last_activity": room.last_activity}
            write(json_line(facts | ({"title": room.title} if room.title else {})))
        else:
            details = [printable_line(part) for part in (clock(room.last_activity), room.title) if part]
            write("\t".join([styled(printable_line(room.name), bold=True), *details]) + "\n")
