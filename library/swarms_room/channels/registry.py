"""From an address to a store or a room."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Self
from urllib.parse import unquote, urlsplit
lazy from importlib.metadata import entry_points

from ..errors import InputError, unknown_name
from .base import CommsChannel
from .store import DEFAULT_ROOM, RoomInfo, Store
lazy from .file import FileStore
lazy from .paths import full_path, split_room
lazy from .sqlite import SqliteStore

ENTRY_POINT_GROUP = "swarms_room.channels"

Opener = type[Store] | Callable[[str], CommsChannel]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_SURROGATE = re.compile("[\ud800-\udfff]")
_registered: dict[str, Opener] = {}


def register_scheme(scheme: str, opener: Opener) -> None:
    """Serve `scheme://` addresses with a `Store` subclass, or with a callable from address to channel."""
    _registered[scheme.lower()] = opener


def open_store(uri: str | os.PathLike[str], **settings: Any) -> Store:
    """The store at an address or path. Nothing is read or created yet.

    `settings` carry what does not belong in an address: `token` for a room server, `accounts` for mail,
    and `disposable` for a SQLite file that holds only live state.
    """
    address = os.fspath(uri)
    if not address.strip():
        raise InputError("The address is empty. Give a path such as chat.db, or a URI.")
    if _SURROGATE.search(address):
        raise InputError("The address is not valid Unicode.")
    match = _SCHEME.match(address)
    opener = _find_opener(match[1].lower()) if match else _opener_for_path(address)
    if isinstance(opener, type) and issubclass(opener, Store):
        return opener.from_uri(address, settings)
    return ChannelStore.from_uri(address, {"open": opener})


def open_channel(uri: str | os.PathLike[str], room: str | None = None, **settings: Any) -> CommsChannel:
    """The room at an address. `room` does what a `#fragment` does."""
    store = open_store(uri, **settings)
    channel = store.channel(room_name(store, room))
    channel._in_store = False  # Nobody holds the store, so closing the channel must end its connections.
    return channel


def room_name(store: Store, room: str | None = None) -> str:
    """The room meant: the one asked for, else the address's, else the store's default."""
    if name := room or store.room or store.default_room:
        return name
    raise InputError(f"{store.uri} holds several rooms. Name one, as in {store.room_uri('NAME')}")


def split_fragment(uri: str) -> tuple[str, str | None]:
    """An address without its `#room`, and that room."""
    base, _, fragment = uri.partition("#")
    return base, unquote(fragment) or None


def without_secrets(uri: str) -> str:
    """An address without its password and query, either of which may hold a secret."""
    parts = urlsplit(uri)
    credentials, _, host = parts.netloc.rpartition("@")
    user = credentials.partition(":")[0]
    return f"{parts.scheme}://{user}{'@' if user else ''}{host}{parts.path}"


def _find_opener(scheme: str) -> Opener:
    if scheme not in _registered:
        installed = entry_points(group=ENTRY_POINT_GROUP)
        if scheme not in installed.names:
            raise unknown_name("address scheme", scheme, sorted({*installed.names, *_registered}))
        _registered[scheme] = installed[scheme].load()
    return _registered[scheme]


def _opener_for_path(path: str) -> Opener:
    # Not by way of the entry points: a scan of those would cost more than the whole of a short command.
    base = split_room(path)[0]
    if base.lower().endswith((".md", ".txt", "/", os.sep)) or os.path.isdir(full_path(base)):  # noqa: PTH112
        return FileStore
    return SqliteStore


class ChannelStore(Store):
    """The store of a scheme that has only a channel: it lists the rooms opened through it."""

    def __init__(self, uri: str, open_room: Callable[[str], CommsChannel]) -> None:
        self._address, self.room = split_fragment(uri)
        self.uri = self.label = without_secrets(self._address)
        self._open_room = open_room
        self._names = {self.room or DEFAULT_ROOM: None}

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        return cls(uri, settings["open"])

    def rooms(self) -> list[RoomInfo]:
        return [RoomInfo(name) for name in list(self._names)]

    def channel(self, name: str) -> CommsChannel:
        self._names[name] = None
        return self._open_room(self._address + self.room_uri(name).removeprefix(self.uri))
