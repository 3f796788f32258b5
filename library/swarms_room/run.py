"""`Run`: what a pattern is written against. It holds all the state of one run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache
from typing import Any

lazy from pydantic import BaseModel

from .channels.awaitable import AwaitableChannel, check_channel
from .channels.base import CommsChannel
from .errors import CapReached, ModelError, ModelUnavailable, SwarmsRoomError
from .events import (
    Event,
    HistoryCut,
    Outcome,
    Posted,
    RunEnded,
    RunStarted,
    TurnEnded,
    TurnFailed,
    TurnStarted,
)
from .lookalikes import PEOPLE_LOOKBACK, check_not_people
from .marks import Mark
from .messages import Message, Spend, check_message, new_id
from .models.base import Model
from .output import format_rows
from .profile import Profile
from .turns.acting import Approve, ToolRunner
from .turns.budget import Budget, Caps, checked_caps
from .turns.chunks import Chunks, OnChunk
from .turns.history import ChannelHistory, History
from .turns.prompt import Brief
from .turns.turn import AgentTurn, Reply, Stage
lazy from .models.litellm_model import LiteLLMModel
lazy from .turns.structured import StructuredAnswer

log = logging.getLogger("swarms_room")


@cache
def default_model() -> Model:
    return LiteLLMModel()


def task_message(user_name: str, text: str, run_id: str | None = None) -> Message:
    return Message(user_name, text, new_id(), kind="person", run_id=run_id, quiet=True)


class Run:
    """`ask` gets a reply and posts nothing, `say` is the only writer, and `gather` asks side by side.

    If a run is stopped or fails, the replies that it has been given and has not posted are posted
    then, those still streaming with a closing mark. So nothing that was paid for is lost.
    """

    def __init__(
        self,
        channel: CommsChannel | AwaitableChannel | None = None,
        *,
        user_name: str = "User",
        caps: Caps | None = None,
        model: Model | None = None,
        on_event: Callable[[Event], None] | None = None,
        on_chunk: OnChunk | None = None,
        stream: bool = False,
        stamp: Message | None = None,
        posted_task: Message | None = None,
        briefing: Callable[[Profile], str] | None = None,
        approve: Approve | None = None,
        images: Sequence[str] = (),
    ) -> None:
        """
        Args:
            model: Answers for agents that have no `llm` of their own.
            on_event: Without it, cuts and the failures that the run outlives are logged as warnings.
            on_chunk: Gets the replies' text as it comes, on the thread that called the library.
            stream: Report text as it comes, in `TextAdded` events.
            stamp: Its `run_by`, `reply_to`, `hops` and `quiet` go on each agent's post. So does its
                `id`, if it has one, which suits a run of a single turn.
            posted_task: A task that the room holds already, and that is not posted again.
            briefing: Gives text to add to an agent's system prompt.
            approve: Asked before each tool call. Without it, every call is made.
            images: URLs of images that every turn is shown.
        """
        if not isinstance(channel, AwaitableChannel):
            check_channel(channel)
        self.id = new_id()
        self.channel = AwaitableChannel(channel) if isinstance(channel, CommsChannel) else channel
        self.user_name = user_name
        self.rows: list[Message] = []
        """This run's own messages."""
        self.history = ChannelHistory(self.channel) if self.channel else History()
        self.task = self._posted_task = posted_task
        self.stop_reason = "Stopped."
        self._stage = Stage(Budget(checked_caps(caps)), ToolRunner(approve, self.emit), self.emit, images)
        self._model = model
        self._on_event = on_event
        self._chunks = Chunks(on_chunk) if on_chunk else None
        self._stream = stream or bool(on_chunk)
        self.stamp = stamp or Message("", "", quiet=True)
        self._briefing = briefing
        self._unposted: dict[str, AgentTurn | Reply] = {}
        self._writing = asyncio.Lock()
        self._cut_logged = False
        self._unlogged: list[tuple[ModelError, str]] = []

    @property
    def total(self) -> Spend:
        return self._stage.budget.total

    def emit(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)
        if self._chunks:
            self._chunks.on_event(event)
        if isinstance(event, HistoryCut) and not self._cut_logged:
            self._cut_logged = True
            self._warn(event.detail)

    def output(self, output_type: str) -> Any:
        return format_rows([{"role": m.agent_name, "content": m.content} for m in self.rows], output_type)

    async def ask(
        self,
        agent: Profile,
        instruction: str | None = None,
        *,
        reads: Iterable[Message] | Brief | None = None,
        speaker: str | None = None,
        hidden: bool = False,
        seconds: float | None = None,
    ) -> Reply:
        """One agent's reply. Raises `ModelError` if there is none.

        Args:
            instruction: Read last, by this agent alone.
            reads: What it reads in place of the room as it is now; `()` for the instruction alone.
            speaker: The name that the reply goes under, if not the agent's.
            hidden: The reply is not for the room, so it is neither shown nor saved on a stop.
            seconds: The longest that the whole turn may take.
        """
        turn = self._open_turn(agent, speaker, hidden)
        return await self._finish(turn, turn.answer(self._brief(instruction, reads)), seconds)

    async def ask_for[Shape: BaseModel](
        self,
        shape: type[Shape],
        agent: Profile,
        instruction: str,
        *,
        reads: Iterable[Message] | None = None,
        check: Callable[[Shape], None] | None = None,
    ) -> tuple[Shape, Reply]:
        """A reply as a pydantic model. A bad one is asked for once more, and then raises `BadReply`.

        `check` may raise `ValueError` to reject a reply that has the right shape. To post the
        result, `say` the reply with readable text: `say(replace(reply, text=...))`.
        """
        turn = self._open_turn(agent, None, hidden=True)
        answer = StructuredAnswer(shape, check)
        reply = await self._finish(turn, answer.get(turn, self._brief(instruction, reads)))
        return answer.value, reply

    async def gather[T](self, turns: Iterable[Awaitable[T]]) -> list[T | ModelError]:
        """Await turns side by side. Results keep their order, and a failed turn gives its error."""
        results: list[T | ModelError] = []
        for result in await asyncio.gather(*turns, return_exceptions=True):
            if isinstance(result, BaseException) and not isinstance(result, ModelError):
                raise result
            results.append(result)
        return results

    def survivors[T](self, results: Sequence[T | ModelError]) -> list[T]:
        """What `gather` gave, less the failures. If all failed, raises the first."""
        failures = [result for result in results if isinstance(result, ModelError)]
        if failures and len(failures) == len(results):
            raise failures[0]
        return [result for result in results if not isinstance(result, ModelError)]

    def own_channel(self, agent: Profile) -> AwaitableChannel | None:
        """The channel that an agent brought along. It is used only by a run that has none."""
        return None if self.channel or agent.channel is None else AwaitableChannel(agent.channel)

    async def say(self, reply: Reply) -> Message:
        """Post a reply."""
        self._log_failures()
        message = replace(
            self.stamp,
            agent_name=reply.speaker,
            content=reply.content,
            id=reply.turn_id,
            kind="agent",
            run_id=self.id,
            usage=reply.usage,
        )
        self._unposted.pop(reply.turn_id, None)
        return await self._post(message, self.channel or self.own_channel(reply.agent))

    async def say_task(self, text: str) -> Message:
        """Post a task under the user's name. It stays in each request, however long the room grows."""
        if self._posted_task and self._posted_task.content.strip() == text.strip():
            self.task, self._posted_task = self._posted_task, None
            self.rows.append(self.task)
        else:
            self.task = await self._post(task_message(self.user_name, text, self.id), self.channel)
        return self.task

    async def perform[T](
        self, pattern: str, agents: Sequence[Profile], task: str, routine: Callable[[], Awaitable[T]]
    ) -> T:
        """Run a pattern's routine from its first event to its last. Cancel it to stop it."""
        await self.check_names(agents)
        self.emit(RunStarted(self.id, pattern, tuple(agent.agent_name for agent in agents), task))
        outcome: Outcome = "done"
        reason = ""
        failure = None
        try:
            return await routine()
        except asyncio.CancelledError:
            outcome, reason = "stopped", self.stop_reason
            raise
        except Exception as error:
            outcome, reason = "capped" if isinstance(error, CapReached) else "failed", str(error)
            failure = error
            raise
        finally:
            self._log_failures(but=failure)
            async with AsyncExitStack() as ending:
                ending.callback(lambda: self.emit(RunEnded(self.id, outcome, reason, self.total)))
                ending.push_async_callback(self._stage.tools.close)
                if outcome != "done":
                    await self._save_unposted()
                if isinstance(failure, SwarmsRoomError):
                    failure.rows = self.output("list")

    async def check_names(self, agents: Sequence[Profile]) -> None:
        """Refuse an agent that could be taken for a person in the room."""
        if self.channel is None:
            return
        recent = await self.channel.page(limit=PEOPLE_LOOKBACK)
        posters = (message.agent_name for message in recent.messages if message.kind == "person")
        check_not_people((agent.agent_name for agent in agents), {self.user_name, *posters})

    def _log_failures(self, but: Exception | None = None) -> None:
        """Not when a turn fails, since an error that ends the run is raised and needs no log line too."""
        while self._unlogged:
            error, speaker = self._unlogged.pop(0)
            if error is not but:
                self._warn(f"{speaker} gave no answer: {error}")

    def _warn(self, text: str) -> None:
        # Whoever takes the events shows them, and a log line on top would only break up their screen.
        log.log(logging.INFO if self._on_event else logging.WARNING, "%s", text)

    def _brief(self, instruction: str | None, reads: Iterable[Message] | Brief | None) -> Brief:
        if isinstance(reads, Brief):
            return reads
        if reads is None:
            return Brief(self.history, self.task, instruction=instruction)
        return Brief(History(reads), instruction=instruction)

    def _open_turn(self, agent: Profile, speaker: str | None, hidden: bool) -> AgentTurn:
        system = agent.system_prompt
        if self._briefing:
            system = "\n\n".join(filter(None, (system, self._briefing(agent))))
        model = agent.llm or self._model or default_model()
        stream = self._stream and not hidden
        turn = AgentTurn(agent, speaker or agent.agent_name, system, model, self._stage, stream)
        turn.id = self.stamp.id or turn.id
        if not hidden:
            self._unposted[turn.id] = turn
        self.emit(TurnStarted(turn.id, turn.speaker, streams=not hidden))
        return turn

    async def _finish(self, turn: AgentTurn, answer: Awaitable[Reply], seconds: float | None = None) -> Reply:
        try:
            reply = await (answer if seconds is None else _within(seconds, turn.speaker, answer))
        except ModelError as error:
            self._unposted.pop(turn.id, None)
            self._unlogged.append((error, turn.speaker))
            self.emit(TurnFailed(turn.id, turn.speaker, str(error)))
            raise
        if turn.id in self._unposted:
            self._unposted[turn.id] = reply
        self.emit(TurnEnded(turn.id, turn.speaker, reply.usage))
        return reply

    async def _post(self, message: Message, channel: AwaitableChannel | None) -> Message:
        async def write() -> Message:
            async with self._writing:
                self.rows.append(message)  # First, so that the caller gets it even if the channel fails.
                stored = await channel.append(message) if channel else message
                if stored.id is None:  # A file keeps only the speaker and the text.
                    stored = replace(message, cursor=stored.cursor)
                if self.channel is None:
                    self.history.extend([message])
                self.emit(Posted(stored))
                return stored

        check_message(message)
        if channel is None:
            return await write()
        writing = asyncio.ensure_future(write())
        try:
            return await asyncio.shield(writing)
        except asyncio.CancelledError:
            # A stop must neither lose this post nor let it arrive after the run has ended.
            await writing
            raise

    async def _save_unposted(self) -> None:
        items = self._unposted.values()
        replies = [item.partial(Mark.STOPPED) if isinstance(item, AgentTurn) else item for item in items]
        saving = (self.say(reply) for reply in replies if reply)
        for result in await asyncio.gather(*saving, return_exceptions=True):
            if isinstance(result, Exception):
                self._warn(f"A reply could not be stored: {result}")


async def _within(seconds: float, speaker: str, answer: Awaitable[Reply]) -> Reply:
    try:
        async with asyncio.timeout(seconds):
            return await answer
    except TimeoutError:
        raise ModelUnavailable(f"{speaker} gave no answer in {seconds:g} s.") from None
