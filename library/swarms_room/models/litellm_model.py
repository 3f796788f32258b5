"""Any provider's model, through litellm in this process."""

import asyncio
import contextlib
import re
import threading
import time
from collections import defaultdict
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ..bridge import finish_at_exit
from ..errors import ModelError
from ..marks import Mark
from ..messages import Usage
from . import litellm_loader
from .base import Completion, Endpoint, Model, ModelInfo, OnText, Request, ToolCall
from .litellm_errors import explain

_MARKS = {"length": (Mark.LENGTH,), "content_filter": (Mark.FILTERED,)}
_DISPENSABLE = ("temperature", "stream_options")
"""Left out for a model that objects to them: an answer without them is better than none."""
_NO_KEY = "no-key-given"
_INFO_SECONDS = 5.0


@dataclass
class _Route:
    """What we have learnt of one endpoint."""

    model: str
    provider: str
    refuses: set[str] = field(default_factory=set)
    has_tokenizer: bool = False
    takes_schema: bool | None = None
    info: ModelInfo | None = None


class _CallFailed(Exception):
    """Sets litellm's errors, which are of any class, apart from those of the caller's `on_text`."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class LiteLLMModel(Model):
    def __init__(self) -> None:
        self._routes: dict[Endpoint, _Route] = {}

    def warm_up(self) -> None:
        threading.Thread(target=_load_early, name="litellm-import", daemon=True).start()

    async def info(self, endpoint: Endpoint) -> ModelInfo:
        litellm = await litellm_loader.loaded()
        try:
            route = await self._route(litellm, endpoint)
        except ModelError:
            return ModelInfo()
        if route.info is None:
            # For some providers, such as Ollama, litellm asks the server, and blocks.
            lookup = asyncio.to_thread(_look_up, litellm, route.model, endpoint.base_url)
            try:
                async with asyncio.timeout(_INFO_SECONDS):
                    route.info = await lookup
            except TimeoutError:
                route.info = ModelInfo()
        return route.info

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        litellm = await litellm_loader.loaded()
        route = await self._route(litellm, request.endpoint)
        if request.schema is not None and route.takes_schema is None:
            # Nothing is on record about a server of the user's own, so it gets a try.
            route.takes_schema = bool(request.endpoint.base_url) or await asyncio.to_thread(
                litellm.supports_response_schema, route.model
            )
        if on_text and not route.has_tokenizer:
            # litellm counts a stream's tokens, and would load the tokenizer for that on the event loop.
            await asyncio.to_thread(litellm.token_counter, route.model, text="ready")
            route.has_tokenizer = True
        arguments = _arguments(request, route, stream=on_text is not None)
        while True:
            reply = _Reply(request.endpoint.model_name)
            try:
                async with contextlib.aclosing(_responses(litellm, arguments)) as responses:
                    async for response in responses:
                        if (text := reply.add(response)) and on_text:
                            on_text(text)
                return reply.completion()
            except _CallFailed as failed:
                error = failed.error
            # Raised out here, our error keeps no link to the provider's, which may hold a key.
            if reply.texts or not _give_way(litellm, error, arguments, route):
                raise explain(litellm, error, request, route.model, route.provider)

    async def _route(self, litellm: Any, endpoint: Endpoint) -> _Route:
        if endpoint not in self._routes:
            self._routes[endpoint] = await asyncio.to_thread(_find_route, litellm, endpoint)
        return self._routes[endpoint]


def _load_early() -> None:
    with contextlib.suppress(ModelError):  # the first call reports it
        litellm_loader.load()


def _find_route(litellm: Any, endpoint: Endpoint) -> _Route:
    name = endpoint.model_name
    if endpoint.base_url and not _is_web_address(endpoint.base_url):
        raise ModelError(f"The base URL for {name!r} must look like http://127.0.0.1:8080/v1, with no login.")
    if not re.fullmatch(r"[ -~]*", (endpoint.api_key or "").strip()):
        raise ModelError(f"The key given for {name!r} holds a character that no key has. Copy it again.")
    try:
        return _Route(name, litellm.get_llm_provider(name)[1])
    except litellm.BadRequestError:
        if endpoint.base_url:
            return _Route(f"openai/{name}", "openai")
        raise ModelError(
            f"Unknown model {name!r}. Check its spelling, or put its provider first, as in 'openai/gpt-5.4'."
        ) from None


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
        return parts.scheme in ("http", "https") and has_address and parts.username is None
    except ValueError:
        return False


def _look_up(litellm: Any, model: str, base_url: str | None) -> ModelInfo:
    try:
        known = litellm.get_model_info(model, api_base=base_url)
    except Exception:  # an unlisted model, or whatever a provider's own lookup raises
        return ModelInfo()
    # litellm gives 0 for a price that it does not know.
    names = ("max_input_tokens", "max_output_tokens", "input_cost_per_token", "output_cost_per_token")
    return ModelInfo(*(known.get(name) or None for name in names))


def _arguments(request: Request, route: _Route, stream: bool) -> dict[str, Any]:
    arguments = {
        "model": route.model,
        "messages": [dict(turn) for turn in request.messages],
        "api_base": request.endpoint.base_url or None,
        "api_key": (request.endpoint.api_key or "").strip() or None,
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
        "tools": list(request.tools) or None,
        "timeout": request.timeout,
        "max_retries": 0,
        "enable_prompt_caching": True,
        **request.extra,
        "stream": stream or None,
        "stream_options": {"include_usage": True} if stream else None,
    }
    if request.schema is not None and route.takes_schema:
        schema = {"name": "reply", "schema": dict(request.schema)}
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    if (arguments["api_base"] or arguments.get("base_url")) and not arguments["api_key"]:
        # Given none, litellm would send this server the provider's key from the environment.
        arguments["api_key"] = _NO_KEY
    return {
        name: value for name, value in arguments.items() if value is not None and name not in route.refuses
    }


def _give_way(litellm: Any, error: Exception, arguments: dict[str, Any], route: _Route) -> bool:
    """Take out of `arguments` what `error` may object to. False if there is nothing to take out."""
    is_objection = getattr(error, "status_code", None) in (400, 422)
    if not is_objection or isinstance(error, litellm.ContextWindowExceededError):
        return False
    for name in _DISPENSABLE:
        if name in arguments and name in str(error):
            route.refuses.add(name)
            del arguments[name]
            return True
    if "max_tokens" in arguments and "max_completion_tokens" in str(error):
        arguments["max_completion_tokens"] = arguments.pop("max_tokens")
        return True
    return arguments.pop("response_format", None) is not None


async def _responses(litellm: Any, arguments: dict[str, Any]) -> AsyncGenerator[Any]:
    """The chunks of a streamed call, or the one response of a plain call."""
    try:
        response = await litellm.acompletion(**arguments)
        if "stream" not in arguments:
            yield response
            return
        async with contextlib.aclosing(response):
            async for chunk in response:
                yield chunk
    except Exception as error:
        raise _CallFailed(error) from None
    finally:
        # litellm's own exit hook, which runs after this later one, would close them on the wrong loop.
        finish_at_exit(litellm.close_litellm_async_clients)


class _Reply:
    """Gathers a completion from chunks. A plain response counts as one chunk."""

    def __init__(self, model_name: str) -> None:
        self.texts: list[str] = []
        self._model_name = model_name
        self._started = time.perf_counter()
        self._finish_reason = ""
        self._usage: Any = None
        self._cost: float | None = None
        self._calls: dict[int, list[Any]] = defaultdict(list)

    def add(self, response: Any) -> str:
        """Returns the text that `response` adds."""
        if usage := getattr(response, "usage", None):
            self._usage = usage
            self._cost = response._hidden_params.get("response_cost") or getattr(usage, "cost", None)
        if not response.choices:
            return ""
        choice = response.choices[0]
        self._finish_reason = choice.finish_reason or self._finish_reason
        part = getattr(choice, "delta", None) or choice.message
        for place, call in enumerate(part.tool_calls or ()):
            self._calls[getattr(call, "index", place)].append(call)
        if text := part.content or "":
            self.texts.append(text)
        return text

    def completion(self) -> Completion:
        usage = Usage(
            self._model_name,
            input_tokens=getattr(self._usage, "prompt_tokens", None) or None,
            output_tokens=getattr(self._usage, "completion_tokens", None) or None,
            cost=self._cost or None,
            seconds=time.perf_counter() - self._started,
        )
        calls = tuple(
            ToolCall(
                pieces[0].id,
                pieces[0].function.name,
                "".join(piece.function.arguments or "" for piece in pieces),
            )
            for pieces in self._calls.values()
        )
        return Completion("".join(self.texts), usage, _MARKS.get(self._finish_reason, ()), calls)
