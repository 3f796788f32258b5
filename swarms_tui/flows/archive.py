"""Exporting a room, clearing it, and restoring it."""

import asyncio
from functools import partial
from pathlib import PurePath

import swarms_room
from swarms_room import CommsChannel, InputError, Worker

from ..cleared import KeptCopy, clear_keeping_copy, kept_copies
from ..screens.chat import ChatScreen
from ..screens.dialogs import Confirm
from ..screens.parts import Item, Menu, keyed
from ..session.shelf import Shelf
from ..session.visit import Visit
from ..times import ago
from ..widgets.ink import Ink
from .saving import ask_destination, ask_new_room, destination, file_name, own_shelf, patiently, takes_copies

_FORMATS = {
    "md": ("Markdown", "opens again as a room"),
    "json": ("JSON", "every field of every message"),
    "html": ("HTML", "one page that loads nothing else"),
}
_ENDINGS = {".md": "md", ".markdown": "md", ".txt": "md", ".json": "json", ".html": "html", ".htm": "html"}


async def export(chat: ChatScreen, typed: str) -> None:
    visit, ink = chat.visit, Ink(chat.app.current_theme)
    format = _ENDINGS.get(PurePath(typed).suffix.lower())
    if format:
        target = await destination(chat, typed)
    else:
        items = [keyed(ink, ending[0], ending, *words) for ending, words in _FORMATS.items()]
        if not (format := await chat.ask(Menu(f"Export {visit.title}", items))):
            return
        suggested = f"{typed}.{format}" if typed else file_name(visit.title, format)
        target = await ask_destination(chat, f"Export as {_FORMATS[format][0]}", suggested)
    if target is None:
        return
    format = _ENDINGS.get(target.path.suffix.lower(), format)

    def write(channel: CommsChannel) -> None:
        target.write(lambda file: swarms_room.export(channel, format, file, title=visit.title))

    await patiently(chat, f"Exporting {visit.title}…", visit.room.read(write, lane="copy"))
    chat.notice(f"Exported {visit.title} to {target.path}")


async def clear(chat: ChatScreen, _: str) -> None:
    visit = chat.visit
    if visit.shelf.named_by_store:
        raise InputError("Only the server's admin token can clear a room.")
    _refuse_if_busy(visit)
    question = (
        f"Remove every message of {visit.title} from {visit.shelf.store.label}, for everyone?\n\n"
        f"A copy is kept on this machine, and {chat.keymap.label('room.restore')} brings it back."
    )
    if not await chat.ask(Confirm("Clear this room", question, "Clear", suggested=False)):
        return
    _refuse_if_busy(visit)
    work = partial(clear_keeping_copy, store=visit.shelf.store, room=visit.room.name, title=visit.title)
    copy = await patiently(chat, "Copying the room before it is cleared…", visit.room.read(work, lane="copy"))
    visit.shelf.refresh()
    chat.notice(
        f"Cleared {visit.title}. {chat.keymap.label('room.restore')} brings back its {_size(copy.count)}."
    )


def _refuse_if_busy(visit: Visit) -> None:
    if visit.busy or visit.room.company.runs:
        raise InputError("A run or a post is under way here. Clear the room once it is over.")


async def restore(chat: ChatScreen, _: str) -> None:
    copies, troubles = await asyncio.to_thread(kept_copies)
    for trouble in troubles:
        chat.notice(trouble, "warning")
    if not copies:
        chat.notice("There is no copy of a cleared room to restore.")
        return
    ink = Ink(chat.app.current_theme)
    items = [
        Item(
            copy,
            ink(f"# {copy.title}", "primary", bold=True),
            ink(f"{_size(copy.count)} · {ago(copy.time)}", "muted"),
            ink(f"  {copy.store_uri}", "muted"),
        )
        for copy in copies
    ]
    keys = "↑↓ move · Enter restores · Esc closes"
    copy = await chat.ask(Menu("Restore a cleared room", items, keys=keys, wide=True))
    if not (copy and (place := await _restoring_place(chat, copy))):
        return
    shelf, room = place
    worker = Worker()
    try:
        work = worker(lambda: copy.copy_into(shelf.store.channel(room)))
        count = await patiently(chat, f"Restoring {copy.title}…", work)
    finally:
        worker.close()
    shelf.refresh()
    chat.enter(shelf, room).visit.room.reload()
    # Not a notice, which could land above the messages that are on their way.
    chat.notify(f"Restored {_size(count)}." if count else "The room has all of that copy already.")


async def _restoring_place(chat: ChatScreen, copy: KeptCopy) -> tuple[Shelf, str] | None:
    """The room that it came from where that can be, and otherwise a new one in the user's own store."""
    shelf = chat.session.shelves.get(copy.store_uri)
    if shelf and shelf.ready and await takes_copies(shelf):
        if not await shelf.call(lambda store: store.channel(copy.room).page(limit=1).messages):
            return shelf, copy.room
        ink = Ink(chat.app.current_theme)
        items = [
            keyed(ink, "n", "new", "Restore into a new room"),
            keyed(ink, "a", "after", "Add the copy after those messages"),
        ]
        choice = await chat.ask(Menu(f"{copy.title} has messages", items))
        if choice != "new":
            return (shelf, copy.room) if choice else None
        note = f"In {shelf.store.label}."
    else:
        why = "cannot take other people's messages from you" if shelf and shelf.ready else "is not open"
        shelf, note = (
            await own_shelf(chat.session),
            f"{copy.store_uri} {why}, so it goes into your own store.",
        )
    name = await ask_new_room(chat, "Restore", shelf, f"{copy.title[:60]}-restored", note)
    return (shelf, name) if name else None


def _size(count: int) -> str:
    return f"{count:,} message{'s' * (count != 1)}"
