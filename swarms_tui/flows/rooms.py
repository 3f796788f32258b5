"""Moving between rooms, making them, and opening and closing addresses."""

from swarms_room import InputError, Store, check_name

from ..addresses import open_address
from ..screens.chat import ChatScreen
from ..screens.dialogs import Blank, Choice, Confirm, Form, Picker
from ..session.shelf import Shelf
from ..times import ago
from .stores import enter_store, open_another

Place = tuple[Shelf, str]

_ADDRESS_ENDINGS = (".db", ".sqlite", ".sqlite3", "/")


async def switch(chat: ChatScreen, _: str) -> None:
    """Mentions come first, then other news, then the most recent."""

    def urgency(place: Place) -> tuple[bool, bool, bool, float]:
        shelf, name = place
        unread, info = shelf.unread.get(name), shelf.rooms.get(name)
        return (
            place == here,
            not (unread and unread.mentioned),
            not unread,
            -((info and info.last_activity) or 0),
        )

    def choice(place: Place) -> Choice[Place]:
        shelf, name = place
        unread, info = shelf.unread.get(name), shelf.rooms.get(name)
        details = (
            f"{unread.count} new" if unread else "",
            shelf.store.label,
            ago(info.last_activity if info else None),
        )
        return Choice(place, shelf.title(name), " · ".join(filter(None, details)))

    def make(name: str) -> Choice[Place]:
        return Choice((shelf, name), f"Make the room {name}", shelf.store.label)

    here, shelf = _here(chat), _current_shelf(chat)
    choices = [choice(place) for place in sorted(_places(chat), key=urgency)]
    if place := await chat.ask(Picker("Rooms", choices, otherwise=None if shelf.store.room_fields else make)):
        chat.enter(*place)


async def join(chat: ChatScreen, name: str) -> None:
    if "://" in name or name.partition("#")[0].endswith(_ADDRESS_ENDINGS):
        await open_store(chat, name)
        return
    shelf, name = _current_shelf(chat), name.removeprefix("#")
    if name in shelf.rooms or (name and not shelf.store.room_fields):
        chat.enter(shelf, shelf.store.new_room({"name": name})[0] if name not in shelf.rooms else name)
        return

    def make(values: dict[str, str]) -> str:
        if "name" in values:
            values["name"] = check_name(values["name"].removeprefix("#"), "room's name")
        return shelf.store.new_room(values)[0]

    blanks = [Blank(field.key, field.label, field.hint) for field in shelf.store.room_fields]
    note = f"In {shelf.store.label}. Others see a new room once it has a post."
    if made := await chat.ask(Form("Join or make a room", blanks or [Blank("name", "Name")], make, note)):
        chat.enter(shelf, made)


async def open_store(chat: ChatScreen, uri: str) -> None:
    def accept(values: dict[str, str]) -> tuple[Store, str | None]:
        token = values.get("token") or None
        return open_address(values["uri"], config_path=chat.session.config_path, token=token), token

    blanks = [
        Blank("uri", "Address", "chat.db, notes/, http://host:8765, postgresql://…"),
        Blank("token", "Token", "For a room server, the first time", secret=True),
    ]
    if opened := accept({"uri": uri}) if uri else await chat.ask(Form("Open an address", blanks, accept)):
        await open_another(chat, *opened)


async def close_store(chat: ChatScreen, _: str) -> None:
    session, shelf = chat.session, _current_shelf(chat)
    if any(visit.busy for visit in session.visits.values() if visit.shelf is shelf):
        question = "Runs there will stop, and unsent posts will wait for the next launch. Close it?"
        if not await chat.ask(Confirm(shelf.store.label, question, "Close", suggested=False)):
            return
    await session.remove_store(shelf)
    if session.shelves:
        enter_store(chat, _current_shelf(chat), None)


async def next_room(chat: ChatScreen, _: str) -> None:
    _step(chat, 1)


async def previous_room(chat: ChatScreen, _: str) -> None:
    _step(chat, -1)


async def next_unread(chat: ChatScreen, _: str) -> None:
    news = [(shelf, name) for shelf, name in _places(chat) if name in shelf.unread]
    if news := [place for place in news if place != _here(chat)]:
        chat.enter(*max(news, key=lambda place: place[0].unread[place[1]].mentioned))
    else:
        chat.notify("No other room has news.")


def _step(chat: ChatScreen, step: int) -> None:
    if places := _places(chat):
        here = _here(chat)
        chat.enter(*places[(places.index(here) + step) % len(places) if here in places else 0])


def _places(chat: ChatScreen) -> list[Place]:
    session = chat.session
    return [(shelf, name) for shelf in session.shelves.values() for name in shelf.names]


def _here(chat: ChatScreen) -> Place | None:
    visit = chat.session.current
    return (visit.shelf, visit.room.name) if visit else None


def _current_shelf(chat: ChatScreen) -> Shelf:
    """The current room's store, unless a store with no room to enter was opened after it."""
    session = chat.session
    if not session.shelves:
        raise InputError(f"No address is open. {chat.keymap.label('store.open')} opens one.")
    newest = list(session.shelves.values())[-1]
    return session.current.shelf if session.current and newest.names else newest
