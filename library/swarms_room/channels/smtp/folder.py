"""The IMAP folder: which of its mails belong to rooms, and which of those are ours."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from ...errors import ChannelUnavailable
from ...waking import Watchers
from ..mail.headers import POST_HEADER
from ..mail.letters import Letter
from .account import Account
from .imap import Link, listen
from .mime import parse_headers, read_letter, threads_named

MAX_MAIL_BYTES = 16_000_000
"""How much of a mail is fetched. Text comes before attachments, and our longest post fits."""

# Only someone logged in to the mailbox can set a flag. Where keywords cannot be stored, the mark is a pair
# of flags that no mail client gives to a mail that it received.
_KEYWORD = b"$SwarmsPost"
_FLAG_PAIR = (rb"\Draft", rb"\Answered")
_MARKED = ["OR", "KEYWORD", _KEYWORD, ["DRAFT", "ANSWERED"]]

_THREADING = ("Message-ID", "References", "In-Reply-To")
_SUMMARY = [
    "FLAGS",
    "INTERNALDATE",
    f"BODY.PEEK[HEADER.FIELDS ({' '.join(_THREADING)} Subject {POST_HEADER})]",
]
_FEW_NEW_MAILS = 50
_UIDS_PER_COMMAND = 500
_MAILS_PER_FETCH = 25
_THREADS_PER_SEARCH = 10


@dataclass(slots=True)
class Entry:
    uid: int
    arrived: float
    subject: str
    ours: bool
    letter: Letter | None = None


class Folder:
    """An index of the threads asked about, shared by a store's rooms. Reading changes no flag."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._link = Link(account)
        self._lock = threading.RLock()
        self.watchers: Watchers = Watchers(lambda stop: listen(account, self.watchers.wake, stop))
        self._validity: int | None = None
        self._next_uid = 0
        self._threads: dict[str, dict[int, Entry]] = {}
        self._searched: set[str] = set()
        self._searched_for_posts = False

    def letters(self, thread_id: str) -> list[Letter]:
        """A thread's mails, in order of arrival."""

        def read(client: Any) -> list[Letter]:
            self._update(client, [thread_id])
            entries = self._threads[thread_id]
            self._download(client, [entry for entry in entries.values() if entry.letter is None])
            return [letter for uid in sorted(entries) if (letter := entries[uid].letter)]

        return self._run(read)

    def rooms(self) -> dict[str, list[Entry]]:
        """Each thread that holds a post of ours, with its mails in order of arrival. No body is fetched."""

        def read(client: Any) -> dict[str, list[Entry]]:
            if not self._searched_for_posts:
                self._index(client, client.search(_MARKED))
                self._searched_for_posts = True
            self._update(client, list(self._threads))
            return {
                thread_id: [entries[uid] for uid in sorted(entries)]
                for thread_id, entries in self._threads.items()
                if any(entry.ours for entry in entries.values())
            }

        return self._run(read)

    def add(self, mail: bytes) -> None:
        """Store a post, with the mark that shows it to be ours."""
        with self._lock, self._link.selected(writable=True) as (client, state):
            storable = set(state.get(b"PERMANENTFLAGS", [rb"\*"]))
            mark = (_KEYWORD,) if storable & {rb"\*", _KEYWORD} else _FLAG_PAIR
            client.append(self._account.mailbox, mail, [*mark, rb"\Seen"])

    def remove(self, thread_id: str, post_id: str | None = None) -> None:
        """Delete a thread, or only our post in it that has a Message-ID."""

        def delete(client: Any) -> None:
            self._update(client, [thread_id])
            entries = list(self._threads[thread_id].values())
            if post_id:
                self._download(client, [entry for entry in entries if entry.letter is None])
                entries = [e for e in entries if e.ours and e.letter and e.letter.mail_id == post_id]
            for uids in batched([entry.uid for entry in entries], _UIDS_PER_COMMAND, strict=False):
                client.delete_messages(uids, silent=True)
                # A plain EXPUNGE would also remove other mail that the owner has flagged as deleted.
                if client.has_capability("UIDPLUS"):
                    client.uid_expunge(uids)

        self._run(delete, writable=True)
        self.watchers.wake()

    def close(self) -> None:
        self.watchers.close()
        with self._lock:
            self._link.close()

    def _run[T](self, work: Callable[[Any], T], *, writable: bool = False) -> T:
        """Do work that can safely be repeated. Servers close a connection that has been quiet for long."""
        with self._lock:
            while True:
                was_open = self._link.is_open
                try:
                    with self._link.selected(writable=writable) as (client, state):
                        self._note_arrivals(client, state)
                        return work(client)
                except ChannelUnavailable:
                    if not was_open:
                        raise

    def _note_arrivals(self, client: Any, state: dict[bytes, Any]) -> None:
        if state[b"UIDVALIDITY"] != self._validity:
            self._validity, self._next_uid, self._threads = state[b"UIDVALIDITY"], 0, {}
        next_uid = state.get(b"UIDNEXT", 0)
        if self._next_uid and 0 <= next_uid - self._next_uid <= _FEW_NEW_MAILS:
            # Looked at directly, because a server's search index can lag behind its folder.
            self._index(client, range(self._next_uid, next_uid))
        else:
            self._searched, self._searched_for_posts = set(), False
        self._next_uid = next_uid

    def _update(self, client: Any, thread_ids: Collection[str]) -> None:
        """Drop what has been deleted from these threads, and search for those that are new to us."""
        threads = [self._threads.setdefault(thread_id, {}) for thread_id in thread_ids]
        known = {uid for entries in threads for uid in entries}
        gone = set(known)
        for uids in batched(sorted(known), _UIDS_PER_COMMAND, strict=False):
            gone.difference_update(client.search(["UID", ",".join(map(str, uids)), "UNDELETED"]))
        for entries in threads:
            for uid in gone & entries.keys():
                del entries[uid]
        for batch in batched(
            [name for name in thread_ids if name not in self._searched], _THREADS_PER_SEARCH, strict=False
        ):
            tests = [("HEADER", header, name[1:-1]) for name in batch for header in _THREADING]
            query = [word for test in tests[:-1] for word in ("OR", *test)] + list(tests[-1])
            self._index(client, client.search(query))
            self._searched.update(batch)

    def _index(self, client: Any, uids: Iterable[int]) -> None:
        for batch in batched(list(uids), _UIDS_PER_COMMAND, strict=False):
            for uid, data in client.fetch(batch, _SUMMARY).items():
                headers = parse_headers(_body(data))
                flags = {flag.lower() for flag in data.get(b"FLAGS", ())}
                marked = _KEYWORD.lower() in flags or all(flag.lower() in flags for flag in _FLAG_PAIR)
                ours = marked and bool(headers.first(POST_HEADER))
                if rb"\deleted" in flags or (rb"\draft" in flags and not ours):
                    continue
                arrived = data[b"INTERNALDATE"].timestamp() if data.get(b"INTERNALDATE") else time.time()
                entry = Entry(uid, arrived, headers.first("Subject"), ours)
                named = threads_named(headers)
                for thread_id in named[:1] if ours else self._threads.keys() & named:
                    self._threads.setdefault(thread_id, {}).setdefault(uid, entry)

    def _download(self, client: Any, entries: Sequence[Entry]) -> None:
        for batch in batched(entries, _MAILS_PER_FETCH, strict=False):
            fetched = client.fetch([entry.uid for entry in batch], [f"BODY.PEEK[]<0.{MAX_MAIL_BYTES}>"])
            for entry in batch:
                if mail := _body(fetched.get(entry.uid, {})):
                    entry.letter = read_letter(mail, ours=entry.ours, arrived=entry.arrived)


def _body(data: dict[bytes, Any]) -> bytes:
    """The one body section of a FETCH answer, whose name servers spell in their own ways."""
    return next((value for key, value in data.items() if key.startswith(b"BODY[") and value), b"")
