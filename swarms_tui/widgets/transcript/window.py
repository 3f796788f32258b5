"""The stretch of a room that a transcript holds, with local notes and passing entries in their places."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from swarms_room import START, Message, Page

from .entries import Activity, Entry, Post

MAX_MESSAGES = 600
MAX_NOTES = 500
_REMEMBERED_KEYS = 2000
_REMEMBERED_ARRIVALS = 100

Anchor = str | Post | None
"""What a note follows: a cursor, a post on its way, or None until the room's newest message is known."""


class Window:
    def __init__(self) -> None:
        self.posts: list[Post] = []
        self.has_older = False
        self.has_newer = False
        self.unread_after: str | None = None
        self._passing: dict[str, Post] = {}
        self._notes: dict[Entry, Anchor] = {}
        self._activities: dict[str, Activity] = {}
        self._stored_keys: dict[str, None] = {}
        self._newest: str | None = None
        self._room_end: deque[Message] = deque(maxlen=_REMEMBERED_ARRIVALS)

    @cached_property
    def entries(self) -> list[Entry]:
        """Everything to show, from top to bottom."""
        notes: defaultdict[Anchor, list[Entry]] = defaultdict(list)
        for note, after in self._notes.items():
            notes[after].append(note)
        entries = [] if self.has_older else notes.pop(START, [])
        for post in self.posts:
            entries.append(post)
            if notes and post.message.cursor:
                entries += notes.pop(post.message.cursor, ())
        if not self.has_newer:
            entries += notes[None]
            for post in self._passing.values():
                entries += [post, *notes[post]]
        return entries

    @cached_property
    def first_unread(self) -> Post | None:
        if self.unread_after is None:
            return None
        if self.unread_after == START:
            return self.posts[0] if self.posts and not self.has_older else None
        last_read = self.find(self.unread_after)
        return next(iter(self.posts[self.posts.index(last_read) + 1 :]), None) if last_read else None

    def find(self, cursor: str) -> Post | None:
        return next((post for post in reversed(self.posts) if post.message.cursor == cursor), None)

    def replace(self, page: Page, *, has_older: bool, has_newer: bool) -> None:
        if page.reset:
            self._stored_keys.clear()
        if page.reset or not (self.has_newer or has_newer):
            self._room_end.clear()
        kept = {post.message: post for post in self.posts}
        self.posts = [
            kept.pop(message) if message in kept else self._store(message) for message in page.messages
        ]
        if page.reset and self._newest and not self.find(self._newest):
            # The room was cleared or filled. What was last said about it stays in sight.
            self._notes = {n: None if after == self._newest else after for n, after in self._notes.items()}
        self._remember(page.messages)
        self.has_older = has_older
        self._set_has_newer(has_newer)

    def add_older(self, page: Page) -> None:
        self.posts[:0] = map(self._store, self._not_held(page.messages))
        self._remember(page.messages)
        self.has_older = page.more and bool(page.messages)
        self._changed()

    def add_newer(self, page: Page) -> None:
        self.posts += map(self._store, self._not_held(page.messages))
        self._remember(page.messages)
        self._set_has_newer(page.more and bool(page.messages))

    def append(self, messages: Iterable[Message]) -> int:
        """Take in live arrivals, and count those that are new."""
        count = 0
        for message in self._not_held(messages):
            if self.has_newer and message.key in self._stored_keys:
                continue
            count += 1
            self._remember([message])
            self._room_end.append(message)
            self._newest = message.cursor
            post = self._store(message)
            if not self.has_newer:
                self.posts.append(post)
        self._changed()
        return count

    def trim(self, around: Entry | None) -> None:
        """Drop the messages farthest from `around`, or else the oldest."""
        excess = len(self.posts) - MAX_MESSAGES
        if excess <= 0:
            return
        start = excess
        if around in self.entries:
            above = sum(isinstance(entry, Post) for entry in self.entries[: self.entries.index(around)])
            start = min(max(above - MAX_MESSAGES // 2, 0), excess)
        self.has_older |= start > 0
        self.has_newer |= start < excess
        self.posts = self.posts[start : start + MAX_MESSAGES]
        self._changed()

    def mark_unread_after(self, cursor: str | None) -> None:
        self.unread_after = cursor
        self._changed()

    def set_passing(
        self, key: str, message: Message, state: Literal["writing", "sending"], detail: str = ""
    ) -> None:
        if key in self._stored_keys:
            return
        if key not in self._passing:
            self._passing[key] = Post(message)
            self._changed()
        self._passing[key].update(message, state, detail)

    def add_note(self, note: Entry) -> None:
        sending = (post for post in reversed(self._passing.values()) if post.state == "sending")
        self._notes[note] = next(sending, self._newest)
        if len(self._notes) > MAX_NOTES:
            del self._notes[next(iter(self._notes))]
            self._activities = {key: kept for key, kept in self._activities.items() if kept in self._notes}
        self._changed()

    def activity(self, key: str) -> Activity:
        if key not in self._activities:
            self._activities[key] = Activity()
            self.add_note(self._activities[key])
        return self._activities[key]

    def drop(self, key: str) -> None:
        if post := self._passing.pop(key, None):
            self._move_notes(post, self._newest)
        self._changed()

    def _store(self, message: Message) -> Post:
        """The entry for a stored message: its passing one if it had one, so that a reader keeps the place."""
        post = self._passing.pop(message.id, None) if message.id else None
        if post is None:
            return Post(message)
        post.update(message)
        self._move_notes(post, message.cursor)
        return post

    def _move_notes(self, post: Post, cursor: str | None) -> None:
        self._notes = {note: cursor if after is post else after for note, after in self._notes.items()}

    def _remember(self, messages: Sequence[Message]) -> None:
        self._stored_keys.update((message.key, None) for message in messages if message.key)
        while len(self._stored_keys) > _REMEMBERED_KEYS:
            del self._stored_keys[next(iter(self._stored_keys))]

    def _not_held(self, messages: Iterable[Message]) -> list[Message]:
        held = {post.message.key for post in self.posts}
        fresh = []
        for message in messages:
            if not message.key or message.key not in held:
                held.add(message.key)
                fresh.append(message)
        return fresh

    def _set_has_newer(self, has_newer: bool) -> None:
        self.has_newer = has_newer
        if not has_newer:
            self._reach_end()
        self._changed()

    def _reach_end(self) -> None:
        # Messages that arrived while the last page was being read are not in it, and will not come again.
        arrivals = list(self._room_end)
        if self.posts and self.posts[-1].message in arrivals:
            self.posts += map(Post, arrivals[arrivals.index(self.posts[-1].message) + 1 :])
        self._room_end.clear()
        self._room_end.extend(post.message for post in self.posts[-1:])
        self._newest = self.posts[-1].message.cursor if self.posts else START
        self._notes = {note: after or self._newest for note, after in self._notes.items()}

    def _changed(self) -> None:
        for name in ("entries", "first_unread"):
            vars(self).pop(name, None)
