"""litellm in a child process, because its import would cost a terminal app seconds and 230 MB."""

import asyncio
import contextlib
import itertools
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any, cast

from ..errors import InputError, ModelError, ModelUnavailable
from .base import Completion, Endpoint, Model, ModelInfo, OnText, Request
from .helper_wire import READY, Answer, Complete, Order, read_all

# -P keeps the working directory off the import path.
_COMMAND = (sys.executable, "-P", "-m", "swarms_room.models.helper_worker")

# In a process group of its own, the child gets no Ctrl+C from the terminal.
_APART: dict[str, Any]
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS}
else:
    _APART = {"process_group": 0}


class HelperModel(Model):
    """`LiteLLMModel` in a process that starts when needed and ends after `idle_seconds` without a call.

    It may be used from any event loop or thread. The child has the environment of the moment it starts.
    """

    def __init__(self, idle_seconds: float = 900.0) -> None:
        self._idle_seconds = idle_seconds
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._numbers = itertools.count()
        self._infos: dict[Endpoint, ModelInfo] = {}

    @property
    def pid(self) -> int | None:
        """The child's process id while it runs."""
        return self._child.process.pid if self._child and not self._child.ended else None

    def warm_up(self) -> None:
        with self._lock, contextlib.suppress(ModelError):  # the first call reports it
            self._running_child().send(b"")

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        return cast(Completion, await self._call(Complete(request, on_text is not None), on_text))

    async def info(self, endpoint: Endpoint) -> ModelInfo:
        if endpoint not in self._infos:
            try:
                self._infos[endpoint] = cast(ModelInfo, await self._call(endpoint))
            except ModelUnavailable:
                return ModelInfo()
        return self._infos[endpoint]

    async def close(self) -> None:
        if child := self._child:
            with self._lock:
                child.end()
            await asyncio.to_thread(child.process.wait)

    def _running_child(self) -> _Child:
        if self._child is None or self._child.ended:
            self._child = _Child(self._lock, self._idle_seconds)
        return self._child

    async def _call(self, order: Order, on_text: OnText | None = None) -> Answer:
        loop = asyncio.get_running_loop()
        answers: asyncio.Queue[Answer] = asyncio.Queue()
        number = next(self._numbers)
        try:
            frame = pickle.dumps((number, order))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"A model's extra arguments must be plain data: {error}") from None

        def deliver(answer: Answer) -> None:
            with contextlib.suppress(RuntimeError):  # the caller's loop has closed
                loop.call_soon_threadsafe(answers.put_nowait, answer)

        with self._lock:
            child = self._running_child()
            child.listeners[number] = deliver
        child.send(frame)
        try:
            while isinstance(answer := await answers.get(), str):
                if on_text:
                    on_text(answer)
        finally:
            del child.listeners[number]
            child.send(pickle.dumps((number, None)))
        if isinstance(answer, ModelError):
            raise answer
        return answer


class _Child:
    """One life of the child process. Each pipe has a thread, so no event loop ever waits on one."""

    def __init__(self, lock: threading.Lock, idle_seconds: float) -> None:
        self.listeners: dict[int, Callable[[Answer], None]] = {}
        self.ended = False
        self._lock = lock
        self._idle_seconds = idle_seconds
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        try:
            self.process = subprocess.Popen(
                _COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **_APART
            )
        except OSError as error:
            raise ModelError(f"The model process cannot start: {error}") from None
        for work, pipe in ((self._write, self.process.stdin), (self._read, self.process.stdout)):
            threading.Thread(target=work, args=(pipe,), name="model-helper", daemon=True).start()

    def send(self, frame: bytes) -> None:
        """Also starts the idle time anew."""
        self._outgoing.put(frame)

    def end(self) -> None:
        """Call it with the lock held, so that no call joins a child that is ending."""
        self.ended = True
        self.process.kill()
        self._outgoing.put(None)

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # the reader reports the child's death
            while (frame := self._next_frame()) is not None:
                pipe.write(frame)
                pipe.flush()

    def _next_frame(self) -> bytes | None:
        while True:
            try:
                return self._outgoing.get(timeout=self._idle_seconds)
            except queue.Empty:
                with self._lock:
                    if not self.listeners:
                        self.end()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            if any(line.endswith(READY) for line in pipe):
                for number, answer in read_all(pipe):
                    if deliver := self.listeners.get(number):
                        deliver(answer)
        with self._lock:
            self.end()
        status = self.process.wait()
        for deliver in self.listeners.copy().values():
            deliver(ModelUnavailable(f"The model process ended in the middle of a call (status {status})."))
