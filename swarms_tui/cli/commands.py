"""Every subcommand, with its line in `--help`. The command `NAME` is `NAME` in `cli/NAME.py`."""

COMMANDS = {
    "demo": "Look around, with scripted agents and no key or network.",
    "rooms": "List the rooms of a store.",
    "post": "Post a message.",
    "tail": "Print the newest messages, and follow with -f.",
    "wait": "Block until the next message or mention.",
    "search": "Find messages by their words.",
    "export": "Write a room as Markdown, JSON or HTML.",
    "copy": "Copy a room, or a whole store, to another address.",
    "run": "Run a pattern of agents in a room.",
    "patterns": "List the patterns and their options.",
    "host": "Keep agents in a room, answering mentions.",
    "serve": "Share a store's rooms over HTTP.",
    "token": "Add, list and revoke a server's personal tokens.",
    "mcp": "Let a coding agent join over MCP.",
    "doctor": "Check the config, keys, stores and terminal.",
}
