"""How to reach one mailbox."""

import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...errors import ChannelError, ChannelRefused, ChannelUnavailable, InputError
from ..mail.secrets import one_line


@dataclass(frozen=True)
class Account:
    from_address: str
    smtp_host: str
    imap_host: str
    username: str
    password: str = field(repr=False)
    smtp_port: int
    imap_port: int
    mailbox: str
    timeout: float
    ca_file: str | None

    def __post_init__(self) -> None:
        for name in ("smtp_host", "imap_host", "username", "password", "mailbox"):
            value = getattr(self, name)
            if not isinstance(value, str) or not value or not value.isprintable():
                raise InputError(f"The mail account's {name} must be one line of text.")
        for name in ("smtp_host", "imap_host"):
            if set(getattr(self, name)) & set("/@ "):
                raise InputError(f"The mail account's {name} must be a host name, such as mail.example.org.")
        for name in ("smtp_port", "imap_port"):
            port = getattr(self, name)
            if not isinstance(port, int) or not 0 < port < 65536:
                raise InputError(f"The mail account's {name} must be a number from 1 to 65535.")

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """Verifies the certificate and the host name, which the mail libraries do not do unasked."""
        try:
            return ssl.create_default_context(
                cafile=Path(self.ca_file).expanduser() if self.ca_file else None
            )
        except OSError as error:
            raise InputError(f"Cannot use ca_file {self.ca_file}: {error.strerror}.") from None

    def said(self, answer: object) -> str:
        return one_line(answer, self.password)

    def link_error(self, server: str, error: Exception) -> ChannelError:
        """Our error for a connection to `server` that failed."""
        if isinstance(error, ssl.SSLCertVerificationError):
            return ChannelRefused(
                f"The certificate of {server} is not trusted ({error.verify_message}). "
                "For a private authority, set ca_file."
            )
        return ChannelUnavailable(f"Cannot reach {server}: {self.said(error)}")
