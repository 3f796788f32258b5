"""`HttpStore`: the rooms of one server."""

from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from ...messages import Message
from ...waking import Unwatch, Wake
from ..http_wire import Hit, Identity
from ..registry import split_fragment, without_secrets
from ..store import RoomInfo, Store
from .address import Address, room_path
from .channel import HttpChannel
from .link import Link
from .mirrors import RoomListMirror

_POLL_SECONDS = 2.0


class HttpStore(Store):
    """A plain server cannot list its rooms, so there the list holds those opened through this store."""

    def __init__(self, url: str, token: str | None = None, timeout: float = 30.0) -> None:
        self._address = address = Address.parse(url)
        self._link = Link(url, {"Authorization": f"Bearer {token.strip()}"} if token else {}, timeout)
        self.room = split_fragment(url)[1] or address.room
        self._base = without_secrets(address.base)
        # A path that names no room may itself be one, on a plain server, and is kept to the letter.
        self._has_own_path = address.room is None and bool(urlsplit(self._base).path)
        self.uri = without_secrets(address.given) if self._has_own_path else self._base
        self.label = self._base.partition("://")[2]
        self._probe_url = address.of_plain_room(self.room) if self.room else address.given
        self._mirror = RoomListMirror(self._link, address.of_server("events"), self._probe_url, _POLL_SECONDS)
        self._channels: dict[str, HttpChannel] = {}

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        return cls(uri, settings.get("token"))

    def rooms(self) -> list[RoomInfo]:
        if (delivered := self._mirror.rooms()) is not None:
            return delivered
        if self._is_room_server():
            return self._link.call("GET", self._address.of_server("channels"), list[RoomInfo])
        names = list(self._channels) or [self.room or self._address.own_room]
        pages = {name: self.channel(name).page(limit=1) for name in names}
        return [RoomInfo(name, version=page.cursor) for name, page in pages.items() if page.messages]

    def channel(self, name: str) -> HttpChannel:
        if name not in self._channels:
            made = HttpChannel._of_store(self._link, self._address, name, self._mirror.note_write)
            self._channels.setdefault(name, made)
        return self._channels[name]

    def room_uri(self, name: str) -> str:
        if self._has_own_path:
            return self.uri if name == self._address.own_room else super().room_uri(name)
        return f"{self._base}/{room_path(name)}"

    def whoami(self) -> str | None:
        if not self._is_room_server():
            return None
        return self._link.call("GET", self._address.of_server(""), Identity).name

    def watch(self, wake: Wake) -> Unwatch:
        return self._mirror.watchers.add(wake)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[tuple[str, Message]]:
        if not self._is_room_server():
            return super().search(words, speaker=speaker, limit=limit)
        query = {"words": words, "speaker": speaker, "limit": limit}
        hits = self._link.call("GET", self._address.of_server("search"), list[Hit], query=query)
        return [(hit.room, hit.message) for hit in hits]

    def close(self) -> None:
        self._mirror.close()
        for channel in list(self._channels.values()):
            channel.close()
        self._link.close()

    def _is_room_server(self) -> bool:
        return self._link.is_room_server(self._probe_url)
