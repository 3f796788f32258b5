"""Rooms as threads in an ordinary mailbox: sent by SMTP, read by IMAP."""

from .channel import SmtpChannel
from .store import SmtpStore

__all__ = ["SmtpChannel", "SmtpStore"]
