"""Topologies in which agents speak in turn, and each reads all that came before."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..bridge import run_sync
from ..channels.base import CommsChannel
from ..output import OutputType, check_output_type
from ..profile import Profile
from ..run import Run
from .calling import AgentList, flatten, run_plan
from .definition import LOOPS, exactly, one_round, pattern


async def _in_turn(run: Run, agents: list[Profile], task: str, max_loops: int = 1) -> None:
    await run.say_task(task)
    for _ in range(max_loops):
        for agent in agents:
            await run.say(await run.ask(agent))


ONE_TO_ONE = pattern(
    "one_to_one",
    summary="Two agents take turns: a writer and an editor, a proposer and a judge.",
    reads="Both read the room.",
    diagram="A ⇄ B",
    roles=("sender", "receiver"),
    least_agents=2,
    most_agents=2,
    options=(LOOPS,),
    calls=lambda plan: exactly(one_round(plan.agents) * plan.options["max_loops"]),
)(_in_turn)

BROADCAST = pattern(
    "broadcast",
    summary="One agent speaks, and each of the others reacts in turn.",
    reads="All read the room, with the replies before theirs.",
    diagram="   ╭─▶ B\nA ─┼─▶ C\n   ╰─▶ D",
    roles=("sender", "receiver"),
    least_agents=2,
    calls=lambda plan: exactly(one_round(plan.agents)),
)(_in_turn)


def one_to_one(
    sender: Profile,
    receiver: Profile,
    task: str,
    max_loops: int = 1,
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
) -> Any:
    """The sender answers the task and the receiver replies, `max_loops` times over."""
    plan = ONE_TO_ONE.plan([sender, receiver], task, {"max_loops": max_loops})
    return run_sync(run_plan(plan, output_type, channel, user_name))


async def broadcast(
    sender: Profile,
    agents: AgentList,
    task: str,
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
) -> Any:
    """The sender answers the task, and then each of `agents` replies in turn."""
    return await run_plan(BROADCAST.plan([sender, *flatten(agents)], task), output_type, channel, user_name)


@dataclass
class OneToOne:
    """A pair for `one_to_one`, to run on many tasks."""

    sender: Profile
    receiver: Profile
    name: str = "OneToOne"
    description: str = ONE_TO_ONE.summary
    output_type: OutputType = "dict"
    _: KW_ONLY
    channel: CommsChannel | None = None
    user_name: str = "User"

    def __post_init__(self) -> None:
        check_output_type(self.output_type)

    def run(self, task: str, max_loops: int = 1) -> Any:
        return run_sync(self.arun(task, max_loops))

    async def arun(self, task: str, max_loops: int = 1) -> Any:
        plan = ONE_TO_ONE.plan([self.sender, self.receiver], task, {"max_loops": max_loops})
        return await run_plan(plan, self.output_type, self.channel, self.user_name)


@dataclass
class Broadcast:
    """A group for `broadcast`, to run on many tasks."""

    sender: Profile
    receivers: AgentList
    name: str = "Broadcast"
    description: str = BROADCAST.summary
    output_type: OutputType = "dict"
    _: KW_ONLY
    channel: CommsChannel | None = None
    user_name: str = "User"

    def __post_init__(self) -> None:
        check_output_type(self.output_type)
        self.receivers = flatten(self.receivers)

    def run(self, task: str) -> Any:
        return run_sync(self.arun(task))

    async def arun(self, task: str) -> Any:
        return await broadcast(
            self.sender,
            self.receivers,
            task,
            self.output_type,
            channel=self.channel,
            user_name=self.user_name,
        )
