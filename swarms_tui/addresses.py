"""Opening an address with the user's own tokens and mail accounts."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from swarms_room import FormatError, InputError, Store, open_store

from .paths import data_dir
lazy from .config import config_location, load_config
lazy from .files import rewrite

TOKEN_VARIABLE = "SWARMS_TUI_TOKEN"
_TOKENS_VERSION = 1
_DEFAULT_PORTS = {"http": 80, "https": 443}


def default_store_uri() -> str:
    """The user's own SQLite store."""
    return str(data_dir() / "rooms.db")


def open_address(uri: str, *, config_path: Path | None = None, token: str | None = None) -> Store:
    """The store at `uri`. A server gets `token`, else the one remembered for it."""
    origin = server_origin(uri)
    if origin and not token:
        token = remembered_tokens().get(origin)
    return open_store(uri, token=token if origin else None, accounts=_Accounts(config_path))


def server_origin(uri: str) -> str | None:
    """`scheme://host:port` if the address is a room server's."""
    if not uri.lower().startswith(("http://", "https://")):
        return None
    try:
        parts = urlsplit(uri)
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
    except ValueError:
        raise InputError(
            "The server's address has a bad host or port. Write it as http://host:8765"
        ) from None
    host = parts.hostname or ""
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def env_token_for(uris: Iterable[str]) -> dict[str, str]:
    """`SWARMS_TUI_TOKEN`, for each of a command line's addresses that may be sent it."""
    if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return {}
    origins = {uri: origin for uri in uris if (origin := server_origin(uri))}
    if len(servers := sorted(set(origins.values()))) > 1:
        raise InputError(
            f"{TOKEN_VARIABLE} is for one server, but several are named: {', '.join(servers)}. "
            "Open each in the app once with its own token, which is then remembered, and unset the variable."
        )
    return dict.fromkeys(origins, token)


def remembered_tokens() -> dict[str, str]:
    """Tokens by server origin."""
    path = tokens_path()
    try:
        saved = json.loads(path.read_text("utf-8-sig"))
        if saved["version"] > _TOKENS_VERSION:
            raise FormatError(f"{path} is from a newer swarms-tui. Upgrade to use it.")
        return {origin: token.strip() for origin, token in saved["tokens"].items()}
    except FileNotFoundError, NotADirectoryError:
        return {}
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise FormatError(f"{path} is damaged. Delete it, and join each server again.") from None


def remember_token(uri: str, token: str | None) -> None:
    """Keep a token that the server at `uri` has accepted, for that origin alone. `None` forgets it."""
    origin = server_origin(uri)
    if origin is None or remembered_tokens().get(origin) == token:
        return

    def new_text() -> str:
        tokens = {server: kept for server, kept in {**remembered_tokens(), origin: token}.items() if kept}
        return json.dumps({"version": _TOKENS_VERSION, "tokens": tokens}, indent=2) + "\n"

    rewrite(tokens_path(), new_text, private=True)


def tokens_path() -> Path:
    return data_dir() / "tokens.json"


class _Accounts(Mapping[str, Mapping[str, Any]]):
    """The config's mail accounts. Checking a config is slow, so it waits until a store asks."""

    def __init__(self, config_path: Path | None) -> None:
        self._config_path = config_path

    @cached_property
    def _accounts(self) -> dict[str, dict[str, Any]]:
        folder = config_location(self._config_path).absolute().parent
        accounts = load_config(self._config_path).accounts
        tables = {name: account.model_dump(exclude_none=True) for name, account in accounts.items()}
        for table in tables.values():
            if "ca_file" in table:
                table["ca_file"] = str(folder / Path(table["ca_file"]).expanduser())
        return tables

    def __getitem__(self, name: str) -> Mapping[str, Any]:
        return self._accounts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._accounts)

    def __len__(self) -> int:
        return len(self._accounts)
