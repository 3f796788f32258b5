"""Reading a joined room on from a bookmark."""

from collections.abc import Sequence
from typing import NamedTuple

from ..messages import Message
from .bookmark import Bookmark
from .room import Room

_PAGE = 200
_CONTEXT = 20


class Unread(NamedTuple):
    start: Bookmark
    """The place just before the messages."""
    messages: Sequence[Message]
    more: bool


async def end_of(room: Room) -> Bookmark:
    return Bookmark.at_end_of(await room.read(lambda channel: channel.page(limit=_CONTEXT)))


async def unread(room: Room, place: Bookmark) -> Unread:
    page = await room.read(lambda channel: channel.page(after=place.cursor, limit=_PAGE))
    start, messages = place.unread(page)
    return Unread(start, await room.described(messages, start.since), page.more and not page.reset)
