"""Writing to one room. Posts that arrive together share one durable commit."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import ChannelRefused, InputError, SwarmsRoomError
from ..live.base import Signal
from ..messages import Message, new_id
from .authorship import People, author_of, check_fields, sign
from .medium import Medium
from .refresher import settle

_LARGEST_COMMIT = 500
_REMEMBERED_IDS = 256
_NEIGHBOURS = 4
"""Others' posts that may land between a write and reading it back."""


@dataclass(frozen=True, slots=True)
class _Post:
    messages: Sequence[Message]
    person: str | None
    stored: asyncio.Future[list[Message]]


class Poster:
    """`person` is the token's owner throughout, or `None` for the admin."""

    def __init__(self, medium: Medium, people: People) -> None:
        self._medium = medium
        self._channel = medium.channel
        self._people = people
        self._waiting: list[_Post] = []
        self._committing: asyncio.Task[None] | None = None
        self._holds_ids = False
        # For media that hold no ids, such as files: a retry soon after is still not doubled.
        self._recent: dict[str | None, Message] = {}

    async def post(self, messages: Sequence[Message], person: str | None) -> list[Message]:
        """Store all of `messages` or refuse all, and return them once they are durable."""
        post = _Post(_prepared(messages, person), person, asyncio.get_running_loop().create_future())
        self._waiting.append(post)
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return await post.stored

    async def post_once(self, message: Message, person: str | None) -> bool:
        def append_once(messages: Sequence[Message]) -> bool:
            signals = self._look_around(messages) if person else []
            return self._channel.append_once(self._vetted(messages, person, signals)[0])

        return await self._medium.run(append_once, _prepared([message], person))

    async def clear(self) -> None:
        try:
            await self._medium.run(self._channel.clear)
        except NotImplementedError as error:
            raise ChannelRefused(str(error)) from None
        self._recent = {}

    async def _commit_waiting(self) -> None:
        while self._waiting:
            posts, self._waiting = self._waiting[:_LARGEST_COMMIT], self._waiting[_LARGEST_COMMIT:]
            try:
                outcomes = await self._medium.run(self._commit, posts)
            except Exception as error:
                outcomes = [error] * len(posts)
            for post, outcome in zip(posts, outcomes, strict=True):
                settle(post.stored, outcome)
            if self._recent:
                self._recent = {} if self._holds_ids else dict(list(self._recent.items())[-_REMEMBERED_IDS:])
        self._committing = None

    def _commit(self, posts: list[_Post]) -> list[list[Message] | Exception]:
        personal = [message for post in posts if post.person for message in post.messages]
        signals = self._look_around(personal) if personal else []
        vetted: list[list[Message] | Exception] = []
        for post in posts:
            try:
                vetted.append(self._vetted(post.messages, post.person, signals))
            except (ChannelRefused, InputError) as error:
                vetted.append(error)
        accepted = [message for outcome in vetted if isinstance(outcome, list) for message in outcome]
        if accepted and not self._holds_ids:
            self._holds_ids = self._keeps_id(accepted[0])
        known = self._store_together(accepted) if self._holds_ids else self._recent
        return [
            outcome if isinstance(outcome, Exception) else self._confirm(outcome, post.person, known)
            for post, outcome in zip(posts, vetted, strict=True)
        ]

    def _look_around(self, messages: Sequence[Message]) -> list[Signal]:
        if any(message.kind == "agent" for message in messages):
            self._people.catch_up()
        return self._channel.live.read()

    def _vetted(
        self, messages: Sequence[Message], person: str | None, signals: list[Signal]
    ) -> list[Message]:
        if person is None:
            return list(messages)
        for name in {message.agent_name for message in messages if message.kind == "agent"}:
            self._people.check_agent_name(name, signals)
        taken = {signal.key for signal in signals if signal.person != person}
        return [_under_own_id(message, person) if message.id in taken else message for message in messages]

    def _keeps_id(self, message: Message) -> bool:
        """Post `message`, and see whether its id comes back. Only then is it safe to append one twice."""
        try:
            self._append(message, self._recent)
        except InputError:
            return False
        return any(stored.id == message.id for stored in self._channel.page(limit=_NEIGHBOURS).messages)

    def _store_together(self, messages: list[Message]) -> dict[str | None, Message]:
        """Append in one transaction, and read back by id what the room now holds."""
        if len(messages) < 2:
            return {}
        try:
            self._channel.append_many(messages)
        except InputError:
            return {}  # The medium objects to one of them. Posted singly, only that one fails.
        page = self._channel.page(limit=len(messages) + _NEIGHBOURS)
        return {message.id: message for message in page.messages}

    def _confirm(
        self, messages: list[Message], person: str | None, known: dict[str | None, Message]
    ) -> list[Message] | Exception:
        """Each message as stored. One that is not known to be is appended, which its id makes safe."""
        confirmed = []
        try:
            for message in messages:
                stored = self._append(message, known)
                while person and _belongs_to_another(stored, message):
                    message = _under_own_id(message, person)
                    stored = self._append(message, known)
                confirmed.append(stored)
        except SwarmsRoomError as error:
            return error
        return confirmed

    def _append(self, message: Message, known: dict[str | None, Message]) -> Message:
        if message.id not in known:
            known[message.id] = self._channel.append(message)
        return known[message.id]


def _prepared(messages: Sequence[Message], person: str | None) -> list[Message]:
    named = [replace(check_fields(message), id=message.id or new_id(), cursor=None) for message in messages]
    return [sign(message, person) for message in named] if person else named


def _belongs_to_another(stored: Message, signed: Message) -> bool:
    if stored.id != signed.id:
        return False
    return author_of(stored) != author_of(signed) if stored.kind else stored.agent_name != signed.agent_name


def _under_own_id(message: Message, person: str) -> Message:
    """For a message whose id somebody else has: both are kept, and a retry arrives at the same new id."""
    return replace(message, id=hashlib.sha256(f"{person}\n{message.id}".encode()).hexdigest()[:24])
