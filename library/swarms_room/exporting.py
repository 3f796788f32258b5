"""A whole room as a document, written a page of messages at a time."""

import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from .channels.base import CommsChannel
from .channels.file import format_message
from .errors import unknown_name
from .html_page import html_page
from .messages import Message
from .text import printable_line

_JSON_VERSION = 1


def _markdown(messages: Iterable[Message], title: str) -> Iterator[str]:
    yield f"# {printable_line(title)}\n"
    for message in messages:
        yield format_message(message.agent_name, message.content)


def _json(messages: Iterable[Message], title: str) -> Iterator[str]:
    yield f'{{"version": {_JSON_VERSION}, "room": {json.dumps(title)}, "messages": ['
    for number, message in enumerate(messages):
        yield f"{',' if number else ''}\n{json.dumps(message.to_dict())}"
    yield "\n]}\n"


_WRITERS = {"md": _markdown, "json": _json, "html": html_page}
EXPORT_FORMATS = tuple(_WRITERS)


def export(channel: CommsChannel, format: str, out: TextIO, *, title: str = "") -> None:
    """Write the room to a UTF-8 text file, as one of `EXPORT_FORMATS`. The Markdown opens as a room."""
    if format not in _WRITERS:
        raise unknown_name("format", format, EXPORT_FORMATS)
    for piece in _WRITERS[format](channel.scan(), title or "Room"):
        out.write(piece)
