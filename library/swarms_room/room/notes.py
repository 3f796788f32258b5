"""What a file cannot hold about a post, kept in this machine's live state.

Only posts that may address someone get a note. It lets a host know a pattern's rows, count hops, and
claim a mention under the same id as the app that posted it.
"""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from ..channels.base import CommsChannel
from ..errors import ChannelError
from ..live.base import Live, Signal
from ..messages import Message

KEPT_SECONDS = 7 * 24 * 3600.0
"""The life of all that a host needs in order to catch up: notes, its place, and the marks of answers."""

_VERSION = 1
_FIELDS = ("id", "kind", "run_id", "hops", "quiet")


def append_noted(channel: CommsChannel, live: Live, message: Message) -> Message:
    """`channel.append`, giving the message back with all of its fields."""
    early_key = _key_by_text(message)
    noted = "@" in message.content and live is not channel.live
    text = json.dumps({"version": _VERSION, "at": time.time(), **{f: getattr(message, f) for f in _FIELDS}})
    if noted:
        # A reader may see the post before its cursor is known here, so the note starts out under its text.
        live.put(Signal(early_key, "host", message.agent_name, text=text), KEPT_SECONDS)
    stored = channel.append(message)
    if noted and stored.cursor:
        with suppress(ChannelError):  # The post is stored, and an error would have it sent again.
            if stored.id is None:
                live.put(Signal(f"note:{stored.cursor}", "host", message.agent_name, text=text), KEPT_SECONDS)
            live.drop(early_key)
    return stored if stored.id else replace(message, cursor=stored.cursor)


def with_notes(messages: Iterable[Message], signals: Iterable[Signal], since: float = 0.0) -> list[Message]:
    """The messages, with what notes made after `since` say of them."""
    notes = {signal.key: signal.text for signal in signals if signal.key.startswith("note:")}

    def restored(message: Message) -> Message:
        if message.id is None and notes and "@" in message.content:
            for key in (f"note:{message.cursor}", _key_by_text(message)):
                with suppress(ValueError, LookupError, TypeError, RecursionError):  # None, or a damaged one.
                    note = json.loads(notes[key])
                    if note["version"] > _VERSION:  # Its hop count is unknown, so it must wake nobody.
                        return replace(message, quiet=True)
                    if note["at"] >= since:
                        return replace(message, **{name: note[name] for name in _FIELDS})
        return message

    return [restored(message) for message in messages]


def _key_by_text(message: Message) -> str:
    words = " ".join(message.content.split())
    return "note:" + hashlib.sha256(f"{message.agent_name}\0{words}".encode(errors="replace")).hexdigest()
