"""`Store`: a place that holds rooms."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
lazy from urllib.parse import quote

from ..messages import Message
from ..waking import Unwatch, Wake, wake_every
from .base import CommsChannel

DEFAULT_ROOM = "default"


@dataclass(frozen=True, slots=True)
class RoomInfo:
    name: str
    """What `Store.channel` takes."""
    last_activity: float | None = None
    """Seconds since the epoch."""
    version: str | None = None
    """Differs whenever the room's messages do, so a reader can tell which rooms to look at."""
    title: str | None = None
    """What to show where the name is not for people, as with a mail thread's id."""


@dataclass(frozen=True, slots=True)
class RoomField:
    """Something that a medium must be told to make a room, beyond a name."""

    key: str
    label: str
    hint: str = ""


class Records(ABC):
    """A few durable values beside the rooms, shared by every server on the store.

    A change wakes the store's watchers.
    """

    @abstractmethod
    def all(self) -> dict[str, str]:
        """Every record. Creates nothing."""

    @abstractmethod
    def add(self, key: str, value: str) -> bool:
        """Store a record unless its key is taken, atomically. True if it was stored."""

    @abstractmethod
    def remove(self, key: str) -> bool:
        """True if there was such a record."""


class Store(ABC):
    """Opening one does no I/O. Reading creates nothing, and raises `StoreNotFound` if it is missing."""

    uri: str
    """Opens this store again from any folder. Never holds a secret, so it can be shown and saved."""

    label: str
    """A short name for lists."""

    room: str | None = None
    """The room that the address named, if any."""

    default_room: str | None = DEFAULT_ROOM
    """The room meant when none is named; `None` where one must be named."""

    room_fields: tuple[RoomField, ...] = ()
    """Asked for in place of a name when a room is made."""

    records: Records | None = None

    @classmethod
    @abstractmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        """Open the address. `settings` are `open_store`'s keyword arguments; take those that apply."""

    @abstractmethod
    def rooms(self) -> list[RoomInfo]:
        """The rooms that have messages, in time that does not grow with their size."""

    @abstractmethod
    def channel(self, name: str) -> CommsChannel:
        """One room, without I/O. It need not exist yet: its first post makes it, and the store too."""

    def new_room(self, values: Mapping[str, str]) -> tuple[str, CommsChannel]:
        """A room's name and channel, from the answers to `room_fields` (or, with none, from `name`)."""
        return values["name"], self.channel(values["name"])

    def room_uri(self, name: str) -> str:
        """The address of one room."""
        return f"{self.uri}#{quote(name, safe='@')}"

    def create(self) -> None:  # noqa: B027 - most media need nothing made
        """Make the store if it is missing."""

    def keep_indexed(self) -> None:  # noqa: B027 - most media have no index
        """Build and maintain a search index in the background, until `close`. Returns at once."""

    def whoami(self) -> str | None:
        """The name that the medium gives our posts, if it sets one, as a server does for a personal token."""
        return None

    def watch(self, wake: Wake) -> Unwatch:
        """Call `wake` when `rooms()` may have changed. It never blocks or raises."""
        return wake_every(2.0, wake)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[tuple[str, Message]]:
        """`CommsChannel.search` over every room, as (room, message), newest first where times are known."""
        hits = [
            (room.name, message)
            for room in self.rooms()
            for message in self.channel(room.name).search(words, speaker=speaker, limit=limit)
        ]
        return sorted(hits, key=lambda hit: -(hit[1].time or 0))[:limit]

    def close(self) -> None:  # noqa: B027 - most media hold nothing open
        """Let go of connections and threads, those of its channels too."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
