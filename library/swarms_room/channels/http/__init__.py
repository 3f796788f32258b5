"""Rooms on an HTTP server: ours, or any that answers GET, POST and DELETE on a room's URL."""

from .channel import HttpChannel
from .store import HttpStore

__all__ = ["HttpChannel", "HttpStore"]
