"""`Guest`: an agent that thinks in another program, and takes part in a room under its own name."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Self

from ..backoff import Backoff
from ..channels.base import CommsChannel
from ..channels.store import Store
from ..errors import ChannelUnavailable, InputError
from ..mentioning import is_addressed
from ..messages import Message, check_message, check_name, new_id
from ..turns.budget import DEFAULT_HOPS
from .bookmark import Bookmark
from .crew import hops_after
from .news import Arrived, Company, LinkChanged, News
from .room import Room
from .unread import end_of, unread


class Guest:
    """Made inside a running event loop: `async with Guest(...) as guest: await guest.next_mention(60)`."""

    def __init__(
        self,
        store: Store,
        room: str,
        name: str,
        run_by: str | None,
        *,
        client: str,
        hops: int = DEFAULT_HOPS,
        spare_live: CommsChannel | None = None,
    ) -> None:
        """
        Args:
            run_by: The person who runs it. `None` where it has a token of its own, and so counts as one.
            client: The kind of program, shown beside its name.
        """
        self.name = check_name(name)
        self._run_by = run_by
        self._hop_limit = hops
        self._woken_by: Message | None = None
        self._in_doubt: Message | None = None
        self._changed = asyncio.Event()
        self._latest_wait = object()
        self._one_wait_at_a_time = asyncio.Lock()
        self.room = Room(store, room, run_by or name, self._on_news, client=client, spare_live=spare_live)

    async def __aenter__(self) -> Self:
        """From here on it shows as present, and no mention is missed."""
        try:
            if self._run_by:
                await self.room.check_agent_names([self.name])
            self._place = await end_of(self.room)
        except BaseException:
            await self.room.close()
            raise
        self.room.show_presence(agent_name=self.name if self._run_by else None)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.room.close()

    @property
    def cursor(self) -> str:
        """How far it has looked for mentions."""
        return self._place.cursor

    async def company(self) -> Company:
        """Who else is here, read afresh."""
        signals = await self.room.link.live(lambda live: live.read())
        here = (signal for signal in signals if signal.kind == "here")
        return Company(tuple(s for s in here if (s.agent_name or s.person) != self.name))

    async def post(self, text: str) -> Message:
        """Store a post now, or raise. It is one hop on from the mention that the last wait gave."""
        if not text.strip():
            raise InputError("The message is empty.")
        message = check_message(Message(self.name, text, new_id(), kind="person"))
        if self._run_by:
            hops = hops_after(self._woken_by) if self._woken_by else 0
            message = replace(
                message, kind="agent", run_by=self._run_by, hops=hops, quiet=hops >= self._hop_limit
            )
        if self._in_doubt and self._in_doubt.content == text:
            message = self._in_doubt  # With the same id, a second try cannot double it.
        self._in_doubt = message
        stored = await self.room.append(message)
        self._in_doubt = None
        return stored

    async def next_mention(self, timeout: float, after: str | None = None) -> Message | None:
        """The next message that addresses it, each once. `after` moves its place to a cursor first.

        A wait that is still going ends empty: its caller may have given up, and would lose the mention.
        """
        deadline = asyncio.get_running_loop().time() + timeout
        self._latest_wait = wait = object()
        self._changed.set()
        async with self._one_wait_at_a_time:
            if after and after != self.cursor:
                await self._move_to(after)
            self._woken_by = await self._wait_until(deadline, wait)
        return self._woken_by

    async def _move_to(self, cursor: str) -> None:
        if (await self.room.read(lambda channel: channel.page(after=cursor, limit=1))).reset:
            raise InputError(
                f"The cursor {cursor!r} does not hold: the room may have been edited or cleared."
            )
        self._place = Bookmark(cursor).past([])

    async def _wait_until(self, deadline: float, wait: object) -> Message | None:
        loop, backoff = asyncio.get_running_loop(), Backoff()
        while wait is self._latest_wait:
            self._changed.clear()
            look_again = deadline
            try:
                start, messages, more = await unread(self.room, self._place)
            except ChannelUnavailable as error:
                if loop.time() >= deadline:
                    raise
                look_again = min(deadline, loop.time() + backoff.next(error.retry_after))
            else:
                for count, message in enumerate(messages, 1):
                    if is_addressed(self.name, message):
                        self._place = start.past(messages[:count])
                        return message
                self._place = start.past(messages)
                if more:
                    continue
                if loop.time() >= deadline:
                    return None
            with suppress(TimeoutError):
                async with asyncio.timeout_at(look_again):
                    await self._changed.wait()
        return None

    def _on_news(self, news: News) -> None:
        if isinstance(news, Arrived | LinkChanged):
            self._changed.set()
