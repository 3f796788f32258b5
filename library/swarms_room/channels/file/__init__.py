"""Rooms as Markdown transcripts that people can read and edit, in the format that `swarms` uses."""

from .channel import FileChannel
from .format import format_message, parse_messages
from .store import FileStore

__all__ = ["FileChannel", "FileStore", "format_message", "parse_messages"]
