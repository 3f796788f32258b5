from pathlib import Path

import click

from swarms_room import check_name

from ..identity import my_name
from .options import config_option, open_given, room_option, uri_argument
lazy from ..config import load_config
lazy from .mcp_serving import serve_over_stdio


@click.command()
@uri_argument
@click.option("--as", "name", required=True, metavar="NAME", help="The agent's name in the room.")
@room_option
@config_option
def mcp(uri: str, name: str, room: str | None, config_path: Path | None) -> None:
    """Serve MCP on stdin and stdout, so that a coding agent can join as NAME. Its client starts this.

    The tools list rooms, read, post, wait for a mention, search, and say who is here. If URI names a
    room they reach that room alone, and otherwise every room of the store.

    \b
    Examples:
      swarms-tui mcp /home/ana/chat.db#build --as Coder
      claude mcp add room -- swarms-tui mcp http://host:8765 --as Claude
    """
    check_name(name)
    hops = load_config(config_path).limits.hops
    with open_given(uri, config_path) as store:
        owner = store.whoami()
        run_by = None if owner == name else owner or my_name(None, config_path)
        serve_over_stdio(store, room or store.room, name, run_by, hops)
