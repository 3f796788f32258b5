"""Opening stores, at launch and later, and asking before one is created."""

import asyncio
from contextlib import suppress

from swarms_room import ChannelUnavailable, Store, StoreNotFound, SwarmsRoomError

from ..addresses import default_store_uri, open_address
from ..screens.chat import ChatScreen
from ..session.opening import Opening
from ..session.shelf import Shelf
lazy from ..screens.dialogs import Confirm

_PATIENCE_SECONDS = 1.5
_INDEXING_DELAY = 2.0


async def open_at_launch(chat: ChatScreen, opening: Opening) -> None:
    """Raises if the first address given cannot be used, which ends the app with that one line."""
    session = chat.session
    chat.restyle()
    if opening.stores:
        shelves = [session.add_store(store, token) for store, token in opening.stores]
        await admit(chat, shelves[0])
        enter_store(chat, shelves[0], opening.room or opening.stores[0][0].room)
        for shelf in dict.fromkeys(shelves[1:]):
            try:
                await admit(chat, shelf)
            except SwarmsRoomError as error:
                chat.notice(str(error), "error")
    else:
        own = open_address(default_store_uri())
        await asyncio.to_thread(own.create)
        shelf = session.add_store(own)
        for uri in await session.memory.state.stores.all():
            session.reopen(uri)
        if not opening.room:
            shelf = session.shelves.get(session.memory.values.get("store", ""), shelf)
        await _first_answer(shelf)
        enter_store(chat, shelf, opening.room)
    try:
        await session.resend_outbox()
    except SwarmsRoomError as error:
        chat.notice(str(error), "warning")
    await asyncio.sleep(_INDEXING_DELAY)
    session.keep_indexed()


async def open_another(chat: ChatScreen, store: Store, token: str | None) -> None:
    if token and (earlier := chat.session.shelves.get(store.uri)):
        await chat.session.remove_store(earlier, forget=False)
    shelf = chat.session.add_store(store, token)
    await admit(chat, shelf)
    enter_store(chat, shelf, store.room)


async def admit(chat: ChatScreen, shelf: Shelf) -> None:
    """Keep a store that answers, or may later. Offer to create a missing one. Close any other, and raise."""
    await _first_answer(shelf)
    error = shelf.error
    if not isinstance(error, SwarmsRoomError) or isinstance(error, ChannelUnavailable):
        return
    try:
        if not (isinstance(error, StoreNotFound) and await _may_create(chat, shelf)):
            raise error
        await shelf.create()
    except SwarmsRoomError:
        await chat.session.remove_store(shelf, forget=False)
        raise


def enter_store(chat: ChatScreen, shelf: Shelf, room: str | None) -> None:
    if name := room or chat.session.usual_room(shelf):
        chat.enter(shelf, name)
    elif shelf.trouble:
        chat.notice(shelf.trouble, "error")
    else:
        chat.notice(f"{shelf.store.label} is open. {chat.keymap.label('room.join')} makes a room there.")


async def _first_answer(shelf: Shelf) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await shelf.answered.wait()


async def _may_create(chat: ChatScreen, shelf: Shelf) -> bool:
    question = f"There is nothing at this address yet:\n\n{shelf.store.uri}\n\nCreate it?"
    return bool(await chat.ask(Confirm("New store", question, "Create")))
