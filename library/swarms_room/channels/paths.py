"""What the media that live in files share: their paths, and the file system's errors."""

import errno
import os
from pathlib import Path

from ..errors import ChannelError, ChannelRefused, ChannelUnavailable, InputError

_REFUSALS = {errno.EACCES, errno.EPERM, errno.EROFS}
_BAD_PATHS = {errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.ELOOP}


def full_path(path: str | os.PathLike[str]) -> Path:
    """`path` as it is meant now, whatever the working folder becomes."""
    text = os.fspath(path)
    if not text or "\0" in text:
        raise InputError(f"{text!r} is not a path.")
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111 - keeps links, and `~x.db`


def file_error(path: Path, error: OSError) -> ChannelError:
    """Our error for one from the file system."""
    message = f"Cannot use {path}: {error.strerror or error}."
    if error.errno in _REFUSALS:
        return ChannelRefused(message)
    return ChannelError(message) if error.errno in _BAD_PATHS else ChannelUnavailable(message)
