"""Edits to `config.toml` that keep its comments and layout.

Each takes the file's path (`None` for the user's own) and returns the new config. An edit that would
leave the file invalid raises `ConfigError` and changes nothing.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

lazy import tomlkit
lazy import tomlkit.items
lazy from tomlkit.items import Comment

from swarms_room import unknown_name

from ..config_file import ConfigError, config_location, parse, read_text
from .loading import checked, load_config
from .schema import AgentConfig, Config
from .starters import agent_configs
lazy from ..files import rewrite

Document = dict[str, Any]


def set_value(path: Path | None, key: str | Sequence[str], value: object) -> Config:
    """Set a key such as `theme`, `limits.cost` or `("keys", "room.search")`. `None` removes it."""
    *tables, last = key.split(".") if isinstance(key, str) else key

    def change(document: Document) -> None:
        for name in tables:
            if name not in document and value is None:
                return
            document = document.setdefault(name, {})
        if value is None:
            document.pop(last, None)
        else:
            document[last] = value

    return _edit(path, change)


def save_cast(path: Path | None, name: str, agents: Sequence[str]) -> Config:
    """Save a list of agents under a name. An empty list removes it."""
    return set_value(path, ("casts", name), list(agents) or None)


def save_agent(path: Path | None, agent: AgentConfig, replacing: str | None = None) -> Config:
    """Add an agent, or put it in the place of the one named `replacing`. Casts follow a new name."""

    def change(document: Document) -> None:
        entries = _agent_entries(document)
        if replacing is None:
            entries.append(_entry(agent, entries))
            return
        entry = entries[_position(entries, replacing)]
        before, set_keys = AgentConfig(**entry.unwrap()), _set_keys(agent)
        for key, value in agent:
            if value == getattr(before, key):
                continue
            if key in set_keys:
                entry[key] = set_keys[key]
            else:
                del entry[key]
        _replace_in_casts(document, replacing, [agent.agent_name])

    return _edit(path, change)


def remove_agent(path: Path | None, name: str) -> Config:
    """Remove an agent, from the saved casts too."""

    def change(document: Document) -> None:
        entries = _agent_entries(document)
        position = _position(entries, name)
        _hand_on_comments(document, position)
        del entries[position]
        if not entries:
            # Without the key the starter agents would come back.
            del document["agents"]
            document["agents"] = []
        _replace_in_casts(document, name, [])

    return _edit(path, change)


def _edit(given: Path | None, change: Callable[[Document], None]) -> Config:
    path = config_location(given)

    def new_text() -> str:
        before = read_text(path) if path.exists() else ""
        checked(parse(before, path), path)
        document = tomlkit.parse(before.replace("\r\n", "\n"))
        change(document)
        after = document.as_string().replace("\n", "\r\n" if "\r\n" in before else "\n")
        checked(parse(after, path), path)
        return after

    try:
        rewrite(path, new_text)
    except OSError as error:
        raise ConfigError(path, f"it cannot be saved: {error.strerror or error}.") from None
    return load_config(path)


def _agent_entries(document: Document) -> Any:
    """The file's agents, with the starters written out if they were the ones in use."""
    if not document.get("agents"):
        starters = [] if "agents" in document else agent_configs(Config())
        document.pop("agents", None)
        entries = tomlkit.aot()
        for starter in starters:
            entries.append(_entry(starter, entries))
        document["agents"] = entries
    return document["agents"]


def _entry(agent: AgentConfig, entries: object) -> Any:
    entry = tomlkit.table() if isinstance(entries, tomlkit.items.AoT) else tomlkit.inline_table()
    entry.update(_set_keys(agent))
    return entry


def _set_keys(agent: AgentConfig) -> dict[str, Any]:
    return agent.model_dump(exclude_defaults=True)


def _position(entries: Sequence[Document], name: str) -> int:
    names = [str(entry["agent_name"]) for entry in entries]
    if name not in names:
        raise unknown_name("agent", name, names)
    return names.index(name)


def _hand_on_comments(document: Any, position: int) -> None:
    """tomlkit counts the comments above a heading as part of the table before it, which is about to go."""
    entries = document["agents"]
    comments = [item for _, item in entries[position].value.body if isinstance(item, Comment)]
    if position + 1 < len(entries):
        trivia = entries[position + 1].trivia
        trivia.indent = "".join(comment.as_string() for comment in comments) + trivia.indent
    else:
        for comment in comments:
            (entries[position - 1] if position else document).add(comment)


def _replace_in_casts(document: Document, name: str, successors: list[str]) -> None:
    casts = document.get("casts", {})
    for cast, members in list(casts.items()):
        updated = [new for member in members for new in (successors if member == name else [str(member)])]
        if not updated:
            del casts[cast]
        elif updated != members:
            casts[cast] = updated
