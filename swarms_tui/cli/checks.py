"""What `doctor` looks at."""

import asyncio
import codecs
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from swarms_room import ChannelRefused, ChannelUnavailable, StoreNotFound, SwarmsRoomError

from ..addresses import default_store_uri, env_token_for, open_address, remembered_tokens, tokens_path
from ..agents import ModelChoice, agent_configs, build_agent, missing_model, model_choice
from ..config import AgentConfig, Config, ConfigError, SmtpAccount, config_location, load_config
from ..paths import data_dir
from ..providers import providers_with_keys
from ..state import State, state_path
from .exits import NEEDS_MCP

_STORE_ADVICE = {
    StoreNotFound: "Check the address. A first post makes a new store.",
    ChannelRefused: "Check the token, password or permissions. `token add` on a server makes a token.",
    ChannelUnavailable: "Check that it is running and can be reached from here.",
}


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["ok", "warning", "problem"]
    topic: str
    detail: str
    advice: str = ""


def findings(uris: Sequence[str], config_path: Path | None, call_models: bool) -> Iterator[Finding]:
    path = config_location(config_path)
    try:
        config = load_config(config_path)
    except ConfigError as error:
        yield Finding("problem", "config", str(error), "Correct the file; docs/config.md lists every key.")
    else:
        yield Finding("ok", "config", str(path) if path.exists() else f"Defaults, as there is no {path}")
        yield from _models(config, call_models)
        yield from _accounts(config)
        yield from _tool_servers(config)
    known = yield from _own_data()
    tokens = env_token_for(uris)
    for uri in uris or known:
        yield _store(uri, config_path, tokens.get(uri))
    yield from _terminal()


def _models(config: Config, call: bool) -> Iterator[Finding]:
    for provider in providers_with_keys():
        yield Finding("ok", "keys", f"{provider.key_env} is set.")
    users: dict[ModelChoice, list[AgentConfig]] = defaultdict(list)
    for agent in agent_configs(config):
        users[model_choice(config, agent)].append(agent)
    for choice, agents in users.items():
        label = f"{choice.model_name} for {', '.join(agent.agent_name for agent in agents)}"
        if missing := missing_model(config, agents[0]):
            advice = "Export the key in your shell, or choose a model in the app."
            yield Finding("problem" if choice.model_name else "warning", "model", missing, advice)
        elif not call:
            yield Finding("ok", "model", f"{label}; not called without --call-models.")
        else:
            try:
                probe = replace(
                    build_agent(config, agents[0]), system_prompt=None, retry_attempts=0, timeout=30
                )
                probe.run("Reply with one word: ready")
            except SwarmsRoomError as error:
                yield Finding("problem", "model", f"{label}: {error}", "Check its name, URL and key.")
            else:
                yield Finding("ok", "model", f"{label} answers.")


def _accounts(config: Config) -> Iterator[Finding]:
    for name, account in config.accounts.items():
        if isinstance(account, SmtpAccount):
            variable = account.password_env or "SMTP_PASSWORD"
        else:
            variable = account.api_key_env or "AGENTMAIL_API_KEY"
        if os.environ.get(variable):
            yield Finding("ok", "mail", f"{name} has its secret in {variable}.")
        else:
            yield Finding("problem", "mail", f"{name} has no secret.", f"Export it as {variable}.")


def _tool_servers(config: Config) -> Iterator[Finding]:
    if config.mcp_servers and not find_spec("mcp"):
        yield Finding("problem", "tools", "The config has MCP servers.", NEEDS_MCP)
    for name, server in config.mcp_servers.items():
        if not shutil.which(server.command):
            advice = "Install it, or give its full path, with its arguments in args."
            yield Finding("problem", "tools", f"The command of {name} is not found.", advice)
        elif unset := [variable for variable in server.env if variable not in os.environ]:
            detail = f"{len(unset)} of the variables that {name} is to get are not set."
            yield Finding("warning", "tools", detail, "Export each one that its env lists.")
        else:
            yield Finding("ok", "tools", f"The command of {name} is there.")


def _own_data() -> Generator[Finding, None, list[str]]:
    """Returns the stores that the app opens."""
    folder = data_dir()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        yield Finding("ok", "data", str(folder))
    else:
        advice = "Change its permissions, or set SWARMS_TUI_HOME to another folder."
        yield Finding("problem", "data", f"{nearest} is not a folder that you can write to.", advice)
    known = [default_store_uri()] if Path(default_store_uri()).exists() else []
    try:
        if state_path().exists():
            known += asyncio.run(_known_stores())
        if remembered_tokens() and os.name == "posix" and tokens_path().stat().st_mode & 0o077:
            yield Finding("problem", "data", "Others can read your tokens.", f"chmod 600 {tokens_path()}")
    except (SwarmsRoomError, OSError) as error:
        yield Finding("problem", "data", str(error))
    return list(dict.fromkeys(known))


async def _known_stores() -> list[str]:
    async with await State.open() as state:
        return await state.stores.all()


def _store(uri: str, config_path: Path | None, token: str | None) -> Finding:
    try:
        with open_address(uri, config_path=config_path, token=token) as store:
            count, owner = len(store.rooms()), store.whoami()
    except (SwarmsRoomError, OSError) as error:
        advice = next((text for kind, text in _STORE_ADVICE.items() if isinstance(error, kind)), "")
        return Finding("problem", "store", str(error), advice)
    joined = f", and you are {owner}" if owner else ""
    return Finding("ok", "store", f"{store.uri} has {count:,} room{'s' * (count != 1)}{joined}.")


def _terminal() -> Iterator[Finding]:
    # Either stream will do, so that the report can be piped.
    stream = next((stream for stream in (sys.stdout, sys.stderr) if stream.isatty()), None)
    if stream is None:
        yield Finding("ok", "terminal", "None is attached. The app needs one; the commands do not.")
        return
    term, (columns, rows) = os.environ.get("TERM", ""), os.get_terminal_size(stream.fileno())
    if term == "dumb":
        yield Finding("problem", "terminal", "TERM is dumb.", "Use a terminal that can move the cursor.")
    else:
        yield Finding("ok", "terminal", f"{term or 'A terminal'}, {columns}x{rows}")
    if columns < 80 or rows < 24:
        yield Finding("warning", "terminal", "The window is small.", "The app is best from 80x24 up.")
    if codecs.lookup(stream.encoding).name != "utf-8":
        yield Finding("warning", "terminal", f"Text is {stream.encoding}.", "Set LANG to a UTF-8 locale.")
    if os.environ.get("TMUX"):
        advice = "If Shift+Enter or copying fails, set extended-keys and set-clipboard on in tmux.conf."
        yield Finding("ok", "terminal", "Inside tmux.", advice)
