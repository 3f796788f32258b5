"""GroupChat: for each turn all agents bid, and the keenest speaks."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from ...errors import ModelError
from ...events import Remark
from ...mentioning import mentions
from ...output import OutputType
from ...profile import Profile
from ...run import Run
from ...turns.labels import LabelStripper
from ...turns.turn import Reply
from ..definition import Option, Plan, pattern
from .base import Structure
from .shapes import Shape, text_field

_BID = (
    "You are {name}, in a group chat with {others}. Score from 0 to 1 how much you have to add now: "
    "near 1 for something new that is needed, 0 if it has been said or the task is done."
)
_DRAFT = " As the message, write what you would say, in a few sentences."
_SPEAK = "It is your turn in the group chat, {name}. Reply in a few sentences."
_CALL = " To hand the next turn to someone, write @ and their name."


class _Score(Shape):
    score: float = Field(ge=0, le=1)


class _Bid(_Score):
    message: str = text_field(1500, optional=True)


@dataclass
class _Chat:
    """One chat's settings, and who has spoken in it."""

    run: Run
    agents: list[Profile]
    threshold: float
    recency_penalty: float
    recency_window: int
    score_only_bids: bool
    agent_calls: bool

    def __post_init__(self) -> None:
        self._by_name = {agent.agent_name: agent for agent in self.agents}
        self._turn = 0
        self._last_spoke: dict[Profile, int] = {}
        self._called: list[str] = []
        self._calls_in_a_row = 0

    async def take_turn(self) -> bool:
        """Post the next message. False if nobody has one."""
        reply = await self._answer_to_call() or await self._best_bid()
        if reply is None:
            return False
        await self.run.say(reply)
        self._turn += 1
        self._last_spoke[reply.agent] = self._turn
        if self.agent_calls:
            waiting = [*self._called, *mentions(reply.text, self._by_name)]
            self._called = [name for name in dict.fromkeys(waiting) if name != reply.speaker]
        return True

    async def _answer_to_call(self) -> Reply | None:
        # Two agents that keep calling on each other must not shut the others out.
        while self._called and self._calls_in_a_row < len(self.agents):
            self._calls_in_a_row += 1
            with suppress(ModelError):
                return await self._speak(self._by_name[self._called.pop(0)])
        self._called, self._calls_in_a_row = [], 0
        return None

    async def _best_bid(self) -> Reply | None:
        bids = self.run.survivors(await self.run.gather(map(self._bid, self.agents)))
        # Of equal bidders the one that has waited longest wins, so that all of them get to speak.
        bids.sort(key=lambda bid: (-bid[0], self._last_spoke.get(bid[1].agent, 0)))
        errors = []
        for score, draft in bids:
            if score > self.threshold and draft.text:
                try:
                    return await self._speak(draft.agent) if self.score_only_bids else draft
                except ModelError as error:
                    errors.append(error)
        if errors and not self._turn:
            raise errors[0]
        return None

    async def _bid(self, agent: Profile) -> tuple[float, Reply]:
        others = [name for name in self._by_name if name != agent.agent_name]
        instruction = _BID.format(name=agent.agent_name, others=", ".join(others))
        if not self.score_only_bids:
            instruction += _DRAFT + _CALL * self.agent_calls
        bid, reply = await self.run.ask_for(_Score if self.score_only_bids else _Bid, agent, instruction)
        if isinstance(bid, _Bid):
            reply = replace(reply, text=LabelStripper(agent.agent_name, others).strip(bid.message))
        spoke_lately = self._last_spoke.get(agent, 0) > max(self._turn - self.recency_window, 0)
        # Rounded, or 0.8 less 0.3 might pass a threshold of 0.5.
        return round(bid.score - self.recency_penalty * spoke_lately, 9), reply

    async def _speak(self, agent: Profile) -> Reply:
        return await self.run.ask(agent, _SPEAK.format(name=agent.agent_name) + _CALL * self.agent_calls)


def _calls(plan: Plan) -> tuple[int, int]:
    turns, bids = plan.options["max_loops"] - 1, len(plan.agents)
    answer = max(agent.max_loops for agent in plan.agents)
    each_turn = bids + answer if plan.options["score_only_bids"] else max(bids, answer)
    return min(turns, 1) * bids, turns * each_turn


@pattern(
    "GroupChat",
    reads="All read the room. Bids and losing drafts are never shown.",
    diagram="A ─╮\nB ─┼─▶ bids ─▶ one speaks ↺\nC ─╯",
    roles=("speaker",),
    least_agents=2,
    options=(
        Option("max_loops", "Most messages", 20, hint="The task counts as one.", least=1, most=10_000),
        Option("threshold", "Threshold", 0.5, hint="A bid must be above this.", least=0, most=1),
        Option("recency_penalty", "Recency penalty", 0.3, hint="Taken off a recent speaker's bid.", least=0),
        Option("recency_window", "Recency window", 1, hint="How many messages count as recent.", least=0),
        Option("score_only_bids", "Score-only bids", False, hint="Only the winner writes, and it streams."),
        Option("agent_calls", "Agents call on each other", True, hint="@Name hands over the next turn."),
    ),
    calls=_calls,
)
async def group_chat(run: Run, agents: list[Profile], task: str, max_loops: int, **rules: Any) -> None:
    """An open discussion: whoever has most to add speaks next, until nobody has."""
    chat = _Chat(run, agents, **rules)
    await run.say_task(task)
    for _ in range(max_loops - 1):
        if not await chat.take_turn():
            run.emit(Remark("Nobody has anything to add."))
            return


@dataclass(eq=False, kw_only=True)
class GroupChat(Structure):
    """Its agents bid for each turn. `max_loops` is the most messages, with the task."""

    pattern = group_chat

    max_loops: int = 20
    threshold: float = 0.5
    recency_penalty: float = 0.3
    recency_window: int = 1
    score_only_bids: bool = False
    agent_calls: bool = True
    output_type: OutputType = "str-all-except-first"
