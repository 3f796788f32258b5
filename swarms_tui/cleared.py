"""Clearing a room only once it has been copied, and the copies that are kept.

Each is a SQLite store of one room. Its record is written last, so a copy without one is not whole.
"""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from swarms_room import (
    ChannelError,
    CommsChannel,
    FormatError,
    Store,
    SwarmsRoomError,
    copy_room,
    new_id,
    open_store,
)

from .files import make_private_folder
from .paths import data_dir

_VERSION = 1
_RECORD = "cleared"
_ROOM = "default"


@dataclass(frozen=True, slots=True)
class KeptCopy:
    path: Path
    store_uri: str
    room: str
    title: str
    time: float
    count: int

    def copy_into(self, target: CommsChannel) -> int:
        """Add the messages that `target` lacks, after any that it has."""
        with open_store(self.path) as store:
            return copy_room(store.channel(_ROOM), target, append=True)


def copies_folder() -> Path:
    return data_dir() / "cleared"


def clear_keeping_copy(channel: CommsChannel, store: Store, room: str, title: str) -> KeptCopy:
    newest = channel.page(limit=1)
    if not newest.messages:
        raise ChannelError("This room is empty already.")
    path = copies_folder() / f"{datetime.now():%Y%m%d-%H%M%S}-{new_id()[-8:]}.db"
    try:
        make_private_folder(path.parent)
        with open_store(path) as kept:
            count = copy_room(channel, kept.channel(_ROOM), until=newest.messages[-1].cursor)
            facts = {"store": store.uri, "room": room, "title": title, "time": time.time(), "count": count}
            assert kept.records
            kept.records.add(_RECORD, json.dumps({"version": _VERSION, **facts}))
        copy = _read(path)
        assert copy
        since = channel.page(after=newest.cursor, limit=1)
        if since.messages or since.reset:
            raise ChannelError("The room changed while it was being copied. Try again.")
    except (SwarmsRoomError, OSError) as error:
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()
        raise ChannelError(f"Nothing was cleared. {error}") from None
    # The copy stays even if this fails, as a store that did not answer may still have obeyed.
    channel.clear()
    return copy


def kept_copies() -> tuple[list[KeptCopy], list[str]]:
    """The copies, newest first, and a line on each file that cannot be read."""
    copies: list[KeptCopy] = []
    troubles = []
    for path in copies_folder().glob("*.db"):
        try:
            copies += filter(None, [_read(path)])
        except SwarmsRoomError as error:
            troubles.append(str(error))
    return sorted(copies, key=lambda copy: -copy.time), troubles


def _read(path: Path) -> KeptCopy | None:
    with open_store(path) as store:
        record = store.records.all().get(_RECORD) if store.records else None
    if record is None:
        return None
    try:
        facts = json.loads(record)
        if facts["version"] > _VERSION:
            raise FormatError(f"{path} is from a newer swarms-tui. Upgrade to restore it.")
        names = str(facts["store"]), str(facts["room"]), str(facts["title"])
        return KeptCopy(path, *names, float(facts["time"]), int(facts["count"]))
    except ValueError, KeyError, TypeError:
        raise FormatError(f"{path} no longer says where it is from. It still opens as a store.") from None
