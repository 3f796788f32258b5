"""`FileStore`: the transcripts in one folder."""

import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, Self
lazy from urllib.request import url2pathname

from ...errors import ChannelError, ChannelRefused, InputError, LimitError, StoreNotFound
from ...messages import check_name
from ...waking import Unwatch, Wake, Watchers
from ..paths import file_error, full_path, split_room
from ..registry import split_fragment
from ..store import RoomInfo, Store
from .channel import FileChannel
from .survey import BLOCK, Stamp, Survey
from .transcript import Transcript, header_offsets

POLL_SECONDS = 0.25

_FIRST_HEADER_WITHIN = 1024 * 1024
_FILE_NAME_BYTES = 255
_WINDOWS_TRAPS = re.compile(r'[:*?"<>|]|^(con|prn|aux|nul|com\d|lpt\d) *\.', re.IGNORECASE)


class FileStore(Store):
    """The room `brief` is `brief.md`. A transcript with any other ending goes by its whole file name."""

    default_room = None

    def __init__(self, folder: str | os.PathLike[str], room: str | None = None) -> None:
        self._folder = full_path(folder)
        self.uri = (self._folder.as_uri() if "#" in str(self._folder) else str(self._folder)).rstrip(
            "/"
        ) + "/"
        self.label = f"{self._folder.name}/"
        self.room = room
        self._channels: dict[str, FileChannel] = {}
        self._checked: dict[tuple[str, Stamp], bool] = {}
        self._watchers = Watchers(self._poll)

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        location, room = _split_file_uri(uri) if uri.lower().startswith("file://") else split_room(uri)
        path = full_path(location)
        if not _is_transcript_name(location) or os.path.isdir(path):  # noqa: PTH112 - never raises
            return cls(path, room)
        if room:
            raise InputError(f"{location} is one room, so it cannot have a room named {room!r}.")
        store = cls(path.parent, _room_of(path.name))
        store._channels[path.name] = FileChannel(path)
        return store

    def rooms(self) -> list[RoomInfo]:
        before = self._checked
        self._checked = checked = {
            file: before[file] if file in before else _has_messages(self._folder / file[0])
            for file in self._files()
        }
        return [
            RoomInfo(_room_of(name), stamp.modified / 1e9, "-".join(map(str, stamp)))
            for (name, stamp), is_room in checked.items()
            if is_room
        ]

    def channel(self, name: str) -> FileChannel:
        file = _file_of(name)
        if file not in self._channels:
            self._channels.setdefault(file, _NamedRoom(self._folder / _inside_folder(name, file)))
        return self._channels[file]

    def room_uri(self, name: str) -> str:
        path = self._folder / _file_of(name)
        return path.as_uri() if "#" in str(path) else str(path)

    def create(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise file_error(self._folder, error) from error

    def watch(self, wake: Wake) -> Unwatch:
        return self._watchers.add(wake)

    def close(self) -> None:
        self._watchers.close()
        for channel in list(self._channels.values()):
            channel.close()

    def _files(self) -> list[tuple[str, Stamp]]:
        try:
            with os.scandir(self._folder) as entries:
                named = [entry for entry in entries if _is_transcript_name(entry.name)]
        except FileNotFoundError:
            raise StoreNotFound(f"There is no folder at {self._folder}.") from None
        except OSError as error:
            raise file_error(self._folder, error) from error
        files = []
        for entry in named:
            with suppress(OSError):  # It went while we looked, or is a broken link.
                if entry.is_file() and not entry.name.startswith("."):
                    files.append((entry.name, Stamp.of(entry.stat())))
        return sorted(files)

    def _poll(self, stop: threading.Event) -> None:
        seen: object = None
        while not stop.is_set():
            try:
                files: list[tuple[str, Stamp]] | list[str] = self._files()
            except ChannelError as error:
                files = [str(error)]
            if files != seen:
                seen = files
                self._watchers.wake()
            stop.wait(POLL_SECONDS * (1 + len(files) // 100))


class _NamedRoom(FileChannel):
    """A room asked for by name, perhaps by a stranger through a server. It spares other files."""

    def clear(self) -> None:
        if _has_messages(self._path):
            super().clear()

    def _add(self, file: FileIO, known: Survey, text: str) -> Transcript:
        if known.stamp.size and not _starts_as_a_room(file):
            raise ChannelRefused(
                f"{self._path.name} is not a room. To post to it anyway, give its path as the address."
            )
        return super()._add(file, known, text)


def _starts_as_a_room(file: FileIO) -> bool:
    return any(header_offsets(file, start, start + BLOCK) for start in range(0, _FIRST_HEADER_WITHIN, BLOCK))


def _has_messages(path: Path) -> bool:
    try:
        with FileIO(path) as file:
            return _starts_as_a_room(file)
    except OSError:
        return False


def _is_transcript_name(name: str) -> bool:
    return name.lower().endswith(FileChannel.EXTENSIONS)


def _file_of(room: str) -> str:
    return room if _is_transcript_name(room) else f"{room}.md"


def _room_of(file: str) -> str:
    stem = file.removesuffix(".md")
    return stem if _file_of(stem) == file and stem == stem.strip() else file


def _inside_folder(room: str, file: str) -> str:
    check_name(room, "room's name")
    if (
        file.startswith(".")
        or "/" in file
        or "\\" in file
        or (os.name == "nt" and _WINDOWS_TRAPS.search(file))
    ):
        raise InputError(f"The room {room!r} cannot be a file's name: leave out slashes and a leading dot.")
    if len(file.encode()) > _FILE_NAME_BYTES:
        raise LimitError(f"The room's name is too long for a file, which allows {_FILE_NAME_BYTES} bytes.")
    return file


def _split_file_uri(uri: str) -> tuple[str, str | None]:
    address, room = split_fragment(uri)
    host, slash, path = address[len("file://") :].partition("/")
    if host.lower() not in ("", "localhost") or not slash:
        raise InputError(f"{uri} is not a path on this machine. Use file:///absolute/folder.")
    # The path is given whole, so that a second slash cannot start a host, nor a "?" a query.
    return url2pathname("///" + path.replace("?", "%3F")), room
