"""Seeing one mention through: its lease, the caps, the answer, and a word where there is none."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from ...errors import ChannelError, ChannelRefused
from ...events import Event, Spent
from ...messages import Message, Spend, new_id
from ...profile import Profile
from ..claims import Claim, claimed
from ..news import Notice
from ..room import Room
from .allowance import AGENTS_SHARE, Allowance

SPEAKER = "swarms-tui"
"""The name on a host's own remarks, which are no agent's words."""

ANSWERS_AT_ONCE = 4
"""For each agent."""

_ASK_AGAIN_SECONDS = 1.0
_POSTERS_HEAD_START = 0.3


class Answering:
    def __init__(
        self, room: Room, allowance: Allowance, tell: Callable[[Notice], None], seconds: float
    ) -> None:
        self.closing = False
        self._room = room
        self._allowance = allowance
        self._tell = tell
        self._seconds = seconds
        self._turns: dict[Profile, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(ANSWERS_AT_ONCE)
        )
        self._spent: dict[str, Spend] = {}
        self._told_of_cap: set[str] = set()
        self._under_way: set[asyncio.Future[None]] = set()

    def on_event(self, run_id: str, event: Event) -> None:
        if isinstance(event, Spent) and (before := self._spent.get(run_id)):
            total = self._spent[run_id] = event.total
            self._allowance.promised_calls -= not before.calls
            self._allowance.record(
                total.calls - before.calls, total.tokens - before.tokens, total.cost - before.cost
            )

    async def settle(self, mention: Message, agent: Profile) -> None:
        """Return once the mention has its answer, from any process, or will get none."""
        poster = mention.run_by or mention.agent_name
        if any((here.person, here.text) == (poster, "app") for here in self._room.company.here):
            # Their own agent of that name, if they have one, is the one that they mean.
            await asyncio.sleep(_POSTERS_HEAD_START)
        while True:
            try:
                async with self._turns[agent]:
                    pause = _ASK_AGAIN_SECONDS if self.closing else await self._attempt(mention, agent)
            except ChannelRefused:
                raise
            except ChannelError, OSError:
                pause = _ASK_AGAIN_SECONDS
            if pause is None:
                return
            await asyncio.sleep(pause)

    async def wind_down(self, seconds: float) -> None:
        """Start no answer, and give those under way some time before stopping them."""
        self.closing = True
        if self._under_way:
            await asyncio.wait(self._under_way, timeout=seconds)
        for run_id in list(self._room.runs):
            self._room.stop(run_id, by="the host")
        if self._under_way:
            await asyncio.wait(self._under_way, timeout=seconds)

    async def _attempt(self, mention: Message, agent: Profile) -> float | None:
        """How long to wait before the next attempt, if one is needed."""
        over = asyncio.get_running_loop().create_future()
        self._under_way.add(over)
        try:
            async with claimed(self._room.link, mention, agent.agent_name) as claim:
                if claim.state != "ours":
                    return _ASK_AGAIN_SECONDS if claim.state == "busy" else None
                claim.settled = False
                if cap := self._allowance.reached(AGENTS_SHARE if mention.kind == "agent" else 1.0):
                    return await self._decline(mention, agent, cap)
                if not self.closing:
                    await self._answer(mention, agent, claim)
                return None if claim.settled else _ASK_AGAIN_SECONDS
        finally:
            self._under_way.remove(over)
            over.set_result(None)

    async def _answer(self, mention: Message, agent: Profile, claim: Claim) -> None:
        room, allowance, name = self._room, self._allowance, agent.agent_name
        if not allowance.reached(AGENTS_SHARE):
            self._told_of_cap.clear()
        ours = room.answer_claimed(mention, agent, claim, allowance.narrowed(room.crew.caps))
        self._spent[ours.run.id] = Spend()
        allowance.promised_calls += 1
        try:
            async with asyncio.timeout(self._seconds):
                await ours.wait()
        except TimeoutError:
            room.stop(ours.run.id, by=f"the host after {self._seconds:g} s")
            await ours.wait()
        finally:
            allowance.promised_calls -= not self._spent.pop(ours.run.id).calls
        await room.flush()
        ended = await ours.wait()
        claim.settled = bool(ours.run.rows) or not self.closing
        if ended.outcome != "done":
            self._tell(Notice(f"{name}'s answer to {mention.agent_name}: {ended.reason}", "warning"))
        if claim.settled and (ended.outcome == "failed" or not ours.run.rows):
            # A failure's reason may describe this machine, so it stays in the log.
            why = "The host's log says why." if ended.outcome == "failed" else ended.reason
            await self._remark(f"{name} gave no answer. {why}", mention)

    async def _decline(self, mention: Message, agent: Profile, cap: str) -> float | None:
        """A person's mention waits for the hour to move on. An agent's is dropped, which ends its chain."""
        if mention.kind == "agent":
            pause, told = None, "agents"
            text = (
                f"The host has used most of its hourly cap of {cap}, so for now only people wake its agents."
            )
        else:
            pause, told = max(self._allowance.seconds_until_free(), 1.0), f"person {mention.agent_name}"
            text = (
                f"The host has reached its hourly cap of {cap}. "
                f"{agent.agent_name} will answer in about {math.ceil(pause / 60)} min."
            )
            if self._allowance.promised_calls:  # One of those may yet fail, and so cost nothing.
                return _ASK_AGAIN_SECONDS
        if told not in self._told_of_cap:
            self._told_of_cap.add(told)
            self._tell(Notice(text, "warning"))
            await self._remark(text, mention)
        return pause

    async def _remark(self, text: str, mention: Message) -> None:
        """A post, since a script or a mail correspondent sees nothing else."""
        room = self._room
        remark = Message(
            SPEAKER, text, new_id(), kind="agent", run_by=room.me, reply_to=mention.key, quiet=True
        )
        with suppress(ChannelError):
            await room.append(remark)
