from pathlib import Path

import click

from swarms_room import Page, check_name, is_addressed

from .exits import Exit, Failure
from .lines import message_line, write
from .options import Amount, config_option, json_option, open_given, room_option, uri_argument
from .reading import news, readable_room

_CONTEXT = 200


@click.command()
@uri_argument
@click.option(
    "--after", metavar="CURSOR", help="Start after this message; 0 is the room's start. Default: now."
)
@click.option("--mention", metavar="NAME", help="Pass over messages that do not address @NAME.")
@click.option("--timeout", type=Amount(min=0), metavar="S", help="Exit with 124 after S seconds.")
@room_option
@json_option
@config_option
def wait(
    uri: str,
    after: str | None,
    mention: str | None,
    timeout: float | None,
    room: str | None,
    as_json: bool,
    config_path: Path | None,
) -> None:
    """Block until the next message, then print its cursor on one line and the message below.

    Give that cursor to the next call, and a loop gets each message once.

    \b
    Example:
      cursor=0
      while out=$(swarms-tui wait chat.db --after "$cursor" --mention Bot --json); do
        cursor=$(jq -r .cursor <<<"$out")
      done
    """
    name = None if mention is None else check_name(mention.removeprefix("@"))
    with open_given(uri, config_path) as store:
        channel = readable_room(store, room, waiting=True)
        start = Page([], after) if after else channel.page(limit=_CONTEXT)
        cursor = start.cursor
        for messages in news(channel, start, timeout):
            for message in messages:
                cursor = message.cursor or cursor
                if name is None or is_addressed(name, message):
                    write(("" if as_json else f"{cursor}\n") + message_line(message, as_json))
                    return
    raise Failure(f"Nothing came in {timeout:g} s. Go on with --after {cursor}", Exit.TIMED_OUT)
