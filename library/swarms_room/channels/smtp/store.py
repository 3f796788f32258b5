"""`smtp://ACCOUNT`: the threads of a mailbox that hold posts of ours."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...waking import Unwatch, Wake
from ..mail.headers import title_of
from ..mail.secrets import secret_from
from ..mail.store import MailStore
from ..store import RoomInfo
from .channel import PASSWORD_VARIABLE, SmtpChannel


class SmtpStore(MailStore):
    scheme = "smtp"
    required_keys = ("from_address", "smtp_host", "imap_host")
    optional_keys = ("username", "password_env", "smtp_port", "imap_port", "mailbox", "ca_file")

    def __init__(self, name: str, account: Mapping[str, Any]) -> None:
        super().__init__(name, account)
        self._arguments = dict(account)
        variable = self._arguments.pop("password_env", PASSWORD_VARIABLE)
        self._arguments["password"] = secret_from(variable, "password")
        self._folder = SmtpChannel(to=[], **self._arguments).folder

    def rooms(self) -> list[RoomInfo]:
        return [
            RoomInfo(
                thread_id,
                last_activity=entries[-1].arrived,
                version=f"{len(entries)}-{entries[-1].uid}-{entries[-1].arrived:.0f}",
                title=title_of(next(entry.subject for entry in entries if entry.ours)),
            )
            for thread_id, entries in self._folder.rooms().items()
        ]

    def watch(self, wake: Wake) -> Unwatch:
        return self._folder.watchers.add(wake)

    def close(self) -> None:
        self._folder.close()

    def _open(self, name: str | None, to: Sequence[str], subject: str) -> tuple[str, SmtpChannel]:
        channel = SmtpChannel(to=to, subject=subject, thread_id=name, **self._arguments)
        channel.as_room_of(self._folder)
        return str(channel.thread_id), channel
