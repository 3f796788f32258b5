"""Messages as rows. A cursor is a row's place in its room and its random tag."""

import hashlib
import json
import math
import os
import time
from dataclasses import replace
from typing import Any

from ...errors import InputError
from ...messages import Message, check_message

COLUMNS = "place, tag, time, agent_name, content, fields"
"""What `to_message` takes."""

_OWN_COLUMNS = ("agent_name", "content", "time", "cursor")


def to_message(row: tuple[Any, ...]) -> Message:
    place, tag, moment, name, content, fields = row
    own = {"agent_name": name, "content": content.decode(), "time": moment, "cursor": f"{place}-{tag}"}
    return Message.from_dict(json.loads(fields) | own)


def digest(*parts: str) -> bytes:
    """A short key for texts of any length and any characters."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


def fold(text: str) -> str:
    """`text` as search compares it. PostgreSQL's own folding depends on its locale, and misses ß."""
    return text.casefold().replace("\0", "␀").encode(errors="replace").decode()


class NewRow:
    """A message checked and encoded ahead of its transaction, which a fault in it would fail for others."""

    def __init__(self, room: str, message: Message) -> None:
        check_message(message)
        self._message = replace(message, time=time.time()) if message.time is None else message
        self._tag = os.urandom(4).hex()
        self.id_digest = None if message.id is None else digest(room, str(message.id))
        fields = {name: value for name, value in message.to_dict().items() if name not in _OWN_COLUMNS}
        try:
            if not math.isfinite(moment := float(self._message.time or 0)):
                raise ValueError("its time is not a date")
            columns = {
                "tag": self._tag,
                "time": moment,
                "agent_name": message.agent_name,
                "content": _bytea(message.content.encode()),
                "fields": json.dumps(fields, separators=(",", ":")),
                "id_digest": self.id_digest and _bytea(self.id_digest),
                "text_digest": _bytea(digest(room, message.agent_name, message.content)),
                "folded_name": fold(message.agent_name),
                "folded_content": fold(message.content),
            }
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"A field of the message cannot be stored: {error}.") from None
        self.json = json.dumps(columns, ensure_ascii=False)

    def stored_at(self, place: int) -> Message:
        return replace(self._message, cursor=f"{place}-{self._tag}")


def _bytea(data: bytes) -> str:
    return f"\\x{data.hex()}"
