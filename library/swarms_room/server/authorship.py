"""Whose name goes on a post or a signal. The server decides, whatever the client says."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, replace

from ..channels.base import CommsChannel
from ..errors import ChannelRefused, InputError
from ..live.base import Signal
from ..lookalikes import skeleton
from ..messages import Message, check_message, check_name
from .tokens import check_visible_name

_REMEMBERED_POSTS = 1000
_LARGEST_NUMBER = 2**31 - 1
_LATEST_TIME = 2**35


def check_fields(message: Message) -> Message:
    """Return `message` if any store can hold all of its fields, and any reader show them."""
    check_message(message)
    usage = astuple(message.usage) if message.usage else (None,)
    for label in (message.id, message.run_id, message.reply_to, message.run_by, usage[0]):
        if label is not None:
            check_name(label, "message's id or label")
    if not all(0 <= (number or 0) <= _LARGEST_NUMBER for number in (message.hops, *usage[1:])):
        raise InputError(f"A message's hops and usage must lie between 0 and {_LARGEST_NUMBER:,}.")
    if not 0 <= (message.time or 0) <= _LATEST_TIME:
        raise InputError("A message's time must be in seconds since 1970.")
    return message


def author_of(message: Message) -> str | None:
    """The person who answers for a stored message, if it says."""
    return message.agent_name if message.kind == "person" else message.run_by


class People:
    """The names that no agent in one room may look like. Methods block."""

    def __init__(self, channel: CommsChannel, token_holders: Callable[[], dict[str, str]]) -> None:
        self._channel = channel
        self._token_holders = token_holders
        # People also come by the admin token, or straight to the store. Only the room knows of them.
        self._posters: dict[str, str] = {}
        self._cursor: str | None = None

    def catch_up(self) -> None:
        """Note the people among the posts since the last call, or at first among the newest."""
        while True:
            after = self._cursor
            page = self._channel.page(after=after, limit=_REMEMBERED_POSTS)
            for message in page.messages:
                if person := author_of(message):
                    self._posters[skeleton(person)] = person
            self._cursor = page.cursor
            if after is None or page.reset or not page.more:
                return

    def check_agent_name(self, name: str, signals: Iterable[Signal]) -> None:
        key = skeleton(check_visible_name(name, "agent's name"))
        present = {skeleton(signal.person): signal.person for signal in signals}
        if person := self._token_holders().get(key) or self._posters.get(key) or present.get(key):
            raise ChannelRefused(
                f"An agent cannot be called {name!r}: that looks like the person {person!r}."
            )


def sign(message: Message, person: str) -> Message:
    """`message` as a personal token posts it: by its person, or by an agent that they run."""
    named_as_person = skeleton(message.agent_name) == skeleton(person)
    if message.kind == "person" or (message.kind is None and named_as_person):
        return replace(message, agent_name=person, kind="person", run_by=None, time=None)
    return replace(message, kind="agent", run_by=person, time=None)
