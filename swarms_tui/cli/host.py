from pathlib import Path

import click

import swarms_room
from swarms_room import InputError, room_name

from .exits import note
from .options import Amount, config_option, json_option, name_option, open_given, room_option, uri_argument
from .post import author
lazy from ..agents import build_agent, caps, missing_model, only_allowed_tools, pick_agents
lazy from ..config import load_config
lazy from .hosting import host_room


@click.command()
@uri_argument
@click.option("--agents", "cast", required=True, metavar="A,B", help="Agents, or a saved cast.")
@click.option("--scripted", is_flag=True, help="Use scripted replies, and call no model.")
@click.option("--hourly-calls", type=click.IntRange(min=1), metavar="N", help="Cap on model calls.")
@click.option("--hourly-tokens", type=click.IntRange(min=1), metavar="N", help="Cap on tokens.")
@click.option("--hourly-cost", type=Amount(min=0, min_open=True), metavar="USD", help="Cap on cost.")
@name_option
@room_option
@json_option
@config_option
def host(
    uri: str,
    cast: str,
    scripted: bool,
    hourly_calls: int | None,
    hourly_tokens: int | None,
    hourly_cost: float | None,
    name: str | None,
    room: str | None,
    as_json: bool,
    config_path: Path | None,
) -> None:
    """Keep agents in a room, answering whoever mentions them, until Ctrl+C or SIGTERM.

    Each mention is answered once, however many hosts and apps are there. After a restart it answers
    those that it missed. Answers go to stdout and the log to stderr. Caps that are not given here
    come from the config.

    \b
    Examples:
      swarms-tui host chat.db#support --agents Writer,Editor
      swarms-tui host http://host:8765/channels/review --agents Critic --hourly-cost 2
    """
    config = load_config(config_path)
    picked = pick_agents(config, [part.strip() for part in cast.split(",") if part.strip()])
    agents = {agent.agent_name: agent for agent in picked}.values()
    for agent in () if scripted else agents:
        if missing := missing_model(config, agent):
            raise InputError(f"{missing} To try it without a model, add --scripted.")
    limits = config.limits
    crew = swarms_room.Crew(
        [build_agent(config, agent) for agent in agents],
        swarms_room.ScriptedModel() if scripted else swarms_room.HelperModel(),
        caps(config),
        limits.hops,
        only_allowed_tools(config, note),
    )
    hourly = swarms_room.Caps(
        hourly_calls or limits.hourly_calls,
        hourly_tokens or limits.hourly_tokens,
        hourly_cost or limits.hourly_cost,
    )
    with open_given(uri, config_path) as store:
        host_room(store, room_name(store, room), author(store, name, config_path), crew, hourly, as_json)
