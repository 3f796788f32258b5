"""One agent answers once: its model calls, their retries, and the text as it streams."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..backoff import Backoff
from ..errors import BadReply, ContextOverflow, ModelUnavailable
from ..events import Event, HistoryCut, Spent, TextAdded, TurnRestarted
from ..marks import Mark
from ..messages import MAX_CONTENT_CHARS, Usage, new_id
from ..models.base import Completion, Endpoint, Model, ModelInfo, Request
from ..profile import Profile
from .budget import Budget
from .history import estimate_tokens
from .labels import LabelStripper
from .prompt import Brief, Prompt, Turn, build_prompt

DEFAULT_WINDOW = 128_000
LONGEST_RETRY_WAIT = 120.0

_USUAL_REPLY_TOKENS = 1024
_REPLY_ROOM = 4096
_OVERFLOW_TRIES = 6
_REVISE = "Improve your answer above. Reply with the whole improved answer and nothing else."

# What providers have shown to be too long, so that the next turn does not find it out again.
_learned_windows: dict[tuple[str, str | None], int] = {}


@dataclass(frozen=True, slots=True)
class Reply:
    """An answer that has not been posted."""

    agent: Profile
    speaker: str
    """The name that it will be posted under."""
    text: str
    turn_id: str
    usage: Usage
    marks: tuple[Mark, ...] = ()

    @property
    def content(self) -> str:
        """The text with its closing marks, as a room stores it."""
        return self.text + "".join(mark.suffix for mark in self.marks)


def window_of(agent: Profile, info: ModelInfo) -> int:
    window = agent.context_length or info.window or DEFAULT_WINDOW
    return min(window, _learned_windows.get(_model_key(agent.endpoint), window))


def reply_room(agent: Profile, window: int) -> int:
    """The tokens of the window that are kept for the reply."""
    return min(agent.max_tokens, window // 2) if agent.max_tokens else min(_REPLY_ROOM, window // 4)


class AgentTurn:
    def __init__(
        self,
        agent: Profile,
        speaker: str,
        system: str | None,
        model: Model,
        budget: Budget,
        emit: Callable[[Event], None],
        stream: bool,
    ) -> None:
        self.id = new_id()
        self.agent = agent
        self.speaker = speaker
        self._system = system
        self._model = model
        self._budget = budget
        self._emit = emit
        self._stream = stream
        self._shown: list[str] = []
        self._usages: list[Usage] = []
        self._cut_reported = False

    async def answer(self, brief: Brief, schema: Mapping[str, Any] | None = None) -> Reply:
        """The answer after the agent's loops. A structured answer takes one."""
        reply = await self.call(brief, schema=schema)
        for _ in range(1, 1 if schema else self.agent.max_loops):
            self._restart("revising")
            reply = await self.call(brief, follow_up(reply.text, _REVISE))
        return reply

    def partial(self, mark: Mark) -> Reply | None:
        """What has streamed so far, if anything has."""
        text = "".join(self._shown).strip()
        return self._reply(text, (mark, *self._model.marks)) if text else None

    async def call(
        self, brief: Brief, extra: list[Turn] | None = None, schema: Mapping[str, Any] | None = None
    ) -> Reply:
        """One reply, after as many tries as can help. `extra` turns follow the room's."""
        agent, extra = self.agent, extra or []
        info = await self._model.info(agent.endpoint)
        backoff, retries, overflows = Backoff(0.5, 20.0), 0, 0
        while True:
            window = window_of(agent, info)
            kept = reply_room(agent, window)
            extra_tokens = sum(estimate_tokens(str(turn)) for turn in extra)
            prompt = await build_prompt(agent.agent_name, self._system, brief, window - kept - extra_tokens)
            if prompt.left_out and not self._cut_reported:
                self._cut_reported = True
                detail = (
                    f"To fit a window of {window:,} tokens, {self.speaker} did not read {prompt.left_out}."
                )
                self._emit(HistoryCut(self.id, self.speaker, detail))
            request = Request(
                agent.endpoint,
                [*prompt.turns, *extra],
                agent.agent_name,
                agent.temperature,
                agent.max_tokens and min(kept, info.max_output or kept),
                schema,
                timeout=agent.timeout,
                extra=agent.llm_args or {},
            )
            try:
                return await self._attempt(request, prompt, info)
            except ContextOverflow as error:
                overflows += 1
                if overflows == _OVERFLOW_TRIES:
                    _learned_windows.pop(_model_key(agent.endpoint), None)
                    raise
                sent = prompt.tokens + extra_tokens
                told = error.window if error.window and error.window < window else None
                _learned_windows[_model_key(agent.endpoint)] = told or min(window * 2 // 3, sent * 3 // 4)
            except ModelUnavailable as error:
                retries += 1
                pause = backoff.next(error.retry_after)
                if retries > agent.retry_attempts or pause > LONGEST_RETRY_WAIT:
                    if cut := self.partial(Mark.DROPPED):
                        return cut
                    raise
                self._restart(f"retrying in {pause:.1f} s: {error}")
                await asyncio.sleep(pause)

    async def _attempt(self, request: Request, prompt: Prompt, info: ModelInfo) -> Reply:
        stripper = LabelStripper(self.agent.agent_name, prompt.speakers - {self.agent.agent_name})
        on_text = (lambda chunk: self._show(stripper.feed(chunk))) if self._stream else None
        expected = min(request.max_tokens or _USUAL_REPLY_TOKENS, _USUAL_REPLY_TOKENS)
        price = prompt.tokens * (info.input_price or 0.0) + expected * (info.output_price or 0.0)
        async with self._budget.call(prompt.tokens + expected, price):
            try:
                completion = await self._model.complete(request, on_text)
            except BaseException:
                if self._shown:  # A reply that was broken off is paid for all the same.
                    self._record(Completion("".join(self._shown), Usage()), prompt)
                raise
            self._record(completion, prompt)
        self._show(stripper.rest())
        text = stripper.strip(completion.text)
        if not text:
            why = f" ({completion.marks[0]})" if completion.marks else ""
            raise BadReply(f"{request.endpoint.model_name} gave an empty reply{why}.")
        return self._reply(text, completion.marks)

    def _record(self, completion: Completion, prompt: Prompt) -> None:
        usage = completion.usage
        self._usages.append(usage)
        if usage.input_tokens is None:  # The caps must hold for a server that reports nothing.
            usage = replace(usage, input_tokens=prompt.tokens, output_tokens=estimate_tokens(completion.text))
        self._emit(Spent(self._budget.record(usage)))

    def _show(self, text: str) -> None:
        if text:
            self._shown.append(text)
            self._emit(TextAdded(self.id, text))

    def _restart(self, reason: str) -> None:
        self._shown.clear()
        self._emit(TurnRestarted(self.id, reason))

    def _reply(self, text: str, marks: tuple[Mark, ...]) -> Reply:
        longest = MAX_CONTENT_CHARS - 100
        if len(text) > longest:
            text, marks = text[:longest], tuple(dict.fromkeys((Mark.LENGTH, *marks)))
        # Half of a surrogate pair, which a cut stream can end on, cannot be stored.
        text = text.encode(errors="replace").decode()
        return Reply(self.agent, self.speaker, text, self.id, self._total_usage(), marks)

    def _total_usage(self) -> Usage:
        def total(name: str) -> Any:
            values = [getattr(usage, name) for usage in self._usages]
            return None if not values or None in values else sum(values)

        model = next((usage.model for usage in self._usages if usage.model), self.agent.endpoint.model_name)
        return Usage(model, *map(total, ("input_tokens", "output_tokens", "cost", "seconds")))


def follow_up(answer: str, request: str) -> list[Turn]:
    """Turns that show an agent its own answer and ask something more of it."""
    return [{"role": "assistant", "content": answer}, {"role": "user", "content": request}]


def _model_key(endpoint: Endpoint) -> tuple[str, str | None]:
    return endpoint.model_name, endpoint.base_url
