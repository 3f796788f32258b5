"""MixtureOfAgents: layers of answers, each drawing on the layer before, and one that merges them."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from ...messages import Message, check_name
from ...output import OutputType
from ...profile import Profile
from ...run import Run
from ...turns.history import History
from ...turns.prompt import Brief
from ..definition import LOOPS, Option, Plan, exactly, one_round, pattern
from .base import Structure
from .roles import Role
from .steps import side_by_side

_AGGREGATOR = Role("Aggregator Agent", "You weigh several answers to one task and merge the best of them.")
_IMPROVE = "Answer the task afresh. Take what is right in the answers above, and mend what is wrong."
_MERGE = "Write the one final answer to the task. Draw on the answers above, and settle where they differ."


def _speaker(agent: Profile, layer: int, layers: int) -> str:
    return f"{agent.agent_name} (layer {layer}/{layers})" if layers > 1 else agent.agent_name


def _check(plan: Plan) -> None:
    _AGGREGATOR.check(plan.agents, plan.extras.get("aggregator_agent"))
    for agent in plan.agents:
        check_name(_speaker(agent, plan.options["layers"], plan.options["layers"]), "name with its layer")


def _calls(plan: Plan) -> tuple[int, int]:
    aggregator = plan.extras.get("aggregator_agent")
    each_loop = one_round(plan.agents) * plan.options["layers"] + (aggregator.max_loops if aggregator else 1)
    return exactly(each_loop * plan.options["max_loops"])


@pattern(
    "MixtureOfAgents",
    reads="Workers get the task and the layer before. The aggregator reads the room.",
    diagram="A ─╮ ╭─ A ─╮\nB ─┼─┼─ B ─┼─▶ Aggregator\nC ─╯ ╰─ C ─╯",
    roles=("worker",),
    options=(
        Option("layers", "Layers", 3, least=1, most=100),
        LOOPS,
        _AGGREGATOR.model_option("aggregator_model_name"),
    ),
    calls=_calls,
    check=_check,
)
async def mixture_of_agents(
    run: Run,
    agents: list[Profile],
    task: str,
    layers: int,
    max_loops: int,
    aggregator_model_name: str,
    aggregator_agent: Profile | None = None,
    aggregator_system_prompt: str | None = None,
) -> None:
    """The best single answer: all draft, improve on one another's drafts, and one merges them."""
    aggregator = await _AGGREGATOR.cast(
        run, agents, aggregator_model_name, prompt=aggregator_system_prompt, given=aggregator_agent
    )
    asked = await run.say_task(task)
    drafts: list[Message] = []
    for _ in range(max_loops):
        for layer in range(1, layers + 1):
            brief = Brief(History(drafts), asked, instruction=_IMPROVE if drafts else None)
            turns = (run.ask(agent, reads=brief, speaker=_speaker(agent, layer, layers)) for agent in agents)
            answers = await side_by_side(run, turns)
            if not drafts:
                answers.raise_if_silent()
            drafts = answers.posts or drafts
        drafts = [await run.say(await run.ask(aggregator, _MERGE))]


@dataclass(eq=False)
class MixtureOfAgents(Structure):
    """Its agents answer in `layers`, and an aggregator writes the final answer."""

    pattern = mixture_of_agents

    aggregator_agent: Profile | None = None
    _: KW_ONLY
    layers: int = 3
    aggregator_model_name: str | None = None
    aggregator_system_prompt: str | None = None
    output_type: OutputType = "final"

    def _extras(self) -> dict[str, Any]:
        return {
            "aggregator_agent": self.aggregator_agent,
            "aggregator_system_prompt": self.aggregator_system_prompt,
        }
