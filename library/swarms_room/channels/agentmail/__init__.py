"""Rooms as threads in an AgentMail inbox."""

from .channel import AgentMailChannel
from .store import AgentMailStore

__all__ = ["AgentMailChannel", "AgentMailStore"]
