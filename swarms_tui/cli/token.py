import re
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from swarms_room import InputError, printable_line

from .exits import note
from .lines import clock, json_line, write
from .options import ADDRESS, config_option, json_option
from .serving import DEFAULT_PORT, check_public_url, join_command, open_served

if TYPE_CHECKING:
    from swarms_room.server import Token

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}

store_option = click.option(
    "--store", "store_uri", type=ADDRESS, metavar="URI", help="The store that `serve` was given, if any."
)


@click.group()
def token() -> None:
    """Add, list and revoke a server's personal tokens. A running server sees each change at once.

    \b
    Examples:
      swarms-tui token add Bo
      swarms-tui token add Guest --read-only --room support --expires 7d
      swarms-tui token list --store team.db
      swarms-tui token revoke Bo
    """


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It can read and show as present, but not post.")
@click.option("--room", "rooms", metavar="NAME", multiple=True, help="Only this room. May be repeated.")
@click.option("--expires", metavar="AGE", help="Its lifetime, such as 90m, 12h, 7d or 4w.")
@click.option("--url", metavar="URL", help="The server's address. Default: where it last ran.")
@store_option
@config_option
@json_option
def add(
    name: str,
    read_only: bool,
    rooms: tuple[str, ...],
    expires: str | None,
    url: str | None,
    store_uri: str | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Make a token for the person NAME, and print the command with which they join.

    \b
    Examples:
      swarms-tui token add Bo
      swarms-tui token add ci --room builds --json | jq -r .token
    """
    check_public_url(url)
    until = None if expires is None else time.time() + _lifetime(expires)
    with open_served(store_uri, config_path, create=True) as (store, tokens):
        secret, made = tokens.add(name, read_only=read_only, rooms=rooms or None, expires=until)
        address = url or tokens.address() or f"http://127.0.0.1:{DEFAULT_PORT}"
    command = join_command(secret, address) + _room_option(rooms)
    if as_json:
        write(json_line(_facts(made) | {"token": secret, "url": address, "join": command}))
    else:
        note(f"Made a token for {name} in {store.uri}. Send them this command, which is shown once:")
        write(printable_line(command) + "\n")


@token.command("list")
@store_option
@config_option
@json_option
def list_tokens(store_uri: str | None, config_path: Path | None, as_json: bool) -> None:
    """List the tokens: id, person, access, rooms and expiry. The secrets are not stored.

    \b
    Examples:
      swarms-tui token list
    """
    with open_served(store_uri, config_path, create=False) as (store, tokens):
        if store_uri:
            store.rooms()  # Reports a mistyped path, which would otherwise look like a store with no tokens.
        found = tokens.all()
    if not found:
        note(f"{store.uri} has no tokens.")
    for each in found:
        write(json_line(_facts(each)) if as_json else "\t".join(map(printable_line, _columns(each))) + "\n")


@token.command()
@click.argument("name_or_id")
@store_option
@config_option
def revoke(name_or_id: str, store_uri: str | None, config_path: Path | None) -> None:
    """Revoke one token by its id, or all of a person's, and end their open streams.

    \b
    Examples:
      swarms-tui token revoke Bo
      swarms-tui token revoke 5f0c2a9e
    """
    with open_served(store_uri, config_path, create=False) as (_, tokens):
        for each in tokens.revoke(name_or_id):
            write(f"Revoked {printable_line(each.name)}'s token {each.id}.\n")


def _lifetime(text: str) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,4})([smhdw])", text.strip().lower())
    if not match:
        raise InputError(f"--expires takes a number and a unit, such as 90m, 12h, 7d or 4w, not {text!r}.")
    return int(match[1]) * _SECONDS[match[2]]


def _room_option(rooms: tuple[str, ...]) -> str:
    return f" --room {shlex.quote(rooms[0])}" if rooms else ""


def _facts(made: Token) -> dict[str, object]:
    return {key: getattr(made, key) for key in ("id", "name", "read_only", "rooms", "created", "expires")}


def _columns(made: Token) -> list[str]:
    expiry = f"{'expired' if made.expired else 'expires'} {clock(made.expires)}"
    return [
        made.id,
        made.name,
        "read-only" if made.read_only else "read-write",
        "all rooms" if made.rooms is None else ", ".join(made.rooms),
        expiry if made.expires else "no expiry",
    ]
