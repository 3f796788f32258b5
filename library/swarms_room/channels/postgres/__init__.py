"""Rooms in PostgreSQL, shared by any number of machines."""

from ...errors import ChannelError

try:
    import psycopg  # noqa: F401
except ImportError:
    raise ChannelError(
        'PostgreSQL needs the postgres extra. In a clone of swarms-tui, run: pip install ".[postgres]"'
    ) from None

from .channel import PostgresChannel
from .store import PostgresStore

__all__ = ["PostgresChannel", "PostgresStore"]
