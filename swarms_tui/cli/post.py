import sys
from pathlib import Path

import click

from swarms_room import (
    MAX_CONTENT_CHARS,
    InputError,
    LimitError,
    Message,
    Store,
    new_id,
    printable_line,
    room_name,
)

from ..identity import my_name
from .lines import json_line, write
from .options import config_option, json_option, name_option, open_given, room_option, uri_argument

_MAX_INPUT_BYTES = 4 * MAX_CONTENT_CHARS + 8


@click.command()
@uri_argument
@click.argument("text")
@name_option
@room_option
@json_option
@config_option
def post(
    uri: str, text: str, name: str | None, room: str | None, as_json: bool, config_path: Path | None
) -> None:
    """Post TEXT, or with - what comes on stdin. A missing store is made.

    It ends once the message is stored. On mail it prints the thread's address.

    \b
    Examples:
      swarms-tui post chat.db#support "The build is green." --as CI
      git diff | swarms-tui post http://host:8765/channels/review -
      swarms-tui post chat.db -- "- text that starts with a dash"
    """
    content = given_text(text)
    if not content.strip():
        raise InputError("The message is empty.")
    with open_given(uri, config_path) as store:
        room = room_name(store, room)
        message = Message(author(store, name, config_path), content, new_id(), kind="person")
        stored = store.channel(room).append(message)
    if as_json:
        write(json_line(stored.to_dict() | {"uri": store.room_uri(room)}))
    elif store.room_fields:
        write(printable_line(store.room_uri(room)) + "\n")


def author(store: Store, given: str | None, config_path: Path | None) -> str:
    """The name to post under. A personal token decides it."""
    owner = store.whoami()
    if owner and given and given != owner:
        raise InputError(f"This token posts as {owner!r}, not as {given!r}. Leave out --as.")
    return owner or my_name(given, config_path)


def given_text(argument: str) -> str:
    """The argument, or for `-` all of stdin less its last line break."""
    if argument != "-":
        return argument
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise LimitError(f"A message can have {MAX_CONTENT_CHARS:,} characters; stdin has more.")
    try:
        return data.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError as error:
        raise InputError(f"stdin is not UTF-8 text, at byte {error.start + 1:,}.") from None
