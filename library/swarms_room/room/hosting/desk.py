"""One hosted agent's way through the room: it finds its mentions, and keeps its place."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from ...backoff import Backoff
from ...errors import ChannelRefused
from ...messages import Message
from ...profile import Profile
from ..bookmark import Bookmark
from ..room import Room
from ..unread import unread

MOST_WAITING = 1000
"""Mentions of one agent that are in hand at once. Later ones wait in the room."""


class Desk:
    def __init__(
        self,
        room: Room,
        agent: Profile,
        start: Bookmark,
        settle: Callable[[Message, Profile], Coroutine[Any, Any, None]],
    ) -> None:
        """`settle` returns once a mention needs nothing more of this agent."""
        self.agent = agent
        self.changed = asyncio.Event()
        self._room = room
        self._settle = settle
        self._read = start
        self._unsettled: dict[object, Bookmark] = {}
        """For each mention in hand, oldest first, the place just before it."""
        self._vacancies = asyncio.Semaphore(MOST_WAITING)

    @property
    def place(self) -> Bookmark:
        """Each mention before it is settled, so a later host can start here."""
        return next(iter(self._unsettled.values()), self._read)

    async def work(self, tasks: asyncio.TaskGroup) -> None:
        backoff = Backoff()
        while True:
            self.changed.clear()
            try:
                before, messages, more = await unread(self._room, self._read)
            except ChannelRefused:
                raise
            except Exception:  # The room reports its own trouble, and a later edit may well mend it.
                await asyncio.sleep(backoff.next())
                continue
            backoff, self._read = Backoff(), before
            for message in messages:
                if self._is_woken_by(message):
                    await self._vacancies.acquire()
                    self._unsettled[ticket := object()] = self._read
                    tasks.create_task(self._see_to(self._named(message), ticket))
                self._read = self._read.past([message])
            if not more:
                await self.changed.wait()

    def _is_woken_by(self, message: Message) -> bool:
        crew = self._room.crew
        if self.agent not in crew.woken_by(message):
            return False
        # With no kind it has no hop count, so a hosted agent's post could start a chain that never ends.
        agents = {*(agent.agent_name for agent in crew.agents), *self._room.company.agents}
        return (
            message.kind is not None
            or not {message.agent_name, message.agent_name.partition(" (")[0]} & agents
        )

    def _named(self, message: Message) -> Message:
        """After a clear, the same words in a file have the same cursor, and yet are a new mention."""
        if message.id or message.time or not self._read.since:
            return message
        if self._room.link.shares_live:  # Every host must name it alike.
            return message
        return replace(message, id=f"{message.cursor}@{self._read.since}")

    async def _see_to(self, mention: Message, ticket: object) -> None:
        await self._settle(mention, self.agent)
        del self._unsettled[ticket]
        self._vacancies.release()
