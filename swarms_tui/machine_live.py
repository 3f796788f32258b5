"""Live state for media that can hold none, such as files and mail.

It is kept in the user's data folder, so their own terminals and hosts still see one another.
"""

import hashlib

from swarms_room import CommsChannel, open_store

from .paths import data_dir


class MachineLive:
    def __init__(self) -> None:
        self._store = open_store(data_dir() / "live.db")

    def channel(self, room_uri: str) -> CommsChannel:
        """What `Room` takes as `spare_live`."""
        return self._store.channel(hashlib.sha256(room_uri.encode(errors="replace")).hexdigest()[:24])

    def close(self) -> None:
        self._store.close()
