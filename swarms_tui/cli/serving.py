"""What `serve` and `token` share: the served store, its tokens, and the command that joins it."""

import hashlib
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from swarms_room import InputError, Store, StoreNotFound, open_store
lazy from swarms_room.server import Tokens

from ..addresses import TOKEN_VARIABLE, open_address, server_origin
from ..paths import data_dir
lazy from ..files import make_private_folder

DEFAULT_PORT = 8765


@contextmanager
def open_served(uri: str | None, config_path: Path | None, *, create: bool) -> Iterator[tuple[Store, Tokens]]:
    """The store at `uri`, or the server's own, and its tokens. Unless told to `create`, it makes nothing."""
    if uri and server_origin(uri):
        raise InputError("Give the store that the server keeps its rooms in, not a server's address.")
    with ExitStack() as stack:
        address = str(data_dir() / "server.db") if uri is None else uri
        store = holder = stack.enter_context(open_address(address, config_path=config_path))
        if create and store.records is not None:
            with suppress(StoreNotFound):
                store.rooms()  # A damaged store is refused before a token is written into it.
        if store.records is None:
            name = hashlib.sha256(store.uri.encode()).hexdigest()[:16]
            holder = stack.enter_context(open_store(data_dir() / f"server-tokens-{name}.db"))
        if create and (uri is None or holder is not store):
            make_private_folder(data_dir())
        yield store, Tokens(holder)


def check_public_url(url: str | None) -> None:
    if url is not None and not server_origin(url):
        raise InputError("--url must start with http:// or https://")


def join_command(secret: str, url: str) -> str:
    return f"{TOKEN_VARIABLE}={secret} swarms-tui {shlex.quote(url)}"
