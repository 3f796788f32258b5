"""Searching, and jumping to a hit."""

from swarms_room import Worker

from ..screens.chat import ChatScreen
from ..screens.search import Search
from ..session.finding import in_room, in_store


async def search(chat: ChatScreen, typed: str) -> None:
    session, visit = chat.session, chat.session.current
    workers = {shelf: Worker() for shelf in session.shelves.values()}
    stores = [in_store(shelf, worker) for shelf, worker in workers.items()]
    speakers = [*(session.speakers(visit) if visit else ()), *session.troupe.agents]
    try:
        hit = await chat.ask(Search(typed, in_room(visit) if visit else None, stores, speakers))
    finally:
        for worker in workers.values():
            worker.close()
    if hit:
        await chat.enter(hit.shelf, hit.room).go_to(hit.cursor)
        if chat.transcript.selected:
            chat.set_focus(chat.transcript)
