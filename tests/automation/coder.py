"""A coding agent's side of `swarms-tui mcp`, through the SDK's own client."""

import json
import os
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters, stdio_client

from tests.support.commands import COMMAND


class Coder:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        [block] = result.content
        assert not result.is_error, block.text
        assert len(block.text) <= 20_000
        return json.loads(block.text)

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def mention(self, **arguments):
        """The text of the next mention, if one comes."""
        message = (await self("wait_for_mention", **{"timeout": 60, **arguments}))["message"]
        return message and message["content"]


@asynccontextmanager
async def joined(uri, env=None, name="Coder", **settings):
    command, *arguments = [*COMMAND, "mcp", uri, "--as", name]
    server = StdioServerParameters(command=command, args=arguments, env={**os.environ, **(env or {})})
    async with Client(stdio_client(server, errlog=sys.__stderr__), **settings) as client:
        yield Coder(client)
