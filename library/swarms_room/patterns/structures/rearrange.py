"""AgentRearrange: a pipeline whose steps are written as a flow."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from ...errors import unknown_name
from ...output import OutputType
from ...profile import Profile
from ...run import Run
from ..definition import LOOPS, Option, Plan, exactly, one_round, pattern
from .base import ANY_TASK, Structure
from .flow import chain, parse_flow, with_names
from .steps import side_by_side

Steps = Sequence[Sequence[Profile]]

TEAM_AWARENESS = Option(
    "team_awareness", "Team awareness", False, hint="Tell each agent who is before and after."
)


async def follow(run: Run, steps: Steps, task: str, max_loops: int, team_awareness: bool) -> None:
    """Take the steps in order. The agents of one step do not read one another."""
    await run.say_task(task)
    for _ in range(max_loops):
        for place, step in enumerate(steps):
            note = _place_in(steps, place) if team_awareness else None
            (await side_by_side(run, (run.ask(agent, note) for agent in step))).raise_if_silent()


def _place_in(steps: Steps, place: int) -> str:
    note = f"You are step {place + 1} of {len(steps)}."
    if place:
        note += f" Before you came {_names(steps[place - 1])}."
    if place + 1 < len(steps):
        note += f" Your answer goes on to {_names(steps[place + 1])}."
    return note


def _names(step: Sequence[Profile]) -> str:
    return ", ".join(agent.agent_name for agent in step)


def _steps(agents: Sequence[Profile], flow: str) -> Steps:
    by_name = {agent.agent_name: agent for agent in agents}
    return [[by_name[name] for name in step] for step in with_names(parse_flow(flow), list(by_name))]


def _calls(plan: Plan) -> tuple[int, int]:
    return exactly(sum(map(one_round, _steps(plan.agents, plan.options["flow"]))) * plan.options["max_loops"])


@pattern(
    "AgentRearrange",
    reads="All read the room. Agents of one step do not see one another's answers.",
    diagram="   ╭─▶ B ─╮\nA ─┤      ├─▶ D\n   ╰─▶ C ─╯",
    options=(
        Option(
            "flow", "Flow", "", hint="Steps in order; a comma runs agents at once: A -> B, C", suggest=chain
        ),
        LOOPS,
        TEAM_AWARENESS,
    ),
    calls=_calls,
    stages=lambda plan: with_names(parse_flow(plan.options["flow"]), [a.agent_name for a in plan.agents]),
    check=lambda plan: _steps(plan.agents, plan.options["flow"]),
)
async def agent_rearrange(
    run: Run, agents: list[Profile], task: str, flow: str, max_loops: int, team_awareness: bool
) -> None:
    """A pipeline that you write as a flow, with steps in turn and agents side by side."""
    await follow(run, _steps(agents, flow), task, max_loops, team_awareness)


@dataclass(eq=False)
class AgentRearrange(Structure):
    """Runs its agents as `flow` says, such as `A -> B, C -> D`."""

    pattern = agent_rearrange

    flow: str | None = None
    _: KW_ONLY
    output_type: OutputType = "all"
    team_awareness: bool = False

    def set_custom_flow(self, flow: str) -> None:
        parse_flow(flow)
        self.flow = flow

    def add_agent(self, agent: Profile) -> None:
        self.add_agents([agent])

    def add_agents(self, agents: Iterable[Profile]) -> None:
        self.agents = [*self.agents, *agents]
        self._take_channel()

    def remove_agent(self, agent_name: str) -> None:
        names = [agent.agent_name for agent in self.agents]
        if agent_name not in names:
            raise unknown_name("agent", agent_name, names)
        self.agents = [agent for agent in self.agents if agent.agent_name != agent_name]

    def validate_flow(self) -> bool:
        """True, or an `InputError` that says what is wrong."""
        self._plan(ANY_TASK)
        return True

    def explain(self, return_str: bool = False) -> str | None:
        """Print the steps, or return them as text."""
        lines = [
            f"Step {number}: {_names(step)}{' (side by side)' * (len(step) > 1)}"
            for number, step in enumerate(_steps(self.agents, self.flow or ""), 1)
        ]
        if return_str:
            return "\n".join(lines)
        print(*lines, sep="\n")
        return None

    def _check_ahead(self) -> None:
        # The names wait for the run, because agents may still be added.
        parse_flow(str(self.flow or ""))
