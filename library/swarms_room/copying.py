"""Copying rooms between any two media, a batch at a time.

A copy keeps no notes of its own. It finds its place by comparing the two rooms, so it can be run
again after an interruption, or later to bring the target up to date.
"""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from .batching import batches
from .channels.base import CommsChannel
from .channels.store import Store
from .errors import InputError
from .messages import Message, check_message

_BATCH_MESSAGES = 1000
_BATCH_CHARS = 1_000_000


class CopyConflict(InputError):
    """The target holds a different conversation. Nothing was copied."""


def copy_room(
    source: CommsChannel,
    target: CommsChannel,
    *,
    until: str | None = None,
    append: bool = False,
    on_progress: Callable[[int], None] | None = None,
) -> int:
    """Copy the messages that `target` lacks, and return their number. Mentions in them wake nobody.

    Args:
        until: The cursor of the last message to copy.
        append: Add them even after a different conversation, which otherwise raises `CopyConflict`.
        on_progress: Gets the number copied so far.
    """
    if until is not None and source.page(after=until, limit=1).reset:
        raise InputError("The message to copy up to is no longer in the room.")
    copied = 0
    for batch in batches(_missing(source, target, until, append), _BATCH_MESSAGES, _BATCH_CHARS):
        target.append_many(batch)
        copied += len(batch)
        if on_progress:
            on_progress(copied)
    return copied


def copy_store(
    source: Store,
    target: Store,
    *,
    append: bool = False,
    on_progress: Callable[[str, int], None] | None = None,
) -> dict[str, int]:
    """`copy_room` for each room, under its own name. A conflict in any room is found before all writing."""
    pairs = {room.name: (source.channel(room.name), target.channel(room.name)) for room in source.rooms()}
    if not append:
        for name, (original, copy) in pairs.items():
            try:
                next(_missing(original, copy, None, append), None)
            except CopyConflict:
                raise CopyConflict(f"{target.room_uri(name)} holds a different conversation.") from None

    def copy_one(name: str) -> int:
        report = (lambda count: on_progress(name, count)) if on_progress else None
        return copy_room(*pairs[name], append=append, on_progress=report)

    return {name: copy_one(name) for name in pairs}


def _missing(
    source: CommsChannel, target: CommsChannel, until: str | None, append: bool
) -> Iterator[Message]:
    wanted = _as_copies(source, until)
    upcoming = next(wanted, None)
    for held in target.scan():
        if upcoming is None:
            return
        # Among another conversation's messages, the same words need not be the same message.
        if _same_words(held, upcoming) and (not append or held.id in (None, upcoming.id)):
            upcoming = next(wanted, None)
        elif not append:
            raise CopyConflict("The target room holds a different conversation.")
    if upcoming:
        yield upcoming
        yield from wanted


def _as_copies(source: CommsChannel, until: str | None) -> Iterator[Message]:
    for position, message in enumerate(source.scan(), 1):
        try:
            check_message(message)
        except InputError as error:
            raise type(error)(f"Message {position:,} cannot be copied. {error}") from None
        yield replace(message, id=message.id or _steady_id(position, message), quiet=True, cursor=None)
        if until is not None and message.cursor == until:
            return


def _steady_id(position: int, message: Message) -> str:
    """The same on every attempt, so that a batch which lands after its sender gave up is not doubled.

    The position leads, as an index takes ids in rising order far faster than scattered ones.
    """
    facts = f"{message.time}\0{message.agent_name}\0{message.content}"
    return f"{position:08x}{hashlib.blake2b(facts.encode(), digest_size=8).hexdigest()}"


def _same_words(held: Message, wanted: Message) -> bool:
    """Files do not keep all whitespace."""
    return held.agent_name == wanted.agent_name and (
        held.content == wanted.content or held.content.split() == wanted.content.split()
    )
