"""`Room`: one member's place in a room. The app, `run`, `host` and `mcp` all stand on it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self

from ..channels.base import CommsChannel
from ..channels.paging import Page
from ..channels.store import Store
from ..errors import InputError
from ..live.base import Signal
from ..messages import Message, check_message, check_name, new_id
from ..models.base import Model
from ..profile import Profile
from ..turns.budget import Caps
from .beacon import Beacon
from .company import Onlooker, RunBroadcast
from .crew import Crew, answer_mentions
from .follower import Follower
from .link import Link, RunChannel
from .news import Arrived, Company, LinkChanged, News, Notice, Returned, RunNews, Sent
from .notes import append_noted, with_notes
from .outbox import Keeper, Outbox, describe
lazy from ..events import Event, Outcome, RunEnded
lazy from ..lookalikes import PEOPLE_LOOKBACK, check_not_people
lazy from ..mentioning import mentions, unknown_mentions
lazy from ..patterns.definition import Plan
lazy from ..run import Run
lazy from ..turns.prompt import Prompt
lazy from .claims import Claim
lazy from .foresight import estimate, preview
lazy from .runs import RoomRun

_HERE_TTL = 45.0
_TYPING_TTL = 5.0
_STOP_TTL = 10.0
_CLOSING_SECONDS = 2.0


class Room:
    """Made inside a running event loop, on which `on_news` is then called. No method blocks that loop."""

    def __init__(
        self,
        store: Store,
        name: str,
        me: str,
        on_news: Callable[[News], None],
        *,
        crew: Crew | None = None,
        keeper: Keeper | None = None,
        client: str = "app",
        after: str | None = None,
        spare_live: CommsChannel | None = None,
    ) -> None:
        """
        Args:
            keeper: Holds unsent posts over a restart.
            client: The kind of program, shown beside our name.
            after: Follow from this cursor, and not from the newest page.
            spare_live: Lends its live state, if the room's own medium cannot share any.
        """
        self.store = store
        self.name = name
        self.uri = store.room_uri(name)
        self.me = check_name(me)
        self.crew = crew or Crew()
        self.runs: dict[str, RoomRun] = {}
        """Our runs that are going."""
        self.error: str | None = None
        """Why the room cannot be read just now."""
        self._tell = on_news
        self._client = client
        self._member_id = new_id()
        self.link = Link(lambda: store.channel(name), spare_live.live if spare_live is not None else None)
        self._outbox = Outbox(self.uri, self.append, keeper, on_news, self._on_stored)
        self._beacon = Beacon(self.link)
        self._onlooker = Onlooker(self._member_id)
        self._paused_run: str | None = None
        self._typed_at = 0.0
        self._closing = False
        self._follower = Follower(self.link, spare_live, after, self._report, self._set_error)

    @property
    def company(self) -> Company:
        return self._onlooker.company

    @property
    def pending(self) -> list[Message]:
        """Our posts that are not stored yet."""
        return self._outbox.waiting

    def reload(self) -> None:
        """Bring the newest page again, as an `Arrived` with `reset` set."""
        self._follower.reload()

    def show_presence(self, here: bool = True, *, agent_name: str | None = None) -> None:
        """Our own, or that of an agent which we keep here for anyone to address."""
        key = f"here:{agent_name or ''}:{self._member_id}"
        if here:
            self._beacon.show(Signal(key, "here", self.me, agent_name, text=self._client), _HERE_TTL)
        else:
            self._beacon.hide(key)

    def show_typing(self, typing: bool = True) -> None:
        """Call it on each keystroke. It lapses by itself."""
        key, now = f"typing:{self._member_id}", time.monotonic()
        if not typing:
            self._typed_at = 0.0
            self._beacon.hide(key)
        elif now - self._typed_at > _TYPING_TTL / 2:
            self._typed_at = now
            self._beacon.show(Signal(key, "typing", self.me), _TYPING_TTL, renew=False)

    def post(self, text: str, *, reply_to: str | None = None) -> Message:
        """Queue a post as ourselves. Once it is stored, the crew's agents that it mentions answer."""
        if not text.strip():
            raise InputError("The message is empty.")
        message = check_message(Message(self.me, text, new_id(), kind="person", reply_to=reply_to))
        self.show_typing(False)
        self._outbox.add(message)
        return message

    def resend(self, message: Message) -> None:
        """Queue a post that the keeper held from an earlier process."""
        self._outbox.add(message, kept=True)

    async def append(self, message: Message) -> Message:
        """Store a post now, or raise. It does not wait in the outbox, and wakes none of the crew."""
        link = self.link
        return await link.call("write", lambda channel: append_noted(channel, link.live_of(channel), message))

    async def flush(self) -> None:
        """Wait until each of our posts is stored or returned."""
        await self._outbox.drained()

    async def described(self, messages: Sequence[Message], since: float = 0.0) -> list[Message]:
        """The messages, with the kinds, hops and quiet flags that this machine keeps for a file."""
        if all(message.id or "@" not in message.content for message in messages):
            return list(messages)
        return with_notes(messages, await self.link.live(lambda live: live.read()), since)

    async def check_agent_names(self, names: Sequence[str]) -> None:
        """Refuse an agent that could be taken for a person who is here or has posted of late."""
        recent = await self.read(lambda channel: channel.page(limit=PEOPLE_LOOKBACK))
        signals = await self.link.live(lambda live: live.read())
        posters = (m.agent_name for m in with_notes(recent.messages, signals) if m.kind == "person")
        check_not_people(names, {self.me, *posters, *(s.person for s in signals if s.kind == "here")})

    async def read[T](self, call: Callable[[CommsChannel], T], lane: str = "read") -> T:
        """Make a blocking call on the channel. Slow work should name a `lane` of its own."""
        return await self.link.call(lane, call)

    async def preview(self, agent: Profile) -> Prompt:
        """What `agent` would be sent if it were mentioned now."""
        return await preview(agent, self.crew, RunChannel(self.link, self._outbox))

    async def estimate(self, plan: Plan) -> float | None:
        """Roughly the most that a run here would cost, in dollars. `None` where a price is unknown."""
        return await estimate(plan, self.crew, RunChannel(self.link, self._outbox))

    def start(self, plan: Plan, *, posted_task: Message | None = None, model: Model | None = None) -> RoomRun:
        """Run a pattern here. `posted_task` is a task that the room holds already."""
        self._check_names(plan.agents)
        self.show_typing(False)
        typed = None if posted_task else plan.task

        def work(run: Run) -> Awaitable[Any]:
            return plan.execute(run, always_post_task=True)

        return self._launch(plan.pattern.name, plan, work, typed, posted_task=posted_task, model=model)

    def answer(self, message: Message) -> RoomRun | None:
        """Have the crew's agents that `message` mentions answer it, unless another process does."""
        woken = self.crew.woken_by(message)
        if not woken:
            return None
        self._check_names(woken)

        def work(run: Run) -> Awaitable[None]:
            return run.perform(
                "mention",
                woken,
                message.content,
                lambda: answer_mentions(self.crew, run, self.link, message, self._note_pause),
            )

        return self._launch("mention", None, work, None, posted_task=message, briefing=self.crew.briefing)

    def answer_claimed(self, mention: Message, agent: Profile, claim: Claim, caps: Caps) -> RoomRun:
        """One answer, whose lease the caller holds. Whom it mentions is the caller's to wake."""

        def work(run: Run) -> Awaitable[Message]:
            return run.perform(
                "mention", [agent], mention.content, lambda: self.crew.take_turn(run, agent, mention, claim)
            )

        return self._launch(
            "mention", None, work, None, caps=caps, posted_task=mention, briefing=self.crew.briefing
        )

    def stop(self, run_id: str, by: str | None = None) -> None:
        """Stop a run of ours, or ask the member who runs it to."""
        if ours := self.runs.get(run_id):
            if not ours.task.cancelling():
                ours.run.stop_reason = f"Stopped by {by or self.me}."
                ours.task.cancel()
        else:
            request = Signal(f"stop:{run_id}:{self._member_id}", "stop", self.me, run_id=run_id)
            self._beacon.show(request, _STOP_TTL, renew=False)

    async def close(self) -> None:
        """Stop our runs, send what can be sent, and leave. The store stays open."""
        self._closing = True
        tasks = [ours.task for ours in self.runs.values()]
        for run_id in list(self.runs):
            self.stop(run_id)
        if tasks:
            await asyncio.wait(tasks, timeout=_CLOSING_SECONDS)
        await self._outbox.close(_CLOSING_SECONDS)
        self._follower.task.cancel()
        await self._beacon.close(0 if self.error else _CLOSING_SECONDS / 2)
        await asyncio.wait([self._follower.task])
        self.link.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _launch(
        self,
        pattern: str,
        plan: Plan | None,
        work: Callable[[Run], Awaitable[Any]],
        typed: str | None,
        model: Model | None = None,
        caps: Caps | None = None,
        **settings: Any,
    ) -> RoomRun:
        def on_event(event: Event) -> None:
            if isinstance(event, RunEnded):
                ours.ended = event
                del self.runs[run.id]
                self._onlooker.own_run_ended(run.id)
            broadcast.on_event(event)
            self._tell(RunNews(run.id, event))

        def on_done(task: asyncio.Task[None]) -> None:
            # An error is in the run's last event already, unless the run never got as far as its first.
            error = None if task.cancelled() else task.exception()
            if ours.ended is None:
                outcome: Outcome = "failed" if error else "stopped"
                on_event(RunEnded(run.id, outcome, describe(error) if error else run.stop_reason, run.total))
                if typed:
                    self._tell(Returned(Message(self.me, typed, kind="person"), "The run did not start."))

        async def drive() -> None:
            await work(run)

        run = Run(
            RunChannel(self.link, self._outbox),
            user_name=self.me,
            caps=caps or self.crew.caps,
            model=model or self.crew.model,
            on_event=on_event,
            stream=True,
            approve=self.crew.approve,
            stamp=Message("", "", run_by=self.me, quiet=True),
            **settings,
        )
        broadcast = RunBroadcast(self._beacon, self.me, run.id)
        ours = self.runs[run.id] = RoomRun(run, pattern, plan, asyncio.create_task(drive()))
        ours.task.add_done_callback(on_done)
        self._onlooker.own_run_started(run.id)
        return ours

    def _check_names(self, agents: Sequence[Profile]) -> None:
        people = (self.me, *(signal.person for signal in self.company.here))
        check_not_people((agent.agent_name for agent in agents), people)

    def _on_stored(self, message: Message) -> None:
        self._follower.expect(message)
        if message.kind == "person" and not self._closing:
            try:
                self.answer(message)
            except InputError as error:
                self._tell(Notice(str(error), "error"))

    def _note_pause(self, message: Message) -> None:
        """Say so, once, when the hop limit has kept an agent's mention from waking anyone."""
        if message.quiet and message.hops is not None and (message.run_id or message.key) != self._paused_run:
            names = [agent.agent_name for agent in self.crew.agents]
            if mentions(message.content, names) or unknown_mentions(message.content, names):
                self._paused_run = message.run_id or message.key
                text = f"Paused: agents woke one another {message.hops} times. Mention one to go on."
                self._tell(Notice(text, "warning"))

    def _report(self, page: Page, stored: list[Message], signals: list[Signal]) -> None:
        if page.messages or page.reset:
            self._tell(Arrived(page))
        for message in () if page.reset else with_notes(page.messages, signals):
            self._note_pause(message)
        for message in stored:
            self._tell(Sent(message))
        for signal in signals:
            if signal.kind == "stop" and signal.run_id in self.runs:
                self.stop(signal.run_id, by=signal.person)
        before = self.company
        for notice in self._onlooker.see(signals):
            self._tell(notice)
        if self.company != before:
            self._tell(self.company)

    def _set_error(self, error: str | None) -> None:
        if error == self.error:
            return
        self.error = error
        if error:
            self._onlooker.lose_sight()
            self._tell(self.company)
        else:
            self._outbox.retry_now()
        self._tell(LinkChanged(error))
