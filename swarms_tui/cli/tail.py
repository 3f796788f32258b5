from pathlib import Path

import click

from swarms_room import START, ChannelError, CommsChannel, Message, Page

from .lines import print_messages
from .options import config_option, json_option, open_given, room_option, uri_argument
from .reading import news, readable_room

_PAGE = 2000
# Enough to tell an edit of the room from a clear, however few messages are printed.
_CONTEXT = 200


@click.command()
@uri_argument
@click.option(
    "-n",
    "--lines",
    "count",
    type=click.IntRange(min=0),
    default=20,
    metavar="N",
    help="How many. Default: 20.",
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing new messages until Ctrl+C.")
@room_option
@json_option
@config_option
def tail(
    uri: str, count: int, follow: bool, room: str | None, as_json: bool, config_path: Path | None
) -> None:
    """Print a room's newest messages, oldest first.

    Following carries on through a server's restart and a clear of the room.

    \b
    Examples:
      swarms-tui tail chat.db#support -n 5
      swarms-tui tail -f --json http://host:8765/channels/research | jq -r .content
    """
    with open_given(uri, config_path) as store:
        channel = readable_room(store, room, waiting=follow)
        newest = _newest(channel, max(count, _CONTEXT) if follow else count)
        print_messages(newest.messages[-count:] if count else [], as_json)
        if follow:
            for messages in news(channel, newest):
                print_messages(messages, as_json)


def _newest(channel: CommsChannel, count: int) -> Page:
    backwards: list[Message] = []
    while (left := count - len(backwards)) > 0:
        page = channel.page(before=backwards[-1].cursor if backwards else None, limit=min(left, _PAGE))
        if page.reset:
            raise ChannelError("The room was edited or cleared while it was being read.")
        backwards.extend(reversed(page.messages))
        if not page.more:
            break
    return Page(backwards[::-1], backwards[0].cursor or START if backwards else START)
