"""A run's use of tools: its connections, the approval of each call, and what the model is told."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import unknown_name
from ..events import Event, ToolUsed
from ..messages import new_id
from ..models.base import Completion, ToolCall
from ..profile import Profile
from ..tools import Tool, Toolbox, ToolError, checked_tools, tool_name
from .fitting import shorten
from .prompt import Turn

Approve = Callable[[Profile, str, str], Awaitable[bool]]
"""Given an agent, a tool's name and its arguments as JSON: may the call be made?"""

MOST_CALLS_A_ROUND = 32
LONGEST_RESULT_TOKENS = 32_000


class ToolRunner:
    def __init__(self, approve: Approve | None, emit: Callable[[Event], None]) -> None:
        self._approve = approve
        self._emit = emit
        self._connections: dict[int, _Connection] = {}

    async def tools_of(self, agent: Profile) -> dict[str, Tool]:
        sources = checked_tools(agent.tools)
        tools = {source.name: source for source in sources if isinstance(source, Tool)}
        boxes = [(box.name, self._connection(box)) for box in sources if isinstance(box, Toolbox)]
        for box_name, connection in boxes:
            for tool in await connection.tools():
                name = tool_name(f"{box_name}_{tool.name}") if tool.name in tools else tool.name
                tools.setdefault(name, replace(tool, name=name))
        return tools

    async def round(
        self, agent: Profile, speaker: str, turn_id: str, tools: Mapping[str, Tool], asked: Completion
    ) -> list[Turn]:
        """Make the calls that a model asked for, in order. Returns the turns that tell it of them."""
        calls = [replace(call, id=call.id or new_id()) for call in asked.tool_calls[:MOST_CALLS_A_ROUND]]
        turns: list[Turn] = [
            {"role": "assistant", "content": asked.text or None, "tool_calls": list(map(_as_sent, calls))}
        ]
        for call in calls:
            # A provider's ids may repeat from round to round.
            started = ToolUsed(turn_id, speaker, new_id(), call.name or "", call.arguments)
            self._emit(started)
            try:
                result, failed = await self._call(agent, tools, call), False
            except ToolError as error:
                result, failed = f"Error: {error}", True
            result = shorten(result.encode(errors="replace").decode(), LONGEST_RESULT_TOKENS)
            self._emit(replace(started, result=result, failed=failed))
            content = result if result.strip() else "(No output.)"
            turns.append({"role": "tool", "tool_call_id": call.id, "content": content})
        return turns

    async def close(self) -> None:
        connections, self._connections = self._connections, {}
        await asyncio.gather(*(connection.close() for connection in connections.values()))

    def _connection(self, box: Toolbox) -> _Connection:
        if id(box) not in self._connections:
            self._connections[id(box)] = _Connection(box)
        return self._connections[id(box)]

    async def _call(self, agent: Profile, tools: Mapping[str, Tool], call: ToolCall) -> str:
        if call.name not in tools:
            raise ToolError(str(unknown_name("tool", call.name or "", tools)))
        if (arguments := _parsed(call.arguments)) is None:
            raise ToolError("The arguments must be one JSON object.")
        # What is approved is what was parsed, so a key given twice cannot hide its real value.
        shown = json.dumps(arguments, ensure_ascii=False)
        if self._approve and not await self._approve(agent, call.name, shown):
            raise ToolError("This call was not allowed. Go on without it.")
        try:
            async with asyncio.timeout(agent.tool_timeout) as limit:
                return str(await tools[call.name].call(arguments))
        except ToolError:
            raise
        except Exception as error:
            if limit.expired():
                raise ToolError(f"The tool gave no result in {agent.tool_timeout:g} s.") from None
            raise ToolError(f"{type(error).__name__}: {error}") from None


class _Connection:
    """A toolbox held open by a task of its own, so that turns in any task can share it."""

    def __init__(self, box: Toolbox) -> None:
        self._tools: asyncio.Future[Sequence[Tool]] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._holder = asyncio.create_task(self._hold(box))

    async def tools(self) -> Sequence[Tool]:
        either: list[asyncio.Future[Any]] = [self._tools, self._holder]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._holder.done():
            self._holder.result()
        return self._tools.result()

    async def close(self) -> None:
        self._closing.set()
        if not self._tools.done():
            self._holder.cancel()
        await asyncio.gather(self._holder, return_exceptions=True)

    async def _hold(self, box: Toolbox) -> None:
        async with box.connect() as tools:
            self._tools.set_result(tools)
            await self._closing.wait()


def _parsed(arguments: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(arguments.strip() or "{}", strict=False)
    except ValueError, RecursionError:
        return None
    return parsed if isinstance(parsed, dict) else None


def _as_sent(call: ToolCall) -> dict[str, Any]:
    # Providers refuse a history that holds a malformed call, even one that their own model made.
    function = {"name": tool_name(call.name or "_"), "arguments": json.dumps(_parsed(call.arguments) or {})}
    return {"id": call.id, "type": "function", "function": function}
