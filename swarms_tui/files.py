"""Rewriting the user's small files so that a crash, or a second app, never leaves half of one."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import portalocker

from .paths import data_dir

_LOCK_SECONDS = 10


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def rewrite(path: Path, new_text: Callable[[], str], *, private: bool = False) -> None:
    """Replace a file with `new_text()`, which may read it: no other rewrite runs meanwhile.

    A link keeps pointing at it. It keeps its permissions unless it is `private` or new.
    """
    make_private_folder(data_dir())
    try:
        with portalocker.Lock(data_dir() / "edit.lock", timeout=_LOCK_SECONDS, check_interval=0.02):
            _replace(path.resolve(), new_text(), private)
    except portalocker.LockException:
        raise TimeoutError(f"Another swarms-tui has been editing {path} for {_LOCK_SECONDS} s.") from None


def _replace(path: Path, text: str, private: bool) -> None:
    make_private_folder(path.parent)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(handle)
        if path.exists() and not private:
            shutil.copymode(path, draft)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
