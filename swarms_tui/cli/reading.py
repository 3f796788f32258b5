"""What the commands that read a room share."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from time import monotonic
lazy import difflib

import swarms_room
from swarms_room import START, ChannelError, CommsChannel, Message, Page, Store, StoreNotFound, room_name

from .exits import note

_REMEMBERED = 2000


def readable_room(store: Store, room: str | None, *, waiting: bool = False) -> CommsChannel:
    """The room meant. An empty one, which may be a slip, gets a note.

    A missing store is an error. So is a missing transcript, unless we are `waiting` for its first post.
    """
    name = room_name(store, room)
    channel = store.channel(name)
    if not channel.page(limit=1).messages:
        hint = _other_rooms(store, name)
        if isinstance(channel, swarms_room.FileChannel):
            if not waiting and not Path(channel.path).exists():
                raise StoreNotFound(f"There is no file at {channel.path}.{hint}")
            hint = f" Each starts with a line such as '## @Ana'.{hint}"
        note(f"No messages in {store.room_uri(name)}.{hint}")
    return channel


def _other_rooms(store: Store, name: str) -> str:
    try:
        others = [room.name for room in store.rooms() if room.name != name]
    except StoreNotFound:
        raise
    except ChannelError:
        # Some servers cannot list their rooms.
        return ""
    if nearest := difflib.get_close_matches(name, others, n=1):
        return f" Did you mean {nearest[0]!r}?"
    return " `swarms-tui rooms` lists the rooms that have some." if others else ""


def news(channel: CommsChannel, seen: Page, timeout: float | None = None) -> Iterator[list[Message]]:
    """The messages that follow a page, as they come. It outlasts an outage, an edit and a clear."""
    deadline = None if timeout is None else monotonic() + timeout
    recent = deque(map(_identity, seen.messages), maxlen=_REMEMBERED)
    cursor = seen.cursor
    while True:
        with closing(channel.follow(cursor, None if deadline is None else deadline - monotonic())) as pages:
            for page in pages:
                fresh = _unseen(page, Counter(recent)) if page.reset else list(page.messages)
                if fresh is None:
                    break
                recent.extend(map(_identity, fresh))
                yield fresh
            else:
                return
        note("The room was cleared or rewritten. Reading it from its start.")
        recent.clear()
        cursor = START


def _unseen(page: Page, seen: Counter[int]) -> list[Message] | None:
    """What is new or changed after the first message that was seen before; `None` if none was."""
    fresh: list[Message] | None = None
    for message in page.messages:
        if seen[identity := _identity(message)]:
            seen[identity] -= 1
            fresh = fresh or []
        elif fresh is not None:
            fresh.append(message)
    return fresh


def _identity(message: Message) -> int:
    return hash((message.id, message.time, message.agent_name, message.content))
