"""A mail account as a store: its rooms are threads."""

import re
import threading
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl, unquote

from ...errors import InputError, unknown_name
from ..registry import split_fragment
from ..store import RoomField, Store
from .addresses import check_recipients
from .channel import DEFAULT_SUBJECT, MailChannel


class MailStore(Store):
    default_room = None
    room_fields = (
        RoomField("to", "Recipients", "ana@example.org, bo@example.org"),
        RoomField("subject", "Subject", DEFAULT_SUBJECT),
    )

    scheme: ClassVar[str]
    required_keys: ClassVar[Collection[str]]
    optional_keys: ClassVar[Collection[str]]

    def __init__(self, name: str, account: Mapping[str, Any]) -> None:
        for key in account:
            if key not in (known := [*self.required_keys, *self.optional_keys]):
                raise unknown_name(f"key of the {self.scheme} account {name!r}:", key, known)
        if missing := [key for key in self.required_keys if not account.get(key)]:
            raise InputError(f"The {self.scheme} account {name!r} needs {', '.join(missing)}.")
        self.uri = f"{self.scheme}://{name}"
        self.label = name
        self._channels: dict[str, MailChannel] = {}
        self._lock = threading.Lock()

    @abstractmethod
    def _open(self, name: str | None, to: Sequence[str], subject: str) -> tuple[str, MailChannel]:
        """A room's name in its one spelling, and a channel for it. With no name, a new room."""

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        address, room = split_fragment(uri)
        path, _, query = address.partition("://")[2].partition("?")
        name = unquote(path).rstrip("/")
        accounts = settings.get("accounts") or {}
        # A plus sign is common in addresses, so it does not stand for a space here.
        pairs = parse_qsl(query.replace("+", "%2B"), keep_blank_values=True)
        named = name in accounts or re.fullmatch(r"[\w. -]+", name)
        if not named or any(key not in ("to", "subject") for key, _ in pairs):
            raise InputError(
                f"A mail address is {cls.scheme}://ACCOUNT, which may take ?to=…&subject=…. "
                "Hosts and logins go in the account's entry in the config, and secrets in the environment."
            )
        if name not in accounts:
            if accounts:
                raise unknown_name("mail account", name, accounts)
            raise InputError(f"There is no mail account {name!r}. Add [accounts.{name}] to the config.")
        store = cls(name, {key: value for key, value in accounts[name].items() if value is not None})
        store.room = room
        if pairs:
            to = ",".join(value for key, value in pairs if key == "to")
            store.room, _ = store._address_room(room, to, dict(parse_qsl(query)).get("subject", ""))
        return store

    def channel(self, name: str) -> MailChannel:
        with self._lock:
            name, channel = self._open(name, [], DEFAULT_SUBJECT)
            return self._channels.setdefault(name, channel)

    def new_room(self, values: Mapping[str, str]) -> tuple[str, MailChannel]:
        return self._address_room(None, values.get("to", ""), values.get("subject", ""))

    def _address_room(self, name: str | None, to: str, subject: str) -> tuple[str, MailChannel]:
        recipients = check_recipients(to)
        if not recipients:
            raise InputError("A mail room needs at least one recipient.")
        with self._lock:
            name, self._channels[name] = self._open(name, recipients, subject.strip() or DEFAULT_SUBJECT)
            return name, self._channels[name]
