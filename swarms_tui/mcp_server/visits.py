"""The rooms that an MCP client may reach, each joined when it is first used."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Self

from swarms_room import Guest, InputError, Store, check_name

_MOST_JOINED = 20


class Visits:
    def __init__(self, store: Store, only_room: str | None, make_guest: Callable[[str], Guest]) -> None:
        self.store = store
        self.only_room = only_room
        """The room that the address named. No other is then within reach."""
        self.home = only_room or store.default_room
        self._make_guest = make_guest
        self._guests: dict[str, Guest] = {}
        """The least recently used first."""
        self._in_use = Counter[str]()
        self._door = asyncio.Lock()

    async def __aenter__(self) -> Self:
        if self.home:
            self._guests[self.home] = await self._make_guest(self.home).__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(guest.room.close() for guest in self._guests.values()))

    @asynccontextmanager
    async def guest(self, room: str | None) -> AsyncIterator[Guest]:
        name = self._within_reach(room)
        async with self._door:
            guest = self._guests.pop(name, None) or await self._join(name)
            self._guests[name] = guest
        self._in_use[name] += 1
        try:
            yield guest
        finally:
            self._in_use -= Counter([name])

    def _within_reach(self, room: str | None) -> str:
        name = room or self.home
        if not name:
            raise InputError("Name a room. list_rooms has their names.")
        if self.only_room and name != self.only_room:
            raise InputError(f"Only the room {self.only_room!r} is within reach.")
        return check_name(name, "room's name")

    async def _join(self, name: str) -> Guest:
        if len(self._guests) >= _MOST_JOINED:
            idle = (other for other in self._guests if other != self.home and not self._in_use[other])
            if oldest := next(idle, None):
                await self._guests.pop(oldest).room.close()
        return await self._make_guest(name).__aenter__()
