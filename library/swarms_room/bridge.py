"""Sync over async, in one place.

Every blocking call of the library runs on one background loop, so it works alike in scripts, threads,
notebooks and forked children. While it waits, the calling thread runs the user's own code (a channel
bound to that thread, a callback), and Ctrl+C there cancels the work.
"""

import asyncio
import atexit
import contextvars
import os
import queue
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from .errors import SwarmsRoomError

_EXIT_SECONDS = 2.0

_Jobs = queue.SimpleQueue[Callable[[], object]]
_caller: contextvars.ContextVar[_Jobs | None] = contextvars.ContextVar("caller", default=None)


class _Background:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.thread: threading.Thread | None = None
        self.last_jobs: set[object] = set()

    def loop(self) -> asyncio.AbstractEventLoop:
        with self.lock:
            if self.thread is None:
                self._loop = asyncio.new_event_loop()
                self.thread = threading.Thread(target=self._loop.run_forever, name="swarms-room", daemon=True)
                self.thread.start()
        return self._loop


_background = _Background()
_inherited: list[_Background] = []


def _start_afresh() -> None:
    global _background
    # Kept alive: collecting the parent's loop would unregister sockets that the parent still uses.
    _inherited.append(_background)
    _background = _Background()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


def run_sync[T](work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end and return its result."""
    if threading.current_thread() is _background.thread:
        work.close()
        raise SwarmsRoomError(
            "A blocking call was made inside a pattern or async tool. Await `arun` instead."
        )
    jobs = _Jobs()
    loop = _background.loop()
    ended: list[asyncio.Task[T]] = []
    started: list[asyncio.Task[T]] = []

    def start() -> None:
        _caller.set(jobs)
        started.append(loop.create_task(work))
        started[0].add_done_callback(lambda task: jobs.put(lambda: ended.append(task)))

    def serve() -> None:
        while not ended:
            jobs.get()()

    loop.call_soon_threadsafe(start)
    try:
        serve()
    except BaseException:
        loop.call_soon_threadsafe(lambda: started[0].cancel())
        while not ended:  # The run still has to store what it was stopped in.
            with suppress(Exception):  # A callback that has raised once may raise again.
                serve()
        if not ended[0].cancelled():
            ended[0].exception()  # Marks it as seen: the interruption is what the caller is told of.
        raise
    return ended[0].result()


def finish_at_exit(job: Callable[[], Coroutine[Any, Any, object]]) -> None:
    """If this is the background loop, which never closes, have it run `job` once as the process ends."""
    background = _background
    if threading.current_thread() is not background.thread or job in background.last_jobs:
        return
    background.last_jobs.add(job)

    @atexit.register
    def finish() -> None:
        if background is _background:  # A forked child inherits the hook, but not the loop.
            with suppress(Exception):
                asyncio.run_coroutine_threadsafe(job(), background.loop()).result(_EXIT_SECONDS)


def tell_caller(callback: Callable[[], object]) -> None:
    """Run a callback on the thread that called the library, without waiting for it."""
    if jobs := _caller.get():
        jobs.put(callback)
    else:
        callback()


async def on_callers_thread[T](call: Callable[[], T]) -> T:
    """Run `call` on the thread that called the library."""
    jobs = _caller.get()
    return await _submit(jobs, call) if jobs else call()


class Worker:
    """A thread for blocking calls, made in order. One that hangs holds up no other worker, nor the exit."""

    def __init__(self) -> None:
        self._jobs = _Jobs()
        self._running = True
        threading.Thread(target=self._serve, daemon=True).start()

    async def __call__[T](self, call: Callable[[], T]) -> T:
        return await _submit(self._jobs, call)

    def close(self) -> None:
        """End the thread once the calls already made are done."""
        self._jobs.put(lambda: setattr(self, "_running", False))

    def _serve(self) -> None:
        while self._running:
            self._jobs.get()()


def _submit[T](jobs: _Jobs, call: Callable[[], T]) -> asyncio.Future[T]:
    future: Future[T] = Future()

    def job() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        except BaseException:
            future.set_exception(asyncio.CancelledError())
            raise

    jobs.put(job)
    return asyncio.wrap_future(future)
