"""Personal tokens, kept as hashes in a store's records, where every replica finds them."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from ..channels.store import Store
from ..errors import FormatError, InputError, unknown_name
from ..lookalikes import skeleton
from ..messages import check_name

FORMAT_VERSION = 1

_TOKEN = "token:"
_PERSON = "person:"
_ADDRESS = "server:address"


class Token(msgspec.Struct, frozen=True):
    """What a token allows. The secret itself is shown once and never stored."""

    id: str
    name: str
    created: float
    read_only: bool = False
    rooms: tuple[str, ...] | None = None
    """`None` is every room."""
    expires: float | None = None
    version: int = FORMAT_VERSION

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()


class _Versioned(msgspec.Struct):
    version: int


@dataclass(frozen=True, slots=True)
class Members:
    tokens: dict[str, Token]
    """By the hash of the secret."""
    people: dict[str, str]
    """Everyone who ever had a token, by the skeleton of their name."""


def digest(secret: str) -> str:
    # A fast hash is enough: the secrets are random, and far too long to guess.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def check_visible_name(name: str, what: str) -> str:
    if not skeleton(check_name(name, what)):
        raise InputError(f"The {what} {name!a} has no visible character.")
    return name


class Tokens:
    """The tokens in `store.records`. Methods block."""

    def __init__(self, store: Store) -> None:
        if store.records is None:
            raise InputError(f"{store.uri} cannot hold tokens. Keep them in a SQLite or Postgres store.")
        self.store = store
        self._records = store.records
        self._last_read: tuple[dict[str, str], Members] = {}, Members({}, {})

    def add(
        self,
        name: str,
        *,
        read_only: bool = False,
        rooms: Iterable[str] | None = None,
        expires: float | None = None,
    ) -> tuple[str, Token]:
        """Make a token for a person, who may have several. Returns the secret and the token."""
        check_visible_name(name, "person's name")
        allowed = None if rooms is None else tuple(check_name(room, "room name") for room in rooms)
        self.store.create()
        self.members()  # Refuses records from a newer release before any is added to them.
        # The name stays taken after a revocation, as the person's posts stay in the rooms.
        self._records.add(_PERSON + skeleton(name), name)
        if (holder := self.members().people[skeleton(name)]) != name:
            raise InputError(f"The name {name!r} looks like {holder!r}. Use that spelling, or another name.")
        secret = "swt_" + secrets.token_hex(24)
        token = Token(secrets.token_hex(4), name, time.time(), read_only, allowed, expires)
        self._records.add(_TOKEN + digest(secret), msgspec.json.encode(token).decode())
        return secret, token

    def add_first(self, name: str) -> str | None:
        """Make the operator's token and return its secret, unless they have ever had one."""
        is_new = self._records.add(_PERSON + skeleton(check_visible_name(name, "person's name")), name)
        return self.add(name)[0] if is_new else None

    def all(self) -> list[Token]:
        """Oldest first, expired ones included."""
        return sorted(self.members().tokens.values(), key=lambda token: token.created)

    def revoke(self, name_or_id: str) -> list[Token]:
        """Revoke the token with this id, or all of this person's. Returns those revoked."""
        tokens = self.members().tokens
        found = {key: token for key, token in tokens.items() if name_or_id in (token.id, token.name)}
        if not found:
            # What was typed may be a secret, which no error should repeat.
            shown = "swt_…" if name_or_id.startswith("swt_") else name_or_id
            raise unknown_name("token holder or id", shown, sorted({token.name for token in tokens.values()}))
        return [token for key, token in found.items() if self._records.remove(_TOKEN + key)]

    def members(self) -> Members:
        records, (known, parsed) = self._records.all(), self._last_read
        if records == known:  # A server asks often, and they seldom change.
            return parsed
        members = Members({}, {})
        for key, value in records.items():
            if key.startswith(_TOKEN):
                members.tokens[key.removeprefix(_TOKEN)] = self._parse(value)
            elif key.startswith(_PERSON):
                members.people[skeleton(value)] = value
        self._last_read = records, members
        return members

    def address(self) -> str | None:
        """Where the last server on this store said that it can be reached."""
        return self._records.all().get(_ADDRESS)

    def set_address(self, url: str) -> None:
        if self.address() != url:
            self._records.remove(_ADDRESS)
            self._records.add(_ADDRESS, url)

    def _parse(self, record: str) -> Token:
        try:
            if msgspec.json.decode(record, type=_Versioned).version > FORMAT_VERSION:
                raise FormatError(f"{self.store.uri} holds tokens from a newer release. Upgrade swarms-tui.")
            return msgspec.json.decode(record, type=Token)
        except msgspec.DecodeError as error:
            raise FormatError(f"{self.store.uri} holds a damaged token: {error}.") from None
