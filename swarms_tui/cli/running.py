"""Seeing one run through, from its start to the command's exit code."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import closing, suppress

from swarms_room import (
    CommsChannel,
    Crew,
    Event,
    News,
    Notice,
    Plan,
    Returned,
    Room,
    RunEnded,
    RunNews,
    Sent,
    Store,
    TurnFailed,
    event_to_dict,
)

from ..machine_live import MachineLive
from .exits import Exit, Failure, note
from .lines import json_line, write
from .run_output import LiveTurns, print_finished

_SECONDS_FOR_UNSENT = 30


def run_in_room(store: Store, room: str, me: str, crew: Crew, plan: Plan, as_json: bool) -> None:
    show = _print_json if as_json else LiveTurns().show if sys.stdout.isatty() else print_finished

    async def join_and_run() -> RunEnded:
        with closing(MachineLive()) as machine:
            spare = machine.channel(store.room_uri(room))
            return await _Runner(store, room, me, crew, show, spare).see_through(plan)

    ended = asyncio.run(join_and_run())
    if ended.outcome != "done":
        raise Failure(ended.reason, Exit.FAILED if ended.outcome == "failed" else Exit.STOPPED)


def _print_json(event: Event) -> None:
    write(json_line(event_to_dict(event)))


class _Runner:
    def __init__(
        self, store: Store, room: str, me: str, crew: Crew, show: Callable[[Event], None], spare: CommsChannel
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._room = Room(store, room, me, self._on_news, crew=crew, client="run", spare_live=spare)
        self._show = show
        self._trouble: Exception | None = None
        self._outbox_moved = asyncio.Event()
        self._failed: dict[str, None] = {}

    async def see_through(self, plan: Plan) -> RunEnded:
        """Ctrl+C cancels this, and leaving the room then stores what the agents had written."""
        before = signal.signal(signal.SIGTERM, lambda *_: self._stop_soon())
        try:
            async with self._room:
                self._room.show_presence()
                ended = await self._room.start(plan).wait()
                signal.signal(signal.SIGTERM, before)
                await self._wait_for_unsent()
        finally:
            signal.signal(signal.SIGTERM, before)
        if self._trouble:
            raise self._trouble
        if unsent := len(self._room.pending):
            raise Failure(
                f"{self._room.uri} is out of reach. {unsent} of the posts are not stored.", Exit.UNAVAILABLE
            )
        if self._failed and ended.outcome == "done":
            raise Failure(f"The run ended, but without an answer from {', '.join(self._failed)}.")
        return ended

    async def _wait_for_unsent(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_UNSENT):
                while self._room.pending:
                    self._outbox_moved.clear()
                    await self._outbox_moved.wait()

    def _on_news(self, news: News) -> None:
        if isinstance(news, RunNews):
            if isinstance(news.event, TurnFailed):
                self._failed[news.event.agent_name] = None
            try:
                self._show(news.event)
            except OSError as error:
                # Nobody reads the output any more, so spend no more.
                self._trouble = error
                self._stop_soon()
        elif isinstance(news, Notice):
            note(news.text)
        elif isinstance(news, Sent | Returned):
            self._outbox_moved.set()
            if isinstance(news, Returned) and self._room.pending:
                self._trouble = self._trouble or Failure(news.reason, Exit.REFUSED)

    def _stop_soon(self) -> None:
        for run_id in self._room.runs:
            self._loop.call_soon_threadsafe(self._room.stop, run_id)
