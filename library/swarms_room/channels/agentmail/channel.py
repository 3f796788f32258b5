"""`AgentMailChannel`: one thread in an AgentMail inbox."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from ...errors import ChannelUnavailable
from ...messages import Message, check_name, new_id
from ...waking import Unwatch, Wake, Watchers, unwatch_all, wake_every
from ..mail.channel import DEFAULT_SUBJECT, MailChannel
from ..mail.headers import AGENT_HEADER, encode_text, post_headers
from ..mail.letters import Letter, Thread
from ..mail.secrets import secret_from
from .api import DEFAULT_BASE_URL, Inbox, Json, NotFound
from .threads import LENGTH_HEADER, ROOM_LABEL, RemoteThread, version_of

KEY_VARIABLE = "AGENTMAIL_API_KEY"
NAME_LABEL = f"{ROOM_LABEL}-"
"""Followed by a room's name. The service gives a thread its id only with the first mail."""

_OUR_NAMES = "room-"
_LONGEST_LAG = 600.0


def new_room_name() -> str:
    return f"{_OUR_NAMES}{new_id()}"


class AgentMailChannel(MailChannel):
    """A conversation kept as one mail thread in an AgentMail inbox.

    Each post is mailed to `to`. `thread_id` joins a thread; without it the first post starts one.
    `api_key` defaults to AGENTMAIL_API_KEY.
    """

    poll_interval = 3.0

    def __init__(
        self,
        inbox_id: str,
        to: str | Sequence[str],
        subject: str = DEFAULT_SUBJECT,
        thread_id: str | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float = 30.0,
    ) -> None:
        self.inbox_id = check_name(inbox_id, "inbox id")
        super().__init__(inbox_id, to, subject)
        self.thread_id = self._name = check_name(thread_id, "thread id") if thread_id else None
        key = api_key or secret_from(KEY_VARIABLE, "API key")
        self.inbox = Inbox(inbox_id, key, base_url or DEFAULT_BASE_URL, timeout)
        self._watchers = Watchers()
        self._threads: dict[str, RemoteThread] = {}
        self._awaited: dict[Letter, float] = {}
        """Posts that the service has taken but does not show yet, and when to stop waiting for each."""
        self._requests: dict[str | None, tuple[Json, str, str | None]] = {}
        """Sends with no answer yet, by message id. A retry must repeat its request exactly."""

    def __repr__(self) -> str:
        return f"AgentMailChannel({self.inbox_id!r}, thread_id={self.thread_id!r})"

    def as_room_of(self, inbox: Inbox, watchers: Watchers) -> Self:
        """Share a store's connections and its readers."""
        self.inbox, self._watchers, self._in_store = inbox, watchers, True
        return self

    def close(self) -> None:
        if not self._in_store:
            self.inbox.close()

    def _watch_mail(self, wake: Wake) -> Unwatch:
        return unwatch_all(self._watchers.add(wake), wake_every(self.poll_interval, wake))

    def _letters(self) -> list[Letter]:
        versions = self._find_threads()
        for thread in list(self._threads.values()):
            if thread.version is None or thread.version != versions.get(thread.id):
                self._update(thread)
        if self._name and not self._threads and not self._name.startswith(_OUR_NAMES):
            self._update(self._threads.setdefault(self._name, RemoteThread(self._name)))
        return self._known_letters()

    def _find_threads(self) -> dict[str, str]:
        """The versions of the threads that bear this room's name: two first posts at once make two."""
        if not self._name or self._name in self._threads:
            return {}
        versions = {
            item["thread_id"]: version_of(item) for item in self.inbox.threads(NAME_LABEL + self._name)
        }
        for thread_id in versions:
            self._threads.setdefault(thread_id, RemoteThread(thread_id))
        return versions

    def _update(self, thread: RemoteThread) -> None:
        try:
            thread.update(self.inbox)
        except NotFound:
            if thread.letters:
                self._awaited.clear()
            if not self._awaited:
                del self._threads[thread.id]
        if self._awaited:
            thread.version = None

    def _known_letters(self) -> list[Letter]:
        found = {key: letter for thread in self._threads.values() for key, letter in thread.letters.items()}
        shown = {letter.mail_id for letter in found.values() if letter.ours}
        self._awaited = {
            letter: until
            for letter, until in self._awaited.items()
            if letter.mail_id not in shown and time.monotonic() < until
        }
        return [*(found[key] for key in sorted(found)), *self._awaited]

    def _send(self, message: Message, thread: Thread) -> None:
        if message.id not in self._requests:
            self._requests[message.id] = self._request(message, thread)
        body, key, reply_to = self._requests[message.id]
        try:
            sent = self.inbox.send(body, key, reply_to)
        except NotFound:  # the mail that it answers is gone, so a retry needs a new request
            del self._requests[message.id]
            raise
        del self._requests[message.id]
        letter = Letter(message, sent["message_id"], encode_text(self.subject), True, body["to"])
        with self._reading:
            self.thread_id = sent["thread_id"]
            self._threads.setdefault(sent["thread_id"], RemoteThread(sent["thread_id"]))
            self._awaited[letter] = time.monotonic() + _LONGEST_LAG
            self._show(self._known_letters())
            with suppress(ChannelUnavailable):  # the mail has gone, whether or not we can look at it
                self._read()
        self._watchers.wake()

    def _request(self, message: Message, thread: Thread) -> tuple[Json, str, str | None]:
        name = message.agent_name
        headers = {
            AGENT_HEADER: encode_text(name) if "=?" in name else name,
            LENGTH_HEADER: str(len(message.content)),
            **post_headers(message),
        }
        body: Json = {"to": self._recipients(), "text": message.content, "headers": headers}
        if not thread.letters:
            labels = [ROOM_LABEL, *([NAME_LABEL + self._name] if self._name else [])]
            return {**body, "subject": self.subject, "labels": labels}, new_id(), None
        # Answering the first mail keeps the quote that the service adds short, and a stranger's text out.
        reply_to = (thread.posts or thread.letters)[0].mail_id
        key = hashlib.sha256(ascii((reply_to, message.id)).encode()).hexdigest()
        return {**body, "labels": [ROOM_LABEL]}, key, reply_to

    def _delete(self) -> None:
        for thread_id in list(self._threads):
            with suppress(NotFound):
                self.inbox.delete(thread_id)
        self._threads, self._awaited, self._requests = {}, {}, {}
        self.thread_id = self._name
        self._watchers.wake()
