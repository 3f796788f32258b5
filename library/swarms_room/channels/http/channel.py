"""`HttpChannel`: one room on a server."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import httpx
import msgspec

from ...batching import batches
from ...live.base import Live
from ...live.http import HttpLive
from ...messages import Message, Row, check_message, check_name, new_id
from ...waking import Unwatch, Wake
from ..base import StoredChannel
from ..http_wire import MAX_BATCH_MESSAGES, Done
from ..paging import Listing, Page
from ..registry import without_secrets
from .address import Address
from .link import Link
from .mirrors import RoomMirror

_POST_ATTEMPTS = 4
_BATCH_CHARS = 2_000_000


class _PlainRow(msgspec.Struct):
    agent_name: Any
    content: Any


class HttpChannel(StoredChannel):
    """A room at a URL, such as `https://host/channels/research`.

    A plain server needs three calls on that URL: GET lists `{"agent_name", "content"}` objects, POST
    adds one and DELETE clears them. `swarms-tui serve` adds pages, ids, search and live events.
    An answer other than 2xx raises an `httpx.HTTPStatusError` that is also one of our own errors.
    """

    def __init__(self, url: str, headers: Mapping[str, str] | None = None, timeout: float = 30.0) -> None:
        address = Address.parse(url)
        self._attach(Link(url, headers, timeout), address, address.own_room, lambda: None)

    @classmethod
    def _of_store(cls, link: Link, address: Address, name: str, on_write: Callable[[], None]) -> Self:
        channel = cls.__new__(cls)
        channel._attach(link, address, check_name(name, "room name"), on_write)
        channel._in_store = True
        return channel

    def _attach(self, link: Link, address: Address, name: str, on_write: Callable[[], None]) -> None:
        self.url = address.of_plain_room(name)
        self._link = link
        self._address = address
        self._name = name
        self._on_write = on_write
        self._mirror = RoomMirror(link, address.of_room(name, "events"), self.url, self.poll_interval)

    def __repr__(self) -> str:
        return f"HttpChannel({without_secrets(self.url)!r})"

    @property
    def client(self) -> httpx.Client:
        return self._link.client

    @cached_property
    def live(self) -> Live:
        return HttpLive(self._link, self._address, self._name, self._mirror)

    def messages(self) -> list[Row]:
        # One request on any server. Ours gives its rooms, but not itself, as a list.
        is_server = self._address.room is None and self._is_room_server()
        rows = self._link.call(
            "GET", self._address.of_room(self._name) if is_server else self.url, list[_PlainRow]
        )
        return [{"agent_name": str(row.agent_name), "content": str(row.content)} for row in rows]

    def append(self, message: Message) -> Message:
        check_message(message)
        if not self._is_room_server():
            self._link.send("POST", self.url, message.row())  # Never repeated: without an id it could double.
            self._wrote()
            return message
        stored = self._write("", _with_id(message), Message)
        self._wrote(stored.cursor)
        return stored

    def append_many(self, messages: Sequence[Message]) -> None:
        """Each 1,000 messages, or 2,000,000 characters, go in one request."""
        for message in messages:
            check_message(message)
        if not self._is_room_server():
            super().append_many(messages)
            return
        for batch in batches(messages, MAX_BATCH_MESSAGES, _BATCH_CHARS):
            self._write("messages", [_with_id(message) for message in batch], Done)
            self._wrote()

    def append_once(self, message: Message) -> bool:
        check_message(message)
        if not self._is_room_server():
            return super().append_once(message)
        posted = self._write("once", _with_id(message), Done).done
        if posted:
            self._wrote()
        return posted

    def clear(self) -> None:
        self._link.send("DELETE", self._address.of_room(self._name) if self._is_room_server() else self.url)
        self._wrote()

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        if after and (delivered := self._mirror.page_after(after, limit)):
            return delivered
        if not self._is_room_server():
            return Listing(self.messages()).page(before=before, after=after, limit=limit)
        page = self._read("messages", Page, before=before, after=after, limit=limit)
        if page.reset or (not page.more if after else before is None):
            self._mirror.note_read(page.cursor)
        return page

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[Message]:
        if not self._is_room_server():
            return super().search(words, speaker=speaker, limit=limit)
        return self._read("search", list[Message], words=words, speaker=speaker, limit=limit)

    def watch(self, wake: Wake) -> Unwatch:
        return self._mirror.watchers.add(wake)

    def close(self) -> None:
        self._mirror.close()
        if not self._in_store:
            self._link.close()

    def _is_room_server(self) -> bool:
        return self._link.is_room_server(self.url)

    def _read[Answer](self, call: str, shape: type[Answer], **query: object) -> Answer:
        return self._link.call("GET", self._address.of_room(self._name, call), shape, query=query)

    def _write[Answer](self, call: str, body: object, shape: type[Answer]) -> Answer:
        url = self._address.of_room(self._name, call)
        return self._link.call("POST", url, shape, body=body, attempts=_POST_ATTEMPTS)

    def _wrote(self, cursor: str | None = None) -> None:
        self._mirror.note_write(cursor)
        self._on_write()
        if not self._mirror.up:
            self._mirror.watchers.wake()


def _with_id(message: Message) -> dict[str, Any]:
    return replace(message, id=message.id or new_id(), cursor=None).to_dict()
