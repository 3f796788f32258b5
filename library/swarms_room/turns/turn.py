"""One agent answers once: its model calls, their retries, and the text as it streams."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..backoff import Backoff
from ..errors import BadReply, ContextOverflow, ModelError, ModelUnavailable
from ..events import Event, HistoryCut, Spent, TextAdded, TurnRestarted
from ..marks import Mark
from ..messages import MAX_CONTENT_CHARS, Usage, new_id
from ..models.base import Completion, Endpoint, Model, ModelInfo, Request
from ..profile import Profile
from ..tools import Tool
from .acting import ToolRunner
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
_NO_MORE_TOOLS = "\n\n(No more tool calls are allowed. Give your answer now.)"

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


@dataclass(frozen=True, slots=True)
class Stage:
    """What all the turns of a run share."""

    budget: Budget
    tools: ToolRunner
    emit: Callable[[Event], None]
    images: Sequence[str]


@dataclass(frozen=True, slots=True)
class _Question:
    """What one model call asks, before it is cut to a window."""

    brief: Brief
    follow_ups: Sequence[Turn]
    schema: Mapping[str, Any] | None = None
    tools: Sequence[Mapping[str, Any]] = ()


class AgentTurn:
    def __init__(
        self, agent: Profile, speaker: str, system: str | None, model: Model, stage: Stage, stream: bool
    ) -> None:
        self.id = new_id()
        self.agent = agent
        self.speaker = speaker
        self._system = system
        self._model = model
        self._stage = stage
        self._emit = stage.emit
        self._stream = stream
        self._shown: list[str] = []
        self._draft = ""
        self._usages: list[Usage] = []
        self._cut_reported = False

    async def answer(self, brief: Brief) -> Reply:
        """The answer, after the agent's tool calls and revisions."""
        tools = await self._stage.tools.tools_of(self.agent) if self.agent.tools else {}
        steps: list[Turn] = []
        reply = await self._act(brief, steps, tools)
        for _ in range(1, self.agent.max_loops):
            self._draft = reply.text
            self._restart("revising")
            steps += follow_up(reply.text, _REVISE)
            reply = await self._act(brief, steps, tools)
        return reply

    async def call(
        self, brief: Brief, follow_ups: Sequence[Turn] = (), schema: Mapping[str, Any] | None = None
    ) -> Reply:
        """One reply, with no tools and no revision."""
        completion = await self._complete(_Question(brief, follow_ups, schema))
        return self._reply(completion.text, completion.marks)

    def partial(self, mark: Mark) -> Reply | None:
        """The last whole draft, or else what has streamed so far, if there is either."""
        text = self._draft or self._streamed()
        return self._reply(text, (mark, *self._model.marks)) if text else None

    async def _act(self, brief: Brief, steps: list[Turn], tools: Mapping[str, Tool]) -> Reply:
        """Call the model until it answers, adding its tool calls and their results to `steps`."""
        question = _Question(brief, steps, tools=[tool.definition() for tool in tools.values()])
        completion = await self._complete(question)
        for rounds_left in reversed(range(self.agent.max_tool_rounds)):
            if not completion.tool_calls:
                break
            self._restart("using tools")
            self._stage.budget.check()  # No tool acts unless the model can be told the result.
            steps += await self._stage.tools.round(self.agent, self.speaker, self.id, tools, completion)
            if not rounds_left:
                steps[-1]["content"] += _NO_MORE_TOOLS
            completion = await self._complete(question)
        if completion.tool_calls:
            rounds = self.agent.max_tool_rounds
            raise BadReply(f"{self.speaker} gave no answer within max_tool_rounds ({rounds}).")
        return self._reply(completion.text, completion.marks)

    async def _complete(self, question: _Question) -> Completion:
        """From the agent's model, or else from the first of its fallbacks that answers."""
        agent = self.agent
        for fallback in self.agent.fallbacks():
            try:
                return await self._persist(agent, question)
            except ModelError as error:
                self._restart(f"trying {fallback.model_name}: {error}")
                agent = fallback
        try:
            return await self._persist(agent, question)
        except ModelUnavailable:
            if text := self._streamed():
                return Completion(text, Usage(), (Mark.DROPPED, *self._model.marks))
            raise

    async def _persist(self, agent: Profile, question: _Question) -> Completion:
        """From one model, after as many tries as can help."""
        info = await self._model.info(agent.endpoint)
        window = window_of(agent, info)
        backoff, retries, overflows = Backoff(0.5, 20.0), 0, 0
        while True:
            request, prompt = await self._request(agent, question, window, info)
            try:
                completion = await self._attempt(request, prompt, info)
            except ContextOverflow as error:
                overflows += 1
                told = error.window if error.window and error.window < window else None
                window = told or min(window * 2 // 3, prompt.tokens * 3 // 4)
                if overflows == _OVERFLOW_TRIES:
                    raise
            except ModelUnavailable as error:
                retries += 1
                pause = backoff.next(error.retry_after)
                if retries > agent.retry_attempts or pause > LONGEST_RETRY_WAIT:
                    raise
                self._restart(f"retrying in {pause:.1f} s: {error}")
                await asyncio.sleep(pause)
            else:
                if overflows:
                    _learned_windows[_model_key(agent.endpoint)] = window
                return completion

    async def _request(
        self, agent: Profile, question: _Question, window: int, info: ModelInfo
    ) -> tuple[Request, Prompt]:
        kept = reply_room(agent, window)
        for_tools = estimate_tokens(str(question.tools)) if question.tools else 0
        prompt = await build_prompt(
            agent.agent_name,
            self._system,
            question.brief,
            window - kept - for_tools,
            question.follow_ups,
            self._stage.images,
        )
        if prompt.left_out and not self._cut_reported:
            self._cut_reported = True
            detail = f"To fit a window of {window:,} tokens, {self.speaker} did not read {prompt.left_out}."
            self._emit(HistoryCut(self.id, self.speaker, detail))
        request = Request(
            agent.endpoint,
            prompt.turns,
            agent.agent_name,
            agent.temperature,
            agent.max_tokens and min(kept, info.max_output or kept),
            question.schema,
            question.tools,
            agent.timeout,
            agent.llm_args or {},
        )
        return request, replace(prompt, tokens=prompt.tokens + for_tools)

    async def _attempt(self, request: Request, prompt: Prompt, info: ModelInfo) -> Completion:
        stripper = LabelStripper(self.agent.agent_name, prompt.speakers - {self.agent.agent_name})
        on_text = (lambda chunk: self._show(stripper.feed(chunk))) if self._stream else None
        expected = min(request.max_tokens or _USUAL_REPLY_TOKENS, _USUAL_REPLY_TOKENS)
        async with self._stage.budget.call(prompt.tokens + expected, _price(info, prompt.tokens, expected)):
            try:
                completion = await self._model.complete(request, on_text)
            except BaseException:
                if self._shown:  # A reply that was broken off is paid for all the same.
                    self._record(Completion(self._streamed(), Usage()), prompt, info)
                raise
            self._record(completion, prompt, info)
        self._show(stripper.rest())
        text = stripper.strip(completion.text)
        calls = completion.tool_calls if request.tools else ()
        if not text and not calls:
            why = f" ({completion.marks[0]})" if completion.marks else ""
            raise BadReply(f"{request.endpoint.model_name} gave an empty reply{why}.")
        return Completion(text, completion.usage, completion.marks, calls)

    def _record(self, completion: Completion, prompt: Prompt, info: ModelInfo) -> None:
        usage = completion.usage
        self._usages.append(usage)
        if usage.input_tokens is None:  # The caps must hold for a server that reports nothing.
            written = estimate_tokens(completion.text)
            cost = _price(info, prompt.tokens, written) or usage.cost
            usage = replace(usage, input_tokens=prompt.tokens, output_tokens=written, cost=cost)
        self._emit(Spent(self._stage.budget.record(usage)))

    def _streamed(self) -> str:
        return "".join(self._shown).strip()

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

        models = (usage.model for usage in reversed(self._usages) if usage.model)
        model = next(models, self.agent.endpoint.model_name)
        return Usage(model, *map(total, ("input_tokens", "output_tokens", "cost", "seconds")))


def follow_up(answer: str, request: str) -> list[Turn]:
    """Turns that show an agent its own answer and ask something more of it."""
    return [{"role": "assistant", "content": answer}, {"role": "user", "content": request}]


def _price(info: ModelInfo, tokens_in: int, tokens_out: int) -> float:
    return tokens_in * (info.input_price or 0.0) + tokens_out * (info.output_price or 0.0)


def _model_key(endpoint: Endpoint) -> tuple[str, str | None]:
    return endpoint.model_name, endpoint.base_url
