"""Who is calling, and what they may do."""

import asyncio
import hmac
import time
from dataclasses import dataclass

from ..channels.http_wire import Identity
from ..errors import ChannelRefused, SwarmsRoomError
from .limits import ADMIN_SHARE, Allowance, Limits
from .readers import Reader
from .refresher import Refresher, log
from .refusals import NotAuthenticated
from .tokens import Members, Token, Tokens, digest

# Every post wakes the store's watchers, so re-reading the tokens is held to a twentieth of the time.
_REST_FACTOR = 20
_SHORTEST_REST = 0.05
_LONGEST_REST = 1.0


@dataclass(frozen=True, slots=True)
class Caller:
    token: Token | None
    """`None` for the admin."""
    token_hash: str
    allowance: Allowance

    @property
    def person(self) -> str | None:
        return self.token.name if self.token else None

    @property
    def rooms(self) -> tuple[str, ...] | None:
        return self.token.rooms if self.token else None

    @property
    def read_only(self) -> bool:
        return bool(self.token and self.token.read_only)

    def identity(self) -> Identity:
        return Identity(self.person, self.read_only, self.rooms, self.token.expires if self.token else None)

    def may_enter(self, room: str) -> bool:
        return self.rooms is None or room in self.rooms

    def require_write(self) -> None:
        if self.read_only:
            raise ChannelRefused("This token is read-only.")


class Gate:
    """Checks tokens against a copy of the records, and ends the streams of those that stop being valid."""

    def __init__(self, tokens: Tokens, admin_token: str | None, limits: Limits) -> None:
        self.members = Members({}, {})
        self.readers: dict[Reader, Caller] = {}
        self._tokens = tokens
        self._limits = limits
        self._admin = None
        if admin_token:
            self._admin = Caller(None, digest(admin_token), Allowance(limits, ADMIN_SHARE))
        self._callers: dict[str, Caller] = {}
        self._failing = False
        self.refresher = Refresher(self._read_members, tokens.store.watch, 1.0, self._note_failure)

    async def admit(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise NotAuthenticated("The server wants a token. Ask its operator for a join command.")
        token_hash = digest(secret.strip())
        if self._admin and hmac.compare_digest(token_hash, self._admin.token_hash):
            return self._admin
        if token_hash not in self.members.tokens:
            await self.refresher.fresh()  # It may have been added a moment ago, by another process.
        token = self.members.tokens.get(token_hash)
        if token is None:
            raise NotAuthenticated("The token is wrong or was revoked.")
        if token.expired:
            raise NotAuthenticated("The token has expired.")
        if token_hash not in self._callers:
            self._callers[token_hash] = Caller(token, token_hash, Allowance(self._limits, 1))
        return self._callers[token_hash]

    async def _read_members(self) -> float:
        self.members, cost = await asyncio.to_thread(self._timed_members)
        self._failing = False
        self._end_invalid_streams()
        return min(max(cost * _REST_FACTOR, _SHORTEST_REST), _LONGEST_REST)

    def _timed_members(self) -> tuple[Members, float]:
        started = time.thread_time()
        return self._tokens.members(), time.thread_time() - started

    def _end_invalid_streams(self) -> None:
        for reader, caller in self.readers.items():
            if caller.token and (caller.token.expired or caller.token_hash not in self.members.tokens):
                reader.end()

    def _note_failure(self, error: SwarmsRoomError) -> None:
        if not self._failing:
            log.warning("Cannot read the tokens, so those read last stay in force: %s", error)
        self._failing = True
        self._end_invalid_streams()
