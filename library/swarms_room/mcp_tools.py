"""The tools of an MCP server, which runs as a child process for the length of a run."""

import asyncio
import importlib
import logging
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any

from .errors import InputError
from .text import printable_line
from .tools import Tool, Toolbox, ToolError, ToolsUnavailable, tool_name

if TYPE_CHECKING:
    import mcp

_SHORTEST_SECRET = 8

# Without a handler, the SDK's complaints about a server would be printed over the screen.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@dataclass(eq=False)
class McpServer(Toolbox):
    """A server that speaks MCP over stdio. Of our environment it gets only the basics, such as PATH."""

    name: str
    command: str
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] | None = field(default=None, repr=False)
    start_timeout: float = 60.0

    def __post_init__(self) -> None:
        if isinstance(self.args, str):
            raise InputError(f"Give the args of the MCP server {self.name!r} as a list.")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Sequence[Tool]]:
        sdk = await self._sdk()
        parameters = sdk.StdioServerParameters(
            command=self.command, args=list(map(str, self.args)), env=dict(self.env or {})
        )
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
            async with AsyncExitStack() as stack:
                try:
                    async with asyncio.timeout(self.start_timeout):
                        transport = sdk.stdio_client(parameters, errlog=stderr)
                        tools = await _list_tools(await stack.enter_async_context(sdk.Client(transport)))
                except Exception as error:
                    await stack.aclose()
                    cause = self._cause(error, stderr)
                    raise ToolsUnavailable(f"The MCP server {self.name!r} did not start: {cause}") from None
                yield tools

    async def _sdk(self) -> Any:
        try:
            return await asyncio.to_thread(importlib.import_module, "mcp")
        except ImportError:
            raise ToolsUnavailable(
                f'The MCP server {self.name!r} needs the mcp extra: pip install ".[mcp]"'
            ) from None

    def _cause(self, error: Exception, stderr: IO[str]) -> str:
        if isinstance(error, TimeoutError):
            return f"it gave no answer in {self.start_timeout:g} s."
        if isinstance(error, OSError):
            return f"{self.command!r} cannot be run ({error.strerror})."
        stderr.seek(0)
        last_words = stderr.read().strip().rpartition("\n")[2]
        for value in (self.env or {}).values():
            if len(value) >= _SHORTEST_SECRET:
                last_words = last_words.replace(value, "[hidden]")
        return printable_line(last_words[:300]) or "it closed the connection."


async def _list_tools(client: mcp.Client) -> list[Tool]:
    page = await client.list_tools()
    listed = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        listed += page.tools
    return [_as_tool(client, tool) for tool in listed]


def _as_tool(client: mcp.Client, listed: mcp.Tool) -> Tool:
    async def call(arguments: dict[str, Any]) -> str:
        result = await client.call_tool(listed.name, arguments)
        text = "\n".join(map(_text_of, result.content))
        if not text and result.structured_content is not None:
            text = result.model_dump_json(include={"structured_content"})
        if result.is_error:
            raise ToolError(text)
        return text

    return Tool(tool_name(listed.name), listed.description or "", listed.input_schema, call)


def _text_of(block: Any) -> str:
    part = getattr(block, "resource", block)
    return str(getattr(part, "text", None) or getattr(part, "uri", None) or f"[{block.type}]")
