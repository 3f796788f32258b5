"""Exactly one process answers each mention: the one that holds its lease."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from enum import Enum, auto

from ..errors import ChannelError
from ..live.base import Live
from ..messages import Message
from .link import Link

LEASE_TTL = 9.0
ANSWERED_TTL = 24 * 3600.0


class Claim(Enum):
    OURS = auto()
    BUSY = auto()
    """Another process is answering. It may yet die, so a host asks again."""
    ANSWERED = auto()


def answer_id(mention: Message, agent_name: str) -> str:
    """The same in every process, so even two answers that race are stored as one."""
    return hashlib.sha256(f"{mention.key}\0{agent_name.casefold()}".encode()).hexdigest()[:24]


@asynccontextmanager
async def claimed(link: Link, key: str, holder: str) -> AsyncIterator[Claim]:
    """Hold the lease on one answer. However the attempt ends, short of a crash, nobody makes another."""
    lease, answered = f"answering:{key}", f"answered:{key}"

    def take(live: Live) -> Claim:
        if not live.claim(lease, holder, LEASE_TTL):
            return Claim.BUSY
        # A long lease on a second key records the answer. Only the first lease's holder probes it.
        if live.claim(answered, holder, LEASE_TTL):
            live.release(answered, holder)
            return Claim.OURS
        live.release(lease, holder)
        return Claim.ANSWERED

    def finish(live: Live) -> None:
        live.claim(answered, "answered", ANSWERED_TTL)
        live.release(lease, holder)

    async def renew() -> None:
        while True:
            await asyncio.sleep(LEASE_TTL / 3)
            with suppress(ChannelError):
                await link.live(lambda live: live.claim(lease, holder, LEASE_TTL))

    claim = await link.live(take)
    if claim is not Claim.OURS:
        yield claim
        return
    renewing = asyncio.create_task(renew())
    try:
        yield claim
    finally:
        renewing.cancel()
        with suppress(ChannelError):
            await link.live(finish)
