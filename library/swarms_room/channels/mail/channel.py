"""A room that is a mail thread."""

import threading
import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...errors import InputError
from ...live.base import Live
from ...live.local import LocalLive
from ...messages import Message, Row, check_message, check_name, new_id
from ...waking import Unwatch, Wake, Watchers, unwatch_all
from ..base import StoredChannel
from ..paging import Page
from .addresses import check_recipients
from .headers import title_of
from .letters import Letter, Thread

DEFAULT_SUBJECT = "Swarms conversation"


class MailChannel(StoredChannel):
    """Each mail is fetched once and kept. A read asks the medium only for what has changed."""

    def __init__(self, own_address: str, to: str | Sequence[str], subject: str) -> None:
        self.to = check_recipients(to)
        self.subject = check_name(subject.strip(), "subject")
        self._own_address = own_address
        self._reading = threading.RLock()
        self._posting = threading.Lock()
        self._live_watchers = Watchers()
        self._thread = Thread([], [])
        self._last_recipients: Sequence[str] = ()

    @abstractmethod
    def _letters(self) -> list[Letter]:
        """The thread now, in order of arrival. A mail read before gives the same object."""

    @abstractmethod
    def _send(self, message: Message, thread: Thread) -> None:
        """Mail a post, so that `_letters` has it from now on."""

    @abstractmethod
    def _delete(self) -> None:
        """Remove the thread from the medium."""

    @abstractmethod
    def _watch_mail(self, wake: Wake) -> Unwatch: ...

    def _is_unsent(self, message: Message) -> bool:
        """Whether a post that the room already shows has yet to be mailed."""
        return False

    @cached_property
    def live(self) -> Live:
        return LocalLive(self._live_watchers.wake)

    def watch(self, wake: Wake) -> Unwatch:
        return unwatch_all(self._live_watchers.add(wake), self._watch_mail(wake))

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        return self._read().listing.page(before=before, after=after, limit=limit)

    def messages(self) -> list[Row]:
        return [message.row() for message in self._read().messages]

    def append(self, message: Message) -> Message:
        check_message(message)
        sent_at = time.time() if message.time is None else message.time
        message = replace(message, id=message.id or new_id(), time=sent_at, cursor=None)
        with self._posting:
            thread = self._read()
            first = thread.find(message.id)
            if first and not self._is_unsent(first):
                return first
            self._send(first or message, thread)
            return self._thread.find(message.id) or message

    def clear(self) -> None:
        """Delete this thread from our side. Mail already delivered stays with its recipients."""
        with self._posting, self._reading:
            self._read()
            self._delete()

    def _read(self) -> Thread:
        with self._reading:
            return self._show(self._letters())

    def _show(self, letters: list[Letter]) -> Thread:
        if letters != self._thread.letters:
            self._thread = thread = Thread(letters, [self._own_address, *self.to])
            if thread.posts:
                self._last_recipients = thread.posts[-1].recipients
            if letters:
                self.subject = title_of((thread.posts or letters)[0].subject) or self.subject
        return self._thread

    def _recipients(self) -> list[str]:
        if recipients := list(self.to or self._last_recipients):
            return recipients
        raise InputError(
            "This thread has no post of ours to take its recipients from. "
            "Name them: put ?to=ana@example.org before the # of its address."
        )
