"""The app's state as the screen uses it: read from memory at once, and written behind."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, Self

from ..state import PastRun, State, StateError, Waiting

_WRITE_DELAY = 0.3
_RETRY_DELAY = 3.0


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
        self._flushing = asyncio.Lock()
        self._failing = False

    @classmethod
    async def open(cls, on_error: Callable[[str], None]) -> Self:
        try:
            return await cls._read(await State.open(), on_error)
        except StateError as error:
            on_error(f"{error} Drafts and unsent posts will not outlast this launch.")
            return await cls._read(await State.open(":memory:"), on_error)

    @classmethod
    async def _read(cls, state: State, on_error: Callable[[str], None]) -> Self:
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
        """Do the waiting writes, up to the first that fails. Those left wait for the next flush."""
        async with self._flushing:
            for key, write in list(self._writes.items()):
                try:
                    await write()
                except StateError as error:
                    if not self._failing:
                        self._on_error(f"{error} Drafts are not being saved.")
                    self._failing = True
                    self._writes[key] = self._writes.pop(key)  # So that one bad write holds up no other.
                    return
                self._failing = False
                if self._writes[key] is write:
                    del self._writes[key]

    async def close(self, unsent: Iterable[Waiting]) -> list[tuple[str, str]]:
        """Make sure of `unsent` and the drafts. Returns the room and text of each that could not be kept."""
        try:
            if self._writer:
                self._writer.cancel()
                await asyncio.wait([self._writer])
            unkept = [(post.room_uri, post.message.content) for post in unsent if not await self._keep(post)]
            await self.flush()
        finally:
            await self.state.close()
        return unkept + [
            (uri, text)
            for uri, text in self.drafts.items()
            if text and (("draft", uri) in self._writes or not self.state.lasts)
        ]

    async def _keep(self, post: Waiting) -> bool:
        try:
            await self.state.outbox.add(post.room_uri, post.message)
        except StateError:
            return False
        return self.state.lasts

    def _write(self, key: object, write: Callable[[], Awaitable[None]]) -> None:
        self._writes[key] = write
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_soon())

    async def _write_soon(self) -> None:
        while self._writes:
            await asyncio.sleep(_RETRY_DELAY if self._failing else _WRITE_DELAY)
            await asyncio.shield(self.flush())
