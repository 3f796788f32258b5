"""Our own signals: kept alive while they hold, and sent no faster than a reader can use them."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ..errors import ChannelRefused
from ..live.base import Live, Signal
from .link import Link

_PAUSE_SECONDS = 0.06
_RETRY_SECONDS = 1.0


@dataclass(slots=True)
class _Wish:
    signal: Callable[[], Signal] | None
    """Built when it is sent, so that a long reply is joined once for many chunks. `None` drops it."""
    ttl: float
    renew: bool
    due: float = 0.0


class Beacon:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._wishes: dict[str, _Wish] = {}
        self._sent_text: dict[str, str] = {}
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(self._keep_up())

    def show(self, signal: Signal, ttl: float, *, renew: bool = True) -> None:
        self.show_latest(signal.key, lambda: signal, ttl, renew=renew)

    def show_latest(self, key: str, signal: Callable[[], Signal], ttl: float, *, renew: bool = True) -> None:
        self._wishes[key] = _Wish(signal, ttl, renew)
        self._changed.set()

    def hide(self, key: str) -> None:
        if key in self._wishes or key in self._sent_text:
            self._wishes[key] = _Wish(None, 0, renew=False)
            self._changed.set()

    async def close(self, patience: float) -> None:
        self._task.cancel()
        for key in [key for key, wish in self._wishes.items() if wish.renew]:
            self.hide(key)
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._send_due()

    async def _keep_up(self) -> None:
        while True:
            self._changed.clear()
            await self._send_due()
            await asyncio.sleep(_PAUSE_SECONDS)
            due = min((wish.due for wish in self._wishes.values()), default=math.inf)
            with suppress(TimeoutError):
                async with asyncio.timeout(None if due == math.inf else due - time.monotonic()):
                    await self._changed.wait()

    async def _send_due(self) -> None:
        for key, wish in list(self._wishes.items()):
            if wish.due > time.monotonic():
                continue
            try:
                await self._link.live(partial(self._send, key, wish.signal and wish.signal(), wish.ttl))
                wish.due = time.monotonic() + wish.ttl / 3
            except ChannelRefused:  # A read-only room, or a dead runner's key that has yet to expire.
                wish.due = time.monotonic() + wish.ttl
            except Exception:  # Passing state is best effort. The follower reports a lost link.
                wish.due = time.monotonic() + _RETRY_SECONDS
            if not wish.renew and self._wishes.get(key) is wish:
                del self._wishes[key]

    def _send(self, key: str, signal: Signal | None, ttl: float, live: Live) -> None:
        if signal is None:
            self._sent_text.pop(key, None)
            live.drop(key)
            return
        sent = self._sent_text.pop(key, None)
        grew = sent and signal.kind == "reply" and signal.text.startswith(sent)
        if not (sent and grew and live.extend(key, len(sent), signal.text[len(sent) :], ttl)):
            live.put(signal, ttl)
        if signal.kind in ("reply", "typing"):
            self._sent_text[key] = signal.text
