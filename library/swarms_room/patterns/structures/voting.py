"""MajorityVoting: blind ballots, a count made in code, and an agent that words the result."""

from dataclasses import dataclass
from typing import Any

from ...messages import Message
from ...profile import Profile
from ...run import Run
from ..definition import LOOPS, exactly, one_round, pattern
from .base import Structure
from .roles import Role
from .steps import room_without, side_by_side
from .tally import tally

_CONSENSUS = Role("Consensus-Agent", "You report the outcome of a vote fairly, and cast no vote yourself.")
_VOTE = (
    "Give your own answer to the task. If it is more than a few words, end with a line that starts with "
    '"Vote:" and has your choice alone, in as few words as you can.'
)
_CONCLUDE = (
    "The ballots above were counted by their wording. {count}\n\n"
    "State the outcome and the main reasons given. Ballots that mean the same belong together. "
    "If it is a tie, say so."
)


@pattern(
    "MajorityVoting",
    reads="All read the room, but no voter sees another's ballot.",
    diagram="A ─╮\nB ─┼─▶ count ─▶ Consensus\nC ─╯",
    roles=("voter",),
    options=(LOOPS, _CONSENSUS.model_option("consensus_agent_model_name")),
    calls=lambda plan: exactly((one_round(plan.agents) + 1) * plan.options["max_loops"]),
    check=lambda plan: _CONSENSUS.check(plan.agents, name=plan.extras.get("consensus_agent_name")),
)
async def majority_voting(
    run: Run,
    agents: list[Profile],
    task: str,
    max_loops: int,
    consensus_agent_model_name: str,
    consensus_agent_name: str | None = None,
    consensus_agent_prompt: str | None = None,
) -> None:
    """Settle a question that has a short answer, by blind ballots and a count."""
    consensus = await _CONSENSUS.cast(
        run, agents, consensus_agent_model_name, name=consensus_agent_name, prompt=consensus_agent_prompt
    )
    await run.say_task(task)
    ballots: list[Message] = []
    for _ in range(max_loops):
        blind = room_without(run, ballots, _VOTE)
        votes = await side_by_side(run, (run.ask(agent, reads=blind) for agent in agents))
        votes.raise_if_silent()
        ballots += votes.posts
        texts = {reply.speaker: reply.text for reply in votes.replies}
        counted = tally({agent.agent_name: texts.get(agent.agent_name) for agent in agents})
        run.emit(counted)
        await run.say(await run.ask(consensus, _CONCLUDE.format(count=counted.summary)))


@dataclass(eq=False, kw_only=True)
class MajorityVoting(Structure):
    """Its agents vote, and a consensus agent, which is told the count, writes the last row."""

    pattern = majority_voting

    user_name: str = "user"
    consensus_agent_name: str = _CONSENSUS.name
    consensus_agent_model_name: str | None = None
    consensus_agent_prompt: str | None = None

    def _extras(self) -> dict[str, Any]:
        return {
            "consensus_agent_name": self.consensus_agent_name,
            "consensus_agent_prompt": self.consensus_agent_prompt,
        }
