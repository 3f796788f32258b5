"""`CommsChannel`: one room. Two methods are required; the rest have defaults built on them."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

from ..backoff import Backoff
from ..errors import ChannelError, ChannelUnavailable
from ..live.base import Live
from ..live.local import LocalLive
from ..messages import Message, Row, check_message
from ..waking import Unwatch, Wake, wake_every
from .paging import START, Listing, Page

_SCAN_PAGE = 2000
_LONGEST_WAIT = 60.0


class CommsChannel(ABC):
    """A conversation kept outside any agent, which every reader and writer of it shares.

    Constructing a channel and reading from it create and alter nothing.
    """

    thread_safe: bool = False
    """False keeps every call on the thread of the code that uses the channel."""

    poll_interval: float = 0.5
    """Seconds between looks, for a medium that does not override `watch`."""

    _in_store = False
    """Its connections belong to a store, and outlive its own `close`."""

    @abstractmethod
    def post(self, agent_name: str, content: str) -> None:
        """Add one message."""

    @abstractmethod
    def messages(self) -> list[Row]:
        """Every message, oldest first."""

    def clear(self) -> None:
        """Remove every message."""
        raise NotImplementedError(f"{type(self).__name__} cannot clear its messages.")

    def append(self, message: Message) -> Message:
        """Post `message` with as many of its fields as the medium holds; return it once it is durable.

        Where ids are held, a second message with the same id is not stored, and the first is returned.
        """
        check_message(message)
        self.post(message.agent_name, message.content)
        return message

    def append_many(self, messages: Sequence[Message]) -> None:
        """`append` each in order, in one transaction where the medium has them."""
        for message in messages:
            self.append(message)

    def append_once(self, message: Message) -> bool:
        """Post `message` unless the room has one with its speaker and text. True if it was posted."""
        with vars(self).setdefault("_posting_once", threading.Lock()):
            wanted = message.row()
            if any(wanted.items() <= row.items() for row in self.messages()):
                return False
            self.append(message)
            return True

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        """Up to `limit` messages: the newest, those just before a cursor, or those just after one.

        A medium may give fewer than `limit` and say `more`. A cursor that it does not know is a reset.
        """
        return Listing(self.messages()).page(before=before, after=after, limit=limit)

    def watch(self, wake: Wake) -> Unwatch:
        """Call `wake` when messages or live state may have changed, or the link has gone or come back.

        It never blocks or raises; the reader learns of trouble from its next `page`.
        """
        return wake_every(self.poll_interval, wake)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[Message]:
        """Messages that hold each of `words`, in any case and even inside a word, newest first."""
        wanted = words.casefold().split()
        hits: list[Message] = []
        page = self.page(limit=_SCAN_PAGE)
        while True:
            for message in reversed(page.messages):
                if speaker is None or message.agent_name.casefold() == speaker.casefold():
                    text = message.content.casefold()
                    if all(word in text for word in wanted):
                        hits.append(message)
            if len(hits) >= limit or not page.more:
                return hits[:limit]
            page = self.page(before=page.messages[0].cursor, limit=_SCAN_PAGE)
            if page.reset:
                hits.clear()

    @cached_property
    def live(self) -> Live:
        """Presence, replies in progress and leases. Getting this object does no I/O."""
        return LocalLive()

    def scan(self, after: str = START) -> Iterator[Message]:
        """Every message after a cursor, oldest first, a page at a time."""
        while True:
            page = self.page(after=after, limit=_SCAN_PAGE)
            if page.reset:
                raise ChannelError("The room was edited or cleared while it was being read.")
            yield from page.messages
            if not page.more:
                return
            after = page.cursor

    def follow(self, after: str | None = None, timeout: float | None = None) -> Generator[Page]:
        """Yield each page of news after a cursor (by default, from now), for `timeout` seconds or for ever.

        A medium that is unavailable is tried again, with back-off, for as long as that lasts.
        """
        start = self.page(limit=1).cursor if after is None else after
        return self._follow(start, math.inf if timeout is None else time.monotonic() + timeout)

    def _follow(self, after: str, deadline: float) -> Generator[Page]:
        changed = threading.Event()
        unwatch = self.watch(changed.set)
        backoff = Backoff()
        try:
            while True:
                changed.clear()
                pause = _LONGEST_WAIT
                try:
                    page = self.page(after=after, limit=_SCAN_PAGE)
                except ChannelUnavailable as error:
                    pause = backoff.next(error.retry_after)
                else:
                    backoff = Backoff()
                    after = page.cursor
                    if page.messages or page.reset:
                        yield page
                    if page.more and not page.reset:
                        continue
                if (left := deadline - time.monotonic()) <= 0:
                    return
                changed.wait(min(pause, left))
        finally:
            unwatch()


class StoredChannel(CommsChannel):
    """Base for media with real paging: `post` and `messages` are built on `append` and `page`."""

    thread_safe = True

    @abstractmethod
    def append(self, message: Message) -> Message: ...

    @abstractmethod
    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page: ...

    def post(self, agent_name: str, content: str) -> None:
        self.append(Message(agent_name, str(content)))

    def messages(self) -> list[Row]:
        return [message.row() for message in self.scan()]

    def close(self) -> None:
        """Let go of connections and threads."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
