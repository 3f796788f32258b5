"""Live state on a room server. A plain server holds none, so there it stays in this process."""

from typing import TYPE_CHECKING

from ..channels.http_wire import Done, DropSignal, ExtendSignal, Lease, PutSignal
from .base import Live, Signal
from .local import LocalLive

if TYPE_CHECKING:
    from ..channels.http.address import Address
    from ..channels.http.link import Link
    from ..channels.http.mirrors import RoomMirror


class HttpLive(Live):
    def __init__(self, link: Link, address: Address, room: str, mirror: RoomMirror) -> None:
        self._link = link
        self._address = address
        self._room = room
        self._mirror = mirror
        self._local = LocalLive(mirror.watchers.wake)

    @property
    def shared(self) -> bool:  # type: ignore[override]
        """True until the server has turned out to be a plain one."""
        return not self._link.seems_plain

    def put(self, signal: Signal, ttl: float) -> None:
        if self._is_local():
            self._local.put(signal, ttl)
        else:
            self._mirror.note_signal(signal.key, self._change("put", PutSignal(signal, ttl), Signal), ttl)

    def extend(self, key: str, offset: int, text: str, ttl: float) -> bool:
        if self._is_local():
            return self._local.extend(key, offset, text, ttl)
        extended = self._change("extend", ExtendSignal(key, offset, text, ttl), Done).done
        if extended:
            self._mirror.note_extension(key, offset, text, ttl)
        return extended

    def drop(self, key: str) -> None:
        if self._is_local():
            self._local.drop(key)
        elif self._change("drop", DropSignal(key), Done).done:
            self._mirror.note_signal(key, None)

    def read(self) -> list[Signal]:
        if (delivered := self._mirror.signals()) is not None:
            return delivered
        if self._is_local():
            return self._local.read()
        return self._link.call("GET", self._address.of_room(self._room, "live"), list[Signal])

    def claim(self, key: str, holder: str, ttl: float) -> bool:
        if self._is_local():
            return self._local.claim(key, holder, ttl)
        return self._change("claim", Lease(key, holder, ttl), Done).done

    def release(self, key: str, holder: str) -> None:
        if self._is_local():
            self._local.release(key, holder)
        else:
            self._change("release", Lease(key, holder), Done)

    def _is_local(self) -> bool:
        return self._link.seems_plain or not self._link.is_room_server(
            self._address.of_plain_room(self._room)
        )

    def _change[Answer](self, call: str, body: object, shape: type[Answer]) -> Answer:
        return self._link.call("POST", self._address.of_room(self._room, f"live/{call}"), shape, body=body)
