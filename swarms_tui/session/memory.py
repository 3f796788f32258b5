"""The app's state as the screen uses it: read from memory at once, and written behind."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Self

from ..state import PastRun, State, StateError

_WRITE_DELAY = 0.3


class Memory:
    def __init__(self, state: State, on_error: Callable[[str], None]) -> None:
        self.state = state
        self.values: dict[str, Any] = {}
        self.drafts: dict[str, str] = {}
        self.read_marks: dict[str, str] = {}
        self.inputs: list[str] = []
        self._on_error = on_error
        self._writes: dict[object, Callable[[], Awaitable[None]]] = {}
        self._writer: asyncio.Task[None] | None = None
        self._failing = False

    @classmethod
    async def open(cls, on_error: Callable[[str], None]) -> Self:
        try:
            state = await State.open()
        except StateError as error:
            on_error(f"{error} Drafts and unsent posts will not outlast this launch.")
            state = await State.open(":memory:")
        memory = cls(state, on_error)
        try:
            memory.values = await state.values.all()
            memory.drafts = await state.drafts.all()
            memory.read_marks = await state.read_marks.all()
            memory.inputs = await state.inputs.all()
        except BaseException:
            await state.close()
            raise
        return memory

    def set_value(self, key: str, value: Any) -> None:
        if self.values.get(key) != value:
            self.values[key] = value
            self._write(("value", key), partial(self.state.values.set, key, value))

    def set_draft(self, room_uri: str, text: str) -> None:
        if self.drafts.get(room_uri, "") != text:
            self.drafts[room_uri] = text
            self._write(("draft", room_uri), partial(self.state.drafts.set, room_uri, text))

    def mark_read(self, room_uri: str, cursor: str) -> None:
        if self.read_marks.get(room_uri) != cursor:
            self.read_marks[room_uri] = cursor
            self._write(("mark", room_uri), partial(self.state.read_marks.set, room_uri, cursor))

    def add_input(self, text: str) -> None:
        self.inputs[:] = [*(earlier for earlier in self.inputs if earlier != text), text]
        self._write(object(), partial(self.state.inputs.add, text))

    def add_run(self, run: PastRun) -> None:
        self._write(object(), partial(self.state.runs.add, run))

    def remember_store(self, uri: str, remembered: bool = True) -> None:
        stores = self.state.stores
        self._write(("store", uri), partial(stores.remember if remembered else stores.forget, uri))

    async def flush(self) -> None:
        while self._writes:
            try:
                await self._writes.pop(next(iter(self._writes)))()
                self._failing = False
            except StateError as error:
                if not self._failing:
                    self._on_error(f"{error} Drafts are not being saved.")
                self._failing = True

    async def close(self) -> None:
        try:
            await self.flush()
            if self._writer:
                await self._writer
        finally:
            await self.state.close()

    def _write(self, key: object, write: Callable[[], Awaitable[None]]) -> None:
        self._writes[key] = write
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_soon())

    async def _write_soon(self) -> None:
        await asyncio.sleep(_WRITE_DELAY)
        await self.flush()
