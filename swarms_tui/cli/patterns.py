import textwrap
from typing import TYPE_CHECKING, Any

import click

import swarms_room
from swarms_room import printable

from .lines import json_line, styled, write
from .options import json_option

if TYPE_CHECKING:
    from swarms_room import Option, Pattern


@click.command()
@click.argument("name", required=False)
@json_option
def patterns(name: str | None, as_json: bool) -> None:
    """List the patterns that `run` takes, or describe the one named.

    \b
    Examples:
      swarms-tui patterns
      swarms-tui patterns AgentRearrange
    """
    found = [swarms_room.get_pattern(name)] if name else swarms_room.all_patterns()
    width = max(len(pattern.name) for pattern in found)
    for pattern in found:
        if as_json:
            write(json_line(_facts(pattern)))
        else:
            write(f"{styled(pattern.name.ljust(width), bold=True)}  {printable(pattern.summary)}\n")
            if name:
                write(printable(_details(pattern)))


def flag(option: Option) -> str:
    return "--" + option.key.replace("_", "-")


def explain(option: Option) -> str:
    choices = option.choices and f"One of: {', '.join(option.choices)}"
    default = option.default != "" and f"Default: {option.default}"
    return " ".join(f"{part.rstrip('.')}." for part in (option.label, option.hint, choices, default) if part)


def _details(pattern: Pattern) -> str:
    least, most = pattern.least_agents, pattern.most_agents
    facts = {
        "Agents": f"{least if least == most else f'{least} to {most:,}'} ({', '.join(pattern.roles)})",
        "Tasks": "one or more" if pattern.many_tasks else "one",
        "Reading": pattern.reads,
        **{flag(option): explain(option) for option in pattern.options},
    }
    width = max(map(len, facts))
    table = "".join(f"  {key.ljust(width)}  {text}\n" for key, text in facts.items() if text)
    diagram = textwrap.indent(pattern.diagram.strip("\n"), "  ")
    return f"\n{diagram}\n\n{table}" if diagram else f"\n{table}"


def _facts(pattern: Pattern) -> dict[str, Any]:
    keys = ("name", "summary", "reads", "diagram", "roles", "least_agents", "most_agents", "many_tasks")
    options = [
        {"key": option.key, "flag": flag(option), "default": option.default, "help": explain(option)}
        for option in pattern.options
    ]
    return {**{key: getattr(pattern, key) for key in keys}, "options": options}
