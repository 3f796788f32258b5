"""`FileChannel`: one transcript."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Self

from ...errors import InputError
from ...live.local import LocalLive
from ...messages import Message, Row, check_message
from ...waking import Unwatch, Wake, Watchers
from ..base import StoredChannel
from ..paging import START, Page
from ..paths import file_error, full_path
from .format import HEADER, format_message
from .locking import append_durably, locked
from .survey import Stamp, Survey, after_own_append, read_at, survey
from .transcript import Transcript


class FileChannel(StoredChannel):
    """A conversation in a `.md` or `.txt` file, which is its whole state: edit it to steer the next run.

    The file and its folders are made by the first post. It holds speakers and texts, and no other fields.
    """

    HEADER = HEADER
    EXTENSIONS = (".md", ".txt")

    poll_interval = 0.05

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() not in self.EXTENSIONS:
            raise InputError(f"A transcript is a .md or .txt file, and {self.path.name!r} is neither.")
        self._path = full_path(path)
        self._survey: Survey | None = None
        self._watchers = Watchers(self._poll)
        self.live = LocalLive(self._watchers.wake)

    def __repr__(self) -> str:
        return f"FileChannel({str(self.path)!r})"

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self._path,)

    def post(self, agent_name: str, content: str) -> None:
        self.append_many([Message(agent_name, str(content))])

    def append(self, message: Message) -> Message:
        text = _format(message)
        with self._writing() as (file, known):
            return self._add(file, known, text).page(None, None, 1).messages[0]

    def append_many(self, messages: Sequence[Message]) -> None:
        if text := "".join(map(_format, messages)):
            with self._writing() as (file, known):
                self._add(file, known, text)

    def append_once(self, message: Message) -> bool:
        text = _format(message)
        with self._writing() as (file, known):
            if Transcript(file, known).holds(message):
                return False
            self._add(file, known, text)
            return True

    def messages(self) -> list[Row]:
        with locked(self._path, write=False) as file:
            return Transcript(file, self._look(file)).rows() if file else []

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        with locked(self._path, write=False) as file:
            if file:
                return Transcript(file, self._look(file)).page(before, after, limit)
        self._survey = None
        return Page([], START, reset=(after or before or START) != START)

    def clear(self) -> None:
        """Delete the file."""
        try:
            self._path.unlink(missing_ok=True)
        except OSError as error:
            raise file_error(self._path, error) from error
        self._survey = None
        self._watchers.wake()

    def watch(self, wake: Wake) -> Unwatch:
        return self._watchers.add(wake)

    def close(self) -> None:
        self._watchers.close()

    @contextmanager
    def _writing(self) -> Iterator[tuple[FileIO, Survey]]:
        with locked(self._path, write=True) as file:
            assert file
            yield file, self._look(file)
        self._watchers.wake()

    def _look(self, file: FileIO) -> Survey:
        self._survey = found = survey(file, self._path, self._survey)
        return found

    def _add(self, file: FileIO, known: Survey, text: str) -> Transcript:
        ending = read_at(file, max(0, known.stamp.size - 2), known.stamp.size)
        if ending == b"\r\n":
            text = text.replace("\n", "\r\n")
        elif ending and not ending.endswith(b"\n"):
            text = "\n" + text
        append_durably(file, self._path, text.encode())
        self._survey = grown = after_own_append(file, self._path, known)
        return Transcript(file, grown)

    def _poll(self, stop: threading.Event) -> None:
        seen: object = object()
        while not stop.is_set():
            try:
                stamp: object = Stamp.of(self._path.stat())
            except OSError as error:
                stamp = error.errno
            known = self._survey
            state = stamp, known.read_whole_at if known and known.assumed and known.rested else None
            if state != seen:
                seen = state
                self._watchers.wake()
            stop.wait(self.poll_interval)


def _format(message: Message) -> str:
    check_message(message)
    return format_message(message.agent_name, message.content)
