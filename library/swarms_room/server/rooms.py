"""The store, as the server's loop sees it."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..channels.http_wire import Hit
from ..channels.store import RoomInfo, Store
from ..messages import check_name
from .authorship import People
from .feeds import RoomFeed, RoomListFeed
from .medium import Medium
from .posting import Poster
from .signalling import Signalling

_THREADS = 8
_OPEN_ROOMS = 2000


class ServedRoom:
    def __init__(self, medium: Medium, token_holders: Callable[[], dict[str, str]]) -> None:
        people = People(medium.channel, token_holders)
        self.medium = medium
        self.feed = RoomFeed(medium)
        self.poster = Poster(medium, people)
        self.signalling = Signalling(medium.channel, people)


class Rooms:
    def __init__(self, store: Store, token_holders: Callable[[], dict[str, str]]) -> None:
        self.feed = RoomListFeed(store, self.infos)
        self._store = store
        self._token_holders = token_holders
        # Channels are made on one thread, and those that are not thread-safe never leave it.
        self._home = ThreadPoolExecutor(1, "room-server-home")
        self._pool = ThreadPoolExecutor(_THREADS, "room-server")
        self._open: OrderedDict[str, ServedRoom] = OrderedDict()

    async def open(self, name: str) -> ServedRoom:
        if name not in self._open:
            check_name(name, "room name")
            room = await asyncio.get_running_loop().run_in_executor(self._home, self._make_room, name)
            self._forget_an_idle_room()
            self._open.setdefault(name, room)
        self._open.move_to_end(name)
        return self._open[name]

    async def infos(self) -> list[RoomInfo]:
        return await asyncio.get_running_loop().run_in_executor(self._home, self._store.rooms)

    async def search(
        self, within: tuple[str, ...] | None, words: str, speaker: str | None, limit: int
    ) -> list[Hit]:
        """Search the named rooms, or with `None` all of them."""
        names = [room.name for room in await self.infos() if within is None or room.name in within]
        if within is None and names:
            # A store's search may use its channels, so it runs where they do.
            medium = (await self.open(names[0])).medium
            found = await medium.run(partial(self._store.search, words, speaker=speaker, limit=limit))
            return [Hit(room, message) for room, message in found]
        hits: list[Hit] = []
        for name in names:
            medium = (await self.open(name)).medium
            messages = await medium.run(partial(medium.channel.search, words, speaker=speaker, limit=limit))
            hits += (Hit(name, message) for message in messages)
        return sorted(hits, key=lambda hit: -(hit.message.time or 0))[:limit]

    def close(self) -> None:
        """Blocks until the calls under way have ended."""
        self._pool.shutdown(cancel_futures=True)
        self._home.shutdown(cancel_futures=True)

    def _make_room(self, name: str) -> ServedRoom:
        channel = self._store.channel(name)
        return ServedRoom(
            Medium(channel, self._pool if channel.thread_safe else self._home), self._token_holders
        )

    def _forget_an_idle_room(self) -> None:
        if len(self._open) >= _OPEN_ROOMS:
            idle = next((name for name, room in self._open.items() if not room.feed.in_use), None)
            if idle is not None:
                del self._open[idle]
