"""What the flows that copy things out share: the clipboard, a file, and a new room."""

import asyncio
import os
import re
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TextIO
from urllib.parse import unquote
from urllib.request import url2pathname

from swarms_room import InputError, check_name, new_id

from ..addresses import default_store_uri, open_address
from ..screens.chat import ChatScreen
from ..screens.dialogs import Blank, Confirm, Form
from ..session.session import Session
from ..session.shelf import Shelf

_PATIENCE_SECONDS = 0.5


def copy(chat: ChatScreen, text: str, advice: str = "") -> None:
    chat.app.copy_to_clipboard(text)
    chat.notify(f"Sent {len(text):,} characters to the terminal's clipboard. {advice}".strip(), markup=False)


async def patiently[T](chat: ChatScreen, doing: str, work: Awaitable[T]) -> T:
    """Say what is going on, if it takes long."""
    timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, chat.notice, doing)
    try:
        return await work
    finally:
        timer.cancel()


def file_name(title: str, ending: str) -> str:
    stem = "-".join(re.findall(r"\w+", title))[:40] or "room"
    return f"{stem}-{datetime.now():%Y%m%d-%H%M}.{ending}"


class Destination:
    """A file to write, whole or not at all. Making one blocks, and raises if it must not be written."""

    def __init__(self, typed: str, in_use: list[str]) -> None:
        if not typed or "\0" in typed:
            raise InputError("Name a file.")
        self.path = Path(os.path.realpath(os.path.expanduser(typed)))  # noqa: PTH111 - allows `~x.md`
        self.existed = self.path.exists()
        if self.existed and not self.path.is_file():
            raise InputError(f"{self.path} is not a plain file. Choose another name.")
        if not self.path.parent.is_dir():
            raise InputError(f"There is no folder {self.path.parent}.")
        for address in in_use:
            with suppress(OSError, ValueError):  # Most addresses are no file's.
                if self.path.samefile(_as_path(address)):
                    break
        else:
            return
        raise InputError(f"{self.path} holds an open room, and is never overwritten. Choose another name.")

    def write(self, fill: Callable[[TextIO], object]) -> None:
        draft = self.path.with_name(f".{new_id()}.part")
        try:
            with draft.open("x", encoding="utf-8", newline="") as file:
                fill(file)
            if self.existed:
                shutil.copymode(self.path, draft)
            else:
                self.path.touch(exist_ok=False)  # One that has appeared since was not asked about.
            draft.replace(self.path)
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror or error}.") from None
        finally:
            draft.unlink(missing_ok=True)


def _as_path(address: str) -> str:
    if address.startswith("sqlite:///"):
        return unquote(address.removeprefix("sqlite:///"))
    return url2pathname(address, require_scheme=True) if address.startswith("file://") else address


async def ask_destination(chat: ChatScreen, title: str, suggested: str) -> Destination | None:
    def accept(values: dict[str, str]) -> Destination:
        return Destination(values["path"], _in_use(chat.session))

    blank = Blank("path", "File", value=suggested)
    target = await chat.ask(Form(title, [blank], accept, f"In {Path.cwd()}"))
    return await _if_allowed(chat, target) if target else None


async def destination(chat: ChatScreen, typed: str) -> Destination | None:
    """`None` if there is such a file and the person would keep it."""
    return await _if_allowed(chat, await asyncio.to_thread(Destination, typed, _in_use(chat.session)))


def _in_use(session: Session) -> list[str]:
    rooms = [shelf.store.room_uri(room) for shelf in session.shelves.values() for room in shelf.rooms]
    return [*session.shelves, *session.visits, *rooms]


async def _if_allowed(chat: ChatScreen, target: Destination) -> Destination | None:
    question = Confirm("This file exists", f"Replace {target.path}?", "Replace", suggested=False)
    may_write = await chat.ask(question) if target.existed else True
    return target if may_write else None


async def takes_copies(shelf: Shelf) -> bool:
    """Not a server that puts our name on every post, nor mail, where each would be sent."""
    return not shelf.store.room_fields and await shelf.call(lambda store: store.whoami()) is None


async def own_shelf(session: Session) -> Shelf:
    store = open_address(default_store_uri())
    await asyncio.to_thread(store.create)
    shelf = session.add_store(store)
    if shelf.store is not store:
        await asyncio.to_thread(store.close)
    await shelf.answered.wait()
    return shelf


async def ask_new_room(chat: ChatScreen, title: str, shelf: Shelf, stem: str, note: str) -> str | None:
    def accept(values: dict[str, str]) -> str:
        name = check_name(values["name"].removeprefix("#"), "room's name")
        if name in shelf.rooms:
            raise InputError(f"{shelf.store.label} has a room called {name} already.")
        shelf.store.channel(name)  # Raises for a name that the medium cannot have.
        return name

    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(shelf.rooms) + 2))
    blank = Blank("name", "New room", value=next(name for name in names if name not in shelf.rooms))
    return await chat.ask(Form(title, [blank], accept, note))
