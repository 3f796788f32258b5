from dataclasses import replace
from pathlib import Path

import click

import swarms_room
from swarms_room import InputError, room_name
lazy from swarms_room import Option, Pattern, Plan

from .exits import note
from .options import Amount, config_option, json_option, name_option, open_given, room_option, uri_argument
from .patterns import explain, flag
from .post import author, given_text
lazy from ..agents import build_agent, caps, missing_model, only_allowed_tools, pick_agents
lazy from ..config import Config, load_config
lazy from .running import run_in_room

_PATTERN_OPTIONS = "swarms_tui.pattern_options"
_PREFIX = "pattern_option_"


def _as_parameter(number: int, option: Option) -> click.Option:
    names = [flag(option), f"{_PREFIX}{number}"]
    if isinstance(option.default, bool):
        return click.Option(names, is_flag=False, flag_value="true", metavar="[false]", help=explain(option))
    return click.Option(names, metavar="VALUE", help=explain(option))


class RunCommand(click.Command):
    """Takes the options of the pattern that its first argument names, and shows them in its help."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and not args[0].startswith("-") and not ctx.resilient_parsing:
            options = swarms_room.get_pattern(args[0]).options
            ctx.meta[_PATTERN_OPTIONS] = [_as_parameter(*numbered) for numbered in enumerate(options)]
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*ctx.meta.get(_PATTERN_OPTIONS, ()), *super().get_params(ctx)]


@click.command(cls=RunCommand)
@click.argument("pattern_name", metavar="PATTERN")
@uri_argument
@click.option("--agents", "cast", required=True, metavar="A,B", help="Agents in order, or a saved cast.")
@click.option(
    "--task", "tasks", required=True, multiple=True, metavar="TEXT", help="- reads stdin. May be repeated."
)
@click.option("--scripted", is_flag=True, help="Use scripted replies, and call no model.")
@click.option("--max-calls", type=click.IntRange(min=1), metavar="N", help="Cap on model calls.")
@click.option("--max-tokens", type=click.IntRange(min=1), metavar="N", help="Cap on the whole run's tokens.")
@click.option("--max-cost", type=Amount(min=0, min_open=True), metavar="USD", help="Cap on cost.")
@name_option
@room_option
@json_option
@config_option
def run(
    pattern_name: str,
    uri: str,
    cast: str,
    tasks: tuple[str, ...],
    scripted: bool,
    max_calls: int | None,
    max_tokens: int | None,
    max_cost: float | None,
    name: str | None,
    room: str | None,
    as_json: bool,
    config_path: Path | None,
    **options: str | None,
) -> None:
    """Post a task and run a pattern on it, live for everyone in the room.

    `swarms-tui patterns` lists the patterns, and `swarms-tui run PATTERN --help` adds that one's
    options. Caps that are not given here come from the config.

    \b
    Examples:
      swarms-tui run one_to_one chat.db#ads --agents Writer,Editor --task "A tagline" --max-loops 2
      git diff | swarms-tui run MajorityVoting chat.db --agents review --task - --json
    """
    config = load_config(config_path)
    names = [part.strip() for part in cast.split(",") if part.strip()]
    pattern = swarms_room.get_pattern(pattern_name)
    plan = _plan(config, pattern, names, [given_text(task) for task in tasks], options, scripted)
    limits = caps(config)
    crew = swarms_room.Crew(
        model=swarms_room.ScriptedModel() if scripted else None,
        approve=only_allowed_tools(config, note),
        caps=replace(
            limits,
            calls=max_calls or limits.calls,
            tokens=max_tokens or limits.tokens,
            cost=max_cost or limits.cost,
        ),
    )
    with open_given(uri, config_path) as store:
        room = room_name(store, room)
        # A room waits out any outage, so a store that is down or refuses us must fail here.
        store.channel(room).page(limit=1)
        run_in_room(store, room, author(store, name, config_path), crew, plan, as_json)


def _plan(
    config: Config,
    pattern: Pattern,
    names: list[str],
    tasks: list[str],
    given: dict[str, str | None],
    scripted: bool,
) -> Plan:
    cast = pick_agents(config, names)
    options = {}
    for number, option in enumerate(pattern.options):
        if (value := given.get(f"{_PREFIX}{number}")) is not None:
            options[option.key] = value
        elif option.suggest and cast:
            options[option.key] = option.suggest([agent.agent_name for agent in cast])
    plan = pattern.plan([build_agent(config, agent) for agent in cast], tasks, options)
    for agent in () if scripted else cast:
        if missing := missing_model(config, agent):
            raise InputError(f"{missing} To try it without a model, add --scripted.")
    return plan
