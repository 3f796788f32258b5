from pathlib import Path

import click

from swarms_room import InputError, room_name

from .exits import note
from .lines import message_line, write
from .options import config_option, json_option, open_given, room_option, uri_argument
from .reading import readable_room


@click.command()
@uri_argument
@click.argument("words", nargs=-1)
@click.option("--from", "speaker", metavar="NAME", help="Only this speaker's messages.")
@click.option("-n", "--limit", type=click.IntRange(1, 100_000), default=50, metavar="N", help="Default: 50.")
@room_option
@json_option
@config_option
def search(
    uri: str,
    words: tuple[str, ...],
    speaker: str | None,
    limit: int,
    room: str | None,
    as_json: bool,
    config_path: Path | None,
) -> None:
    """Print the messages that hold all of WORDS, newest first, from one room or a whole store.

    Letter case does not matter, and quotes and operators are just text.

    \b
    Examples:
      swarms-tui search chat.db budget heron
      swarms-tui search chat.db#support refund --from Ana --json
    """
    query = " ".join(words)
    if not query.strip() and not speaker:
        raise InputError("Give some words to look for, or a speaker with --from.")
    with open_given(uri, config_path) as store:
        if room or store.room:
            found = readable_room(store, room).search(query, speaker=speaker, limit=limit + 1)
            hits = [(room_name(store, room), message) for message in found]
        else:
            hits = store.search(query, speaker=speaker, limit=limit + 1)
    for name, message in hits[:limit]:
        write(message_line(message, as_json, name))
    if not hits:
        note("Nothing found.")
    elif len(hits) > limit:
        note(f"These are the newest {limit:,}. Raise --limit for more.")
