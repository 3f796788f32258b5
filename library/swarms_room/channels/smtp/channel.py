"""`SmtpChannel`: one thread in a mailbox."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Self

from ...errors import ChannelError, ChannelRefused, ChannelUnavailable
from ...messages import Message
from ...waking import Unwatch, Wake
from ..mail.addresses import check_address
from ..mail.channel import DEFAULT_SUBJECT, MailChannel
from ..mail.letters import Letter, Thread
from ..mail.secrets import secret_from
from .account import Account
from .folder import Folder
from .mime import check_thread_id, compose, new_mail_id, new_thread_id
from .submission import Submission

PASSWORD_VARIABLE = "SMTP_PASSWORD"


@dataclass(frozen=True, slots=True)
class _Outgoing:
    mail_id: str
    recipients: Sequence[str]
    mail: bytes


class SmtpChannel(MailChannel):
    """A conversation kept as one mail thread, which people answer from their own mail clients.

    Each post is mailed to `to`, and a marked copy is stored in `mailbox`. `thread_id` joins a thread;
    without it the first post starts one. `username` defaults to SMTP_USERNAME and then `from_address`,
    and `password` to SMTP_PASSWORD. Port 465 is implicit TLS, and any other STARTTLS.
    """

    def __init__(
        self,
        from_address: str,
        to: str | Sequence[str],
        smtp_host: str,
        imap_host: str,
        username: str | None = None,
        password: str | None = None,
        smtp_port: int = 587,
        imap_port: int = 993,
        mailbox: str = "INBOX",
        subject: str = DEFAULT_SUBJECT,
        thread_id: str | None = None,
        timeout: float = 30.0,
        *,
        ca_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self.from_address = check_address(from_address)
        super().__init__(self.from_address, to, subject)
        self.thread_id = check_thread_id(thread_id) if thread_id else None
        self._account = Account(
            self.from_address,
            smtp_host,
            imap_host,
            username or os.environ.get("SMTP_USERNAME") or self.from_address,
            password or secret_from(PASSWORD_VARIABLE, "password"),
            smtp_port,
            imap_port,
            mailbox,
            timeout,
            os.fspath(ca_file) if ca_file else None,
        )
        self.folder = Folder(self._account)
        self._keeps_thread_id = bool(thread_id)
        self._unused_thread_id = None if thread_id else new_thread_id(self.from_address)
        self._unsent: dict[str | None, _Outgoing] = {}

    def __repr__(self) -> str:
        return f"SmtpChannel({self.from_address!r}, thread_id={self.thread_id!r})"

    def as_room_of(self, folder: Folder) -> Self:
        """Share a store's connections, and have a thread id from now on, to be the room's name."""
        self.folder, self._in_store = folder, True
        self.thread_id, self._keeps_thread_id = self.thread_id or self._unused_thread_id, True
        return self

    def close(self) -> None:
        if not self._in_store:
            self.folder.close()

    def _watch_mail(self, wake: Wake) -> Unwatch:
        return self.folder.watchers.add(wake)

    def _letters(self) -> list[Letter]:
        return self.folder.letters(self.thread_id) if self.thread_id else []

    def _delete(self) -> None:
        if self.thread_id:
            self.folder.remove(self.thread_id)
        self._unsent.clear()
        if not self._keeps_thread_id:
            self.thread_id = None

    def _is_unsent(self, message: Message) -> bool:
        return message.id in self._unsent

    def _send(self, message: Message, thread: Thread) -> None:
        # The copy is stored before the mail goes: whoever retries, on any machine, finds it and stops.
        thread_id = self.thread_id or self._unused_thread_id or new_thread_id(self.from_address)
        outgoing = self._unsent.get(message.id) or self._compose(message, thread_id, thread)
        with closing(Submission(self._account)) as submission:
            submission.prepare(outgoing.recipients, len(outgoing.mail))
            self.thread_id, self._unused_thread_id = thread_id, None
            self._unsent[message.id] = outgoing
            if self._store(message, outgoing) != outgoing.mail_id:  # another poster of this id was first
                self._withdraw(message, thread_id)
                return
            try:
                submission.send(outgoing.mail)
            except ChannelError:
                self._withdraw(message, thread_id)
                raise
            del self._unsent[message.id]
        self.folder.watchers.wake()

    def _compose(self, message: Message, thread_id: str, thread: Thread) -> _Outgoing:
        # No Message-ID is used twice, even after `clear`: Gmail would drop the second mail.
        starts = thread_id != self.thread_id or thread_id == self._unused_thread_id
        mail_id = thread_id if starts else new_mail_id(thread_id)
        parents = [] if starts else [thread_id, *(post.mail_id for post in thread.posts[-3:])]
        recipients = self._recipients()
        mail = compose(
            message,
            sender=self.from_address,
            to=recipients,
            subject=self.subject,
            mail_id=mail_id,
            parents=list(dict.fromkeys(parents)),
        )
        return _Outgoing(mail_id, recipients, mail)

    def _store(self, message: Message, outgoing: _Outgoing) -> str:
        """Have the post in the folder. Returns the Message-ID of the first copy there with its id."""
        failure: ChannelError = ChannelRefused("The IMAP server did not keep the post with its mark.")
        if not self._thread.find(message.id):
            try:
                self.folder.add(outgoing.mail)
            except ChannelUnavailable as error:  # perhaps only the acknowledgement was lost
                failure = error
        for post in self._read().posts:
            if post.message.id == message.id:
                return post.mail_id
        raise failure

    def _withdraw(self, message: Message, thread_id: str) -> None:
        """Take back the copy of a mail that did not go. If that fails, a retry sends the mail."""
        with suppress(ChannelError):
            self.folder.remove(thread_id, self._unsent[message.id].mail_id)
            del self._unsent[message.id]
