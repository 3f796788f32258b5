"""What the commands that stay in a room share."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from swarms_room import Store, StoreNotFound

from .exits import note


def make_if_missing(store: Store, room: str | None) -> None:
    """It also fails at once if the store is down. A new one gets a note, as the path may be a slip."""
    try:
        if name := room or store.default_room:
            store.channel(name).page(limit=1)
        else:
            store.rooms()
    except StoreNotFound:
        store.create()
        note(f"Made a new store at {store.uri}")


@contextmanager
def on_stop_signal(stop: Callable[[int], None]) -> Iterator[None]:
    """Call `stop` on the running loop at the first Ctrl+C or SIGTERM. A second one does not wait."""
    loop = asyncio.get_running_loop()

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def handle(number: int, _: object) -> None:
        restore()
        loop.call_soon_threadsafe(stop, number)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        restore()
