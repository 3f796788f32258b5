"""The agents that a member brings to a room, and how they answer mentions."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..errors import ModelError
from ..messages import Message
from ..models.base import Model
from ..profile import Profile
from ..turns.budget import DEFAULT_CAPS, DEFAULT_HOPS, Caps
from .link import Link
lazy from ..mentioning import mentions
lazy from ..run import Run
lazy from .claims import Claim, claimed

if TYPE_CHECKING:  # `dataclass` would load a lazy name.
    from ..turns.acting import Approve


@dataclass
class Crew:
    agents: Sequence[Profile] = ()
    """Those who answer mentions."""
    model: Model | None = None
    caps: Caps = DEFAULT_CAPS
    hops: int = DEFAULT_HOPS
    """How many times over agents may wake one another before a person has to speak."""
    approve: Approve | None = None
    """Asked before each tool call. Without it, every call is made."""

    def woken_by(self, message: Message) -> list[Profile]:
        if message.quiet or hops_after(message) > self.hops:
            return []
        agents = {agent.agent_name: agent for agent in self.agents if agent.agent_name != message.agent_name}
        return [agents[name] for name in mentions(message.content, agents)]

    def briefing(self, agent: Profile) -> str:
        """What an agent has to know of the room to answer a mention."""
        text = f"You are {agent.agent_name}, in a chat room. Write only your next message, with no label."
        if others := [f"@{other.agent_name}" for other in self.agents if other is not agent]:
            text += f" Only if you need another agent to answer, address it: {', '.join(others)}."
        return text

    async def take_turn(self, run: Run, agent: Profile, mention: Message, claim: Claim) -> Message:
        hops = hops_after(mention)
        # The last answer that the limit allows is marked quiet, so it wakes nobody in any process.
        run.stamp = replace(
            run.stamp, id=claim.answer_id, reply_to=mention.key, hops=hops, quiet=hops >= self.hops
        )
        return await run.say(await run.ask(agent))


def hops_after(mention: Message) -> int:
    """The hops of an answer to it."""
    return (mention.hops or 0) + 1 if mention.kind == "agent" else 0


async def answer_mentions(
    crew: Crew, run: Run, link: Link, first: Message, on_answer: Callable[[Message], None]
) -> None:
    """Each agent that `first` mentions answers in turn, and then those whom the answers mention."""
    waiting = deque((first, agent) for agent in crew.woken_by(first))
    failure = None
    while waiting:
        mention, agent = waiting.popleft()
        async with claimed(link, mention, agent.agent_name) as claim:
            if claim.state != "ours":
                continue
            try:
                answer = await crew.take_turn(run, agent, mention, claim)
            except ModelError as error:
                failure = error
                continue
        on_answer(answer)
        waiting += ((answer, woken) for woken in crew.woken_by(answer))
    if failure and not run.rows:
        raise failure
