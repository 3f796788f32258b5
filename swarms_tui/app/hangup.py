"""Ending in good order when the terminal is closed or the process is told to stop."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


class _Screen:
    """A stream on which a failure to write is a hang-up, as no signal reaches an app that is detached."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._lost = False

    def write(self, text: str) -> None:
        self._try(self._stream.write, text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _try(self, call: Callable[..., object], *arguments: str) -> None:
        if not self._lost:
            try:
                call(*arguments)
            except OSError:
                self._lost = True
                if sys.platform != "win32":
                    os.kill(os.getpid(), signal.SIGHUP)


@contextmanager
def outliving_the_terminal() -> Iterator[None]:
    """Textual draws on `sys.__stderr__`. One failed write would end its writer, and then block the app."""
    stream = sys.__stderr__
    sys.__stderr__ = _Screen(stream)  # type: ignore[misc, assignment]
    try:
        yield
    finally:
        sys.__stderr__ = stream  # type: ignore[misc]


def on_being_ended(leave: Callable[[], None]) -> None:
    """Have the running loop call `leave` on SIGHUP and SIGTERM."""
    if sys.platform == "win32":
        return
    loop = asyncio.get_running_loop()

    def hung_up(*_: object) -> None:
        # SIGCONT comes with a hang-up, and Textual would answer it by taking over the terminal again.
        signal.signal(signal.SIGCONT, lambda *_: None)
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(leave)

    with suppress(RuntimeError):  # Only the main thread gets signals.
        loop.add_signal_handler(signal.SIGTERM, leave)
        signal.signal(signal.SIGHUP, hung_up)
