"""A small MCP server, which writes to stderr as real ones do."""

import os
import sys

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("adding")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def about() -> str:
    return f"{os.getpid()} {os.environ.get('COLOUR')} {os.environ.get('OPENAI_API_KEY')}"


@server.tool()
def fail() -> str:
    raise ToolError("out of paper")


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    print("starting up", file=sys.stderr)
    server.run()
