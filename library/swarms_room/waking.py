"""How a medium tells its readers to look again."""

import threading
from collections.abc import Callable

Wake = Callable[[], None]
"""Called from any thread when something may have changed. It must return at once."""

Unwatch = Callable[[], None]


class Watchers:
    """The readers of one medium, and a thread that listens for them while there are any.

    `listen(stop)` runs until `stop` is set, and calls `wake()` on each change that it sees. A change
    between `add` and the listener's first look would be missed, so it also wakes once it is ready.
    """

    def __init__(self, listen: Callable[[threading.Event], None] | None = None) -> None:
        self._listen = listen
        self._lock = threading.Lock()
        self._wakes: dict[object, Wake] = {}
        self._stop = threading.Event()

    def add(self, wake: Wake) -> Unwatch:
        handle = object()
        with self._lock:
            self._wakes = {**self._wakes, handle: wake}
            if self._listen and len(self._wakes) == 1:
                self._stop = threading.Event()
                threading.Thread(target=self._listen, args=(self._stop,), daemon=True).start()

        def unwatch() -> None:
            with self._lock:
                self._wakes = {key: other for key, other in self._wakes.items() if key is not handle}
                if not self._wakes:
                    self._stop.set()

        return unwatch

    def wake(self) -> None:
        for wake in self._wakes.values():
            wake()

    def close(self) -> None:
        with self._lock:
            self._wakes = {}
            self._stop.set()


def unwatch_all(*watches: Unwatch) -> Unwatch:
    def unwatch() -> None:
        for stop in watches:
            stop()

    return unwatch


def wake_every(seconds: float, wake: Wake) -> Unwatch:
    """Watch a medium that cannot announce changes."""

    def tick(stop: threading.Event) -> None:
        while not stop.wait(seconds):
            wake()

    return Watchers(tick).add(wake)
