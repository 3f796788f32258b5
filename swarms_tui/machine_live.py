"""Live state for media that can hold none, such as files and mail.

It is kept in the user's data folder, so their own terminals and hosts still see one another.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

lazy import portalocker

from swarms_room import ChannelRefused, CommsChannel, open_store

from .paths import data_dir
lazy from .files import make_private_folder


class MachineLive:
    def __init__(self) -> None:
        self._store = open_store(data_dir() / "live.db", disposable=True)

    def channel(self, room_uri: str) -> CommsChannel:
        """What `Room` takes as `spare_live`."""
        return self._store.channel(_name_of(room_uri))

    @contextmanager
    def sole_host(self, room_uri: str) -> Iterator[None]:
        """Refuse a second host. The lock goes with the process, so a restart after a crash need not wait."""
        make_private_folder(data_dir())
        lock = portalocker.Lock(
            data_dir() / f"host-{_name_of(room_uri)}.lock", timeout=0, fail_when_locked=True
        )
        try:
            lock.acquire()
        except portalocker.AlreadyLocked:
            raise ChannelRefused(
                f"{room_uri} has a host on this machine already, and can hold no lease to share with "
                "another. Give all the agents to one host."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def close(self) -> None:
        self._store.close()


def _name_of(room_uri: str) -> str:
    place = room_uri if "://" in room_uri else os.path.realpath(room_uri)
    return hashlib.sha256(place.encode(errors="replace")).hexdigest()[:24]
