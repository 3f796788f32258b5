"""The newest part of a room, read only as far back as a model's window reaches."""

import asyncio
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from ..channels.awaitable import AwaitableChannel
from ..channels.paging import Page
from ..messages import Message
from .labels import labelled

_BYTES_A_TOKEN = 3  # Cautious: prose has about four, code and Chinese about three.
_TOKENS_A_TURN = 4
_LONG_POST_TOKENS = 400
_LEAST_PAGE = 100


def estimate_tokens(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return size // _BYTES_A_TOKEN + _TOKENS_A_TURN


class Entry:
    """A message with what each request needs of it, worked out once."""

    __slots__ = ("_labelled", "message", "tokens")

    def __init__(self, message: Message) -> None:
        self.message = message
        self.tokens = estimate_tokens(message.content) + len(message.agent_name)
        self._labelled = ""

    def labelled(self) -> str:
        self._labelled = self._labelled or labelled(self.message.agent_name, self.message.content)
        return self._labelled

    def rank(self) -> int:
        """An arbitrary number that every process agrees on, to choose where history is cut."""
        return zlib.crc32(f"{self.message.key}{self.message.content[:200]}".encode(errors="replace"))


@dataclass(frozen=True, slots=True)
class Excerpt:
    entries: list[Entry]
    has_older: bool = False


class History:
    """A history in memory."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self._entries: list[Entry] = []
        self.extend(messages)

    def extend(self, messages: Iterable[Message]) -> None:
        self._entries += _entries(messages)

    async def newest(self, tokens: int) -> Excerpt:
        """Enough of the newest entries to fill `tokens`, or all of them."""
        start = self._start(tokens) or 0
        return Excerpt(self._entries[start:], start > 0)

    def _start(self, tokens: int) -> int | None:
        # One long post gets at most half of a request, so it counts as no more here.
        longest = tokens // 2
        for index in range(len(self._entries) - 1, -1, -1):
            size = self._entries[index].tokens
            tokens -= size if size < longest else longest
            if tokens < 0:
                return index
        return None


class ChannelHistory(History):
    """A channel as it is at each call, at the cost of what is new in it."""

    def __init__(self, channel: AwaitableChannel) -> None:
        super().__init__()
        self._channel = channel
        self._lock = asyncio.Lock()
        self._newest: str | None = None
        self._older: str | None = None
        self._widest = 0

    async def newest(self, tokens: int) -> Excerpt:
        async with self._lock:
            limit = max(_LEAST_PAGE, tokens // _LONG_POST_TOKENS)
            page = await self._channel.page(after=self._newest, limit=limit)
            if self._newest is None or page.reset:
                self._restart(page)
            elif page.more:
                self._restart(await self._channel.page(limit=limit))
            else:
                self.extend(page.messages)
                self._newest = page.cursor
            while self._older and self._start(tokens) is None:
                limit = self._posts_lacking(tokens) or limit * 2
                page = await self._channel.page(before=self._older, limit=limit)
                if page.reset:
                    self._restart(page)
                else:
                    self._entries[:0] = _entries(page.messages)
                    self._older = page.messages[0].cursor if page.more else None
            self._forget_beyond(tokens)
            excerpt = await super().newest(tokens)
            return Excerpt(excerpt.entries, excerpt.has_older or self._older is not None)

    def _posts_lacking(self, tokens: int) -> int | None:
        """How many more would fill `tokens`, going by the size of those that we hold."""
        held = sum(min(entry.tokens, tokens // 2) for entry in self._entries)
        return _LEAST_PAGE + (tokens - held) * len(self._entries) // held if held else None

    def _restart(self, page: Page) -> None:
        self._entries = _entries(page.messages)
        self._newest = page.cursor
        self._older = page.messages[0].cursor if page.more else None

    def _forget_beyond(self, tokens: int) -> None:
        self._widest = max(self._widest, tokens)
        if start := self._start(self._widest):
            del self._entries[:start]
            self._older = self._entries[0].message.cursor


def _entries(messages: Iterable[Message]) -> list[Entry]:
    return [Entry(message) for message in messages if message.content.strip()]
