"""What the media that live in files share: their paths, and the file system's errors."""

import errno
import os
from pathlib import Path
from urllib.parse import unquote

from ..errors import ChannelError, ChannelRefused, ChannelUnavailable, InputError

_LONGEST_PATH = 4096
_REFUSALS = {errno.EACCES, errno.EPERM, errno.EROFS}
_BAD_PATHS = {errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP}


def full_path(path: str | os.PathLike[str]) -> Path:
    """`path` as it is meant now, whatever the working folder becomes."""
    text = os.fspath(path)
    if not text or "\0" in text:
        raise InputError(f"{text!r} is not a path.")
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111 - keeps links, and `~x.db`


def split_room(text: str) -> tuple[str, str | None]:
    """A path and its room. A `#` starts the room, unless it is in the name of an existing file or folder."""
    cuts = [index for index, character in enumerate(text[:_LONGEST_PATH]) if character == "#"]
    for cut in [len(text), *reversed(cuts)]:
        path = full_path(text[:cut])
        if os.path.exists(path) or ("#" not in path.name and os.path.isdir(path.parent)):  # noqa: PTH110, PTH112
            break
    return text[:cut], unquote(text[cut + 1 :]) or None


def file_error(path: Path, error: OSError) -> ChannelError:
    """Our error for one from the file system."""
    message = f"Cannot use {path}: {error.strerror or error}."
    if error.errno in _REFUSALS:
        return ChannelRefused(message)
    return ChannelError(message) if error.errno in _BAD_PATHS else ChannelUnavailable(message)
