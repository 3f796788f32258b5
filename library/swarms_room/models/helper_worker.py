"""The child process of `HelperModel`."""

import asyncio
import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import IO

from ..errors import ModelError
from .base import Endpoint
from .helper_wire import READY, Answer, Complete, Order, read_all
from .litellm_model import LiteLLMModel
from .rehearsal import rehearse

_TEXT_INTERVAL = 0.02
_NICENESS = 5


class _TextBatcher:
    """Sends text at once after a pause, and otherwise gathers it: the parent wakes 50 times a second."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self._waiting: list[str] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, text: str) -> None:
        self._waiting.append(text)
        if self._timer is None:
            self._tick()

    def flush(self) -> None:
        if self._waiting:
            self._send("".join(self._waiting))
            self._waiting.clear()

    def _tick(self) -> None:
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_TEXT_INTERVAL, self._tick) if self._waiting else None
        self.flush()


class _Worker:
    def __init__(self, answers: IO[bytes]) -> None:
        self._answers = answers
        self._model = LiteLLMModel()
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def serve(self, orders: IO[bytes]) -> None:
        loop = asyncio.get_running_loop()
        inbox: asyncio.Queue[tuple[int, Order]] = asyncio.Queue()

        def listen() -> None:
            try:
                for numbered_order in read_all(orders):
                    loop.call_soon_threadsafe(inbox.put_nowait, numbered_order)
            finally:
                os._exit(0)  # the parent is gone, and nothing here needs saving

        threading.Thread(target=listen, daemon=True).start()
        gc.disable()  # What loads now lives for ever.
        await rehearse(self._model)
        gc.freeze()
        gc.enable()
        while True:
            number, order = await inbox.get()
            if order is not None:
                self._tasks[number] = asyncio.create_task(self._carry_out(number, order))
            elif task := self._tasks.pop(number, None):
                task.cancel()

    async def _carry_out(self, number: int, order: Complete | Endpoint) -> None:
        batcher = _TextBatcher(partial(self._send, number))
        answer: Answer
        try:
            if isinstance(order, Endpoint):
                answer = await self._model.info(order)
            else:
                answer = await self._model.complete(order.request, batcher.add if order.stream else None)
        except ModelError as error:
            answer = error
        except Exception as error:  # its text is left out, as nothing has cleared it of keys
            answer = ModelError(f"The model process failed with {type(error).__name__}.")
        batcher.flush()
        self._send(number, answer)

    def _send(self, number: int, answer: Answer) -> None:
        self._answers.write(pickle.dumps((number, answer)))
        self._answers.flush()


def main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library prints or asks must stay out of the pipes.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    answers.write(READY)
    asyncio.run(_Worker(answers).serve(orders))


if __name__ == "__main__":
    main()
