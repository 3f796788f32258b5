"""Rooms in PostgreSQL, shared by any number of machines. The driver is needed once one is opened."""

lazy from .channel import PostgresChannel
lazy from .store import PostgresStore

__all__ = ["PostgresChannel", "PostgresStore"]
