"""The URLs of a server and its rooms."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from ..store import DEFAULT_ROOM
from .link import check_url

_ROOM_PATH = re.compile(r"(.*)/channels/([^/]+)/?")


@dataclass(frozen=True, slots=True, repr=False)
class Address:
    given: str
    """As it was typed, less any fragment. On a plain server, this is a room."""
    base: str
    query: str
    room: str | None
    """The room that the path names."""

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = urlsplit(check_url(url))
        match = _ROOM_PATH.fullmatch(parts.path)
        path, room = (match[1], unquote(match[2])) if match else (parts.path.rstrip("/"), None)
        query = f"?{parts.query}" if parts.query else ""
        return cls(url.partition("#")[0], f"{parts.scheme}://{parts.netloc}{path}", query, room)

    @property
    def own_room(self) -> str:
        return self.room or DEFAULT_ROOM

    def of_server(self, call: str) -> str:
        return f"{self.base}/{call}{self.query}"

    def of_room(self, name: str, call: str = "") -> str:
        return self.of_server(room_path(name) + (f"/{call}" if call else ""))

    def of_plain_room(self, name: str) -> str:
        return self.given if name == self.own_room else self.of_room(name)


def room_path(name: str) -> str:
    # As a path, a bare "." or ".." would mean another place.
    return "channels/" + (name.replace(".", "%2E") if name in (".", "..") else quote(name, safe="@"))
