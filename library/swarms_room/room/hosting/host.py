"""`Host`: keeps a crew in a room, answering each mention once."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

from ...channels.base import CommsChannel
from ...channels.store import Store
from ...errors import ChannelError, InputError
from ...live.base import Live, Signal
from ...turns.budget import HOURLY_CAPS, Caps
from ..bookmark import Bookmark
from ..crew import Crew
from ..news import Arrived, LinkChanged, News, RunNews
from ..notes import KEPT_SECONDS
from ..room import Room
from ..unread import end_of
from .allowance import HOUR, Allowance
from .answering import Answering
from .desk import Desk

_SAVE_SECONDS = 1.0
_CLOSING_SECONDS = 2.0


class Host:
    """Made inside a running event loop: `async with Host(...) as host: await host.serve()`."""

    def __init__(
        self,
        store: Store,
        name: str,
        me: str,
        on_news: Callable[[News], None],
        crew: Crew,
        *,
        hourly: Caps = HOURLY_CAPS,
        answer_seconds: float = 600.0,
        grace_seconds: float = 4.0,
        spare_live: CommsChannel | None = None,
    ) -> None:
        """
        Args:
            answer_seconds: An answer that takes longer is stopped.
            grace_seconds: How long answers under way may go on after `stop`.
            spare_live: Holds leases and the host's place, if the room's own medium cannot.
        """
        if not crew.agents:
            raise InputError("A host needs at least one agent.")
        self.room = Room(store, name, me, self._on_news, crew=crew, client="host", spare_live=spare_live)
        self._tell = on_news
        self._grace_seconds = grace_seconds
        self._allowance = Allowance(hourly)
        self._answering = Answering(self.room, self._allowance, on_news, answer_seconds)
        self._desks: list[Desk] = []
        self._saved: dict[str, str] = {}
        self._stopping = asyncio.Event()
        first = min(agent.agent_name for agent in crew.agents)
        self._spending_key = f"spent:{me}:{first}"

    async def __aenter__(self) -> Self:
        """Take up where the last host left off. From here on, no mention is missed."""
        try:
            await self._open_desks()
            await self._save()
        except BaseException:
            await self.room.close()
            raise
        for desk in self._desks:
            self.room.show_presence(agent_name=desk.agent.agent_name)
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(ChannelError, TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await self._save()
        await self.room.close()

    def stop(self) -> None:
        """Have `serve` return. A mention that has no answer by then is left to the next host."""
        self._stopping.set()

    async def serve(self) -> None:
        """Answer until `stop`. It outlasts an outage, and raises if the store refuses us."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for desk in self._desks:
                    tasks.create_task(desk.work(tasks))
                tasks.create_task(self._keep_saved())
                await self._stopping.wait()
                await self._answering.wind_down(self._grace_seconds)
                tasks.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _open_desks(self) -> None:
        room = self.room
        await room.check_agent_names([agent.agent_name for agent in room.crew.agents])
        now = await end_of(room)
        signals = {s.key: s for s in await room.link.live(lambda live: live.read()) if s.kind == "host"}
        if spending := signals.get(self._spending_key):
            self._allowance.restore(spending.text)
        for agent in room.crew.agents:
            # Anyone's host of this agent will do: no host's place is past a mention that is still open.
            texts = (signal.text for signal in signals.values() if signal.agent_name == agent.agent_name)
            places = filter(None, map(Bookmark.from_json, texts))
            start = max(places, key=lambda place: place.read_at, default=now)
            self._desks.append(Desk(room, agent, start, self._answering.settle))

    async def _keep_saved(self) -> None:
        while True:
            for _ in range(int(HOUR / _SAVE_SECONDS)):
                await asyncio.sleep(_SAVE_SECONDS)
                with suppress(ChannelError):
                    await self._save()
            self._saved.clear()  # So that the place does not expire in a silent room.

    async def _save(self) -> None:
        me = self.room.me
        signals = [Signal(self._spending_key, "host", me, text=self._allowance.to_json())]
        for desk in self._desks:
            name = desk.agent.agent_name
            signals.append(Signal(f"place:{me}:{name}", "host", me, name, text=desk.place.to_json()))
        for signal in signals:
            if self._saved.get(signal.key) != signal.text:
                await self.room.link.live(partial(_keep, signal))
                self._saved[signal.key] = signal.text

    def _on_news(self, news: News) -> None:
        if isinstance(news, Arrived | LinkChanged):  # A desk's own read tells a refusal from an outage.
            for desk in self._desks:
                desk.changed.set()
        elif isinstance(news, RunNews):
            self._answering.on_event(news.run_id, news.event)
        self._tell(news)


def _keep(signal: Signal, live: Live) -> None:
    live.put(signal, KEPT_SECONDS)
