"""Hand one mail to the SMTP server, in two steps: all that can be refused early, then the mail itself."""

import base64
import logging
import smtplib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ...errors import ChannelError, ChannelRefused, ChannelUnavailable, LimitError
from .account import Account

IMPLICIT_TLS_PORT = 465

# Left alone, smtplib looks this machine's name up in the DNS and tells it to every recipient.
_OUR_NAME = "[127.0.0.1]"

_log = logging.getLogger(__name__)


class Submission:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._server = f"the SMTP server {account.smtp_host}:{account.smtp_port}"
        self._smtp = smtplib.SMTP(local_hostname=_OUR_NAME)

    def prepare(self, recipients: Sequence[str], size: int) -> None:
        """Log in and have every recipient accepted. Nothing is sent yet."""
        with self._errors():
            self._connect()
            self._log_in()
            most = self._smtp.esmtp_features.get("size", "")
            if most.isdecimal() and 0 < int(most) < size:
                raise LimitError(f"This mail has {size:,} bytes, and {self._server} takes {int(most):,}.")
            sender = self._account.from_address
            self._expect(self._smtp.mail(sender), f"the sender {sender}")
            for recipient in recipients:
                self._expect(self._smtp.rcpt(recipient), f"the recipient {recipient}")

    def send(self, mail: bytes) -> None:
        """Raises only if the mail is certain not to have gone. No line of `mail` may start with a dot."""
        with self._errors():
            self._expect(self._smtp.docmd("DATA"), "the mail")
            self._smtp.send(mail + b".\r\n")
        try:
            answer = self._smtp.getreply()
        except OSError:
            _log.warning("A mail was sent, but %s did not confirm it. It is not sent again.", self._server)
        else:
            self._expect(answer, "the mail")

    def close(self) -> None:
        with suppress(OSError):
            self._smtp.putcmd("QUIT")
        self._smtp.close()

    def _connect(self) -> None:
        account = self._account
        place = (account.smtp_host, account.smtp_port, _OUR_NAME)
        if account.smtp_port == IMPLICIT_TLS_PORT:
            self._smtp = smtplib.SMTP_SSL(*place, timeout=account.timeout, context=account.tls)
        else:
            self._smtp = smtplib.SMTP(*place, timeout=account.timeout)
            self._smtp.starttls(context=account.tls)
        self._smtp.ehlo()

    def _log_in(self) -> None:
        username, password = self._account.username, self._account.password
        try:
            if (username + password).isascii():
                answer = self._smtp.login(username, password)
            else:  # smtplib can only encode ASCII
                token = base64.b64encode(f"\0{username}\0{password}".encode()).decode()
                answer = self._smtp.docmd("AUTH", f"PLAIN {token}")
        except smtplib.SMTPAuthenticationError as error:
            raise self._refusal(error.smtp_code, error.smtp_error, "the user name or password") from None
        self._expect(answer, "the user name or password")

    def _expect(self, answer: tuple[int, bytes], what: str) -> None:
        if not 200 <= answer[0] < 400:
            raise self._refusal(*answer, what)

    def _refusal(self, code: int, words: bytes | str, what: str) -> ChannelError:
        error = ChannelRefused if code >= 500 else ChannelUnavailable
        return error(f"Nothing was sent: {self._server} refused {what} ({code} {self._account.said(words)}).")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except smtplib.SMTPResponseException as error:
            raise self._refusal(error.smtp_code, error.smtp_error, "the connection") from None
        except smtplib.SMTPServerDisconnected as error:
            raise self._account.link_error(self._server, error) from None
        except smtplib.SMTPException as error:
            raise ChannelRefused(f"Cannot log in safely to {self._server}: {error}") from None
        except (OSError, UnicodeError) as error:
            raise self._account.link_error(self._server, error) from None
