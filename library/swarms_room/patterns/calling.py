"""What the library's functions and classes share: from Python arguments to a run and its output."""

from collections.abc import Sequence
from typing import Any

from ..channels.base import CommsChannel
from ..errors import InputError
from ..messages import check_name
from ..output import check_output_type
from ..profile import Profile
from ..run import Run
from ..turns.budget import Caps
from .definition import Plan

AgentList = Sequence[Profile] | Sequence[Profile | Sequence[Profile]]


def flatten(agents: AgentList | None) -> list[Profile]:
    """A list of agents, or of lists of them, as one list."""
    if isinstance(agents, Profile):
        raise InputError("Give the agents as a list.")
    items: Sequence[Any] = agents or ()
    return [agent for item in items for agent in (item if isinstance(item, list | tuple) else [item])]


async def run_plan(
    plan: Plan, output_type: str, channel: CommsChannel | None, user_name: str, caps: Caps | None = None
) -> Any:
    check_output_type(output_type)
    run = Run(channel, user_name=check_name(user_name, "user_name"), caps=caps)
    await plan.execute(run)
    return run.output(output_type)
