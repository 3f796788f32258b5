"""Opening a transcript under a lock, and adding to it durably."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

lazy import portalocker

from ...backoff import Backoff
from ...errors import ChannelError, ChannelUnavailable
from ..paths import file_error

LOCK_SECONDS = 10.0


@contextmanager
def locked(path: Path, *, write: bool) -> Iterator[FileIO | None]:
    """The file that is at `path` once the lock is held. A writer makes a missing one; a reader gets None."""
    kind = portalocker.LockFlags.EXCLUSIVE if write else portalocker.LockFlags.SHARED
    deadline = time.monotonic() + LOCK_SECONDS
    backoff = Backoff(first=0.0005, longest=0.02)
    try:
        while file := _open(path, write):
            with file:
                try:
                    portalocker.lock(file, kind | portalocker.LockFlags.NON_BLOCKING)
                except portalocker.AlreadyLocked:
                    pass
                except portalocker.LockException as error:
                    raise ChannelError(f"Cannot lock {path}: {error}.") from error
                else:
                    try:
                        if _is_at(file, path):  # An editor may have renamed a new file over it.
                            yield file
                            return
                    finally:
                        portalocker.unlock(file)
            if time.monotonic() > deadline:
                raise ChannelUnavailable(f"{path} is locked by another program.")
            time.sleep(backoff.next())
        yield None
    except OSError as error:
        raise file_error(path, error) from error


def append_durably(file: FileIO, path: Path, data: bytes) -> None:
    """Add all of `data` or, if the disk fails, none."""
    size = file.seek(0, os.SEEK_END)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]
        os.fsync(file.fileno())
    except OSError:
        file.truncate(size)
        raise
    if not size and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _open(path: Path, write: bool) -> FileIO | None:
    if path.is_fifo():  # Opening one would block.
        raise ChannelError(f"{path} is a pipe, not a transcript.")
    try:
        return FileIO(path, "a+" if write else "r")
    except FileNotFoundError:
        if not write:
            return None
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileIO(path, "a+")


def _is_at(file: FileIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
