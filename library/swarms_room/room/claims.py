"""Exactly one process answers each mention: the one that holds its lease."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from ..backoff import Backoff
from ..channels.base import CommsChannel
from ..errors import ChannelError, ChannelUnavailable
from ..live.base import Live
from ..messages import Message, new_id
from .link import Link
from .notes import KEPT_SECONDS

LEASE_TTL = 9.0
_PROBE_TTL = 1.0
_LOOKAHEAD = 200

State = Literal["ours", "busy", "answered"]


@dataclass(slots=True)
class Claim:
    answer_id: str
    """The same in every process, so even two answers that race are stored as one."""
    state: State
    """`busy`: another process is answering. It may yet die, so a host asks again."""
    settled: bool = True
    """Its holder clears this to leave the mention to someone else."""


@asynccontextmanager
async def claimed(link: Link, mention: Message, agent_name: str) -> AsyncIterator[Claim]:
    """Hold the lease on one answer, waiting out an outage to ask for it."""
    key = hashlib.sha256(f"{mention.key}\0{agent_name.casefold()}".encode()).hexdigest()[:24]
    lease, answered, holder = f"answering:{key}", f"answered:{key}", new_id()

    def take(channel: CommsChannel) -> State:
        live = link.live_of(channel)
        if not live.claim(lease, holder, LEASE_TTL):
            return "busy"
        # A long lease on a second key records the answer. Only the first lease's holder probes it.
        if live.claim(answered, holder, _PROBE_TTL):
            live.release(answered, holder)
            if not _holds_answer(channel, mention, agent_name):
                return "ours"
        live.release(lease, holder)
        return "answered"

    def finish(live: Live) -> None:
        if claim.settled:
            live.claim(answered, "answered", KEPT_SECONDS)
        live.release(lease, holder)

    async def renew() -> None:
        while True:
            await asyncio.sleep(LEASE_TTL / 3)
            with suppress(ChannelError):
                await link.live(lambda live: live.claim(lease, holder, LEASE_TTL))

    backoff = Backoff()
    while True:
        try:
            claim = Claim(key, await link.call("claim", take))
            break
        except ChannelUnavailable as error:
            await asyncio.sleep(backoff.next(error.retry_after))
    if claim.state != "ours":
        yield claim
        return
    renewing = asyncio.create_task(renew())
    try:
        yield claim
    finally:
        renewing.cancel()
        with suppress(ChannelError):
            await link.live(finish)


def _holds_answer(channel: CommsChannel, mention: Message, agent_name: str) -> bool:
    """For a process that stored its answer, and died before it could record that."""
    later = channel.page(after=mention.cursor, limit=_LOOKAHEAD).messages if mention.cursor else ()
    return any((message.reply_to, message.agent_name) == (mention.key, agent_name) for message in later)
