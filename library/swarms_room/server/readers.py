"""One open event stream."""

import asyncio
import contextlib

from aiohttp import web

from ..channels.http_wire import Hello, event
from .limits import Limits

_PING = event("ping", {})
_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache, no-store, no-transform",
    "X-Accel-Buffering": "no",
}


class Reader:
    """Queues events for one client, so that a slow one never holds up whoever sends them."""

    def __init__(self, request: web.Request, limits: Limits) -> None:
        self.response = web.StreamResponse(headers=_HEADERS)
        self._request = request
        self._limits = limits
        self._queue: list[bytes] = []
        self._queued_bytes = 0
        self._ready = asyncio.Event()
        self._ended = False

    def send(self, frame: bytes) -> None:
        if self._queued_bytes > self._limits.backlog_bytes:
            self.end()
        else:
            self._queue.append(frame)
            self._queued_bytes += len(frame)
            self._ready.set()

    def end(self) -> None:
        """Stop at once. What was not delivered is dropped; the client resumes from its cursor."""
        self._ended = True
        self._ready.set()
        transport = self._request.transport
        if transport and transport.get_write_buffer_size():
            transport.abort()  # A write that waits for this client would never return.

    async def greet(self) -> None:
        await self.response.prepare(self._request)
        await self.write(event("hello", Hello(self._limits.heartbeat_seconds)))

    async def write(self, frame: bytes) -> None:
        """Send ahead of the queue, at the client's pace."""
        if self._ended:
            raise ConnectionResetError
        await self.response.write(frame)

    async def deliver(self) -> None:
        """Send what is queued, and heartbeats, until the stream is ended or the client leaves."""
        while not self._ended:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._limits.heartbeat_seconds):
                    await self._ready.wait()
            self._ready.clear()
            frames, self._queue, self._queued_bytes = self._queue, [], 0
            await self.write(b"".join(frames) or _PING)
