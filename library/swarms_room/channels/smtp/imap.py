"""Connections to the IMAP server: one for commands, and one that waits for news."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError, ProtocolError

from ...backoff import Backoff
from ...errors import ChannelRefused, ChannelUnavailable, StoreNotFound, SwarmsRoomError
from ...waking import Wake
from .account import Account

POLL_SECONDS = 5.0
"""Between looks at a server that has no IDLE."""

_RENEW_IDLE_SECONDS = 120.0
_STOP_CHECK_SECONDS = 1.0
_AFTER_REFUSAL_SECONDS = 300.0
_PASSING_TROUBLE = re.compile(r"\[(UNAVAILABLE|INUSE|SERVERBUG|LIMIT|THROTTLED)\]|Too many|socket error|EOF")


class Link:
    """One connection, made when needed and dropped on any failure. Not for two threads at once."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._server = f"the IMAP server {account.imap_host}:{account.imap_port}"
        self._client: Any = None
        self._process = 0

    @property
    def is_open(self) -> bool:
        # A forked child must not speak into its parent's TLS stream.
        return self._client is not None and self._process == os.getpid()

    @contextmanager
    def selected(self, *, writable: bool = False) -> Iterator[tuple[Any, dict[bytes, Any]]]:
        """The client with the folder freshly selected, and what the server said of the folder."""
        try:
            try:
                if not self.is_open:
                    self._connect()
                yield self._client, self._select(writable)
            except BaseException:
                self.close()
                raise
        except (OSError, UnicodeError, IMAPClientError) as error:
            raise self._explain(error) from None

    def close(self) -> None:
        if self.is_open:
            with suppress(OSError):
                self._client.shutdown()
        self._client = None

    def _connect(self) -> None:
        account = self._account
        self._client = client = IMAPClient(
            account.imap_host, account.imap_port, ssl_context=account.tls, timeout=account.timeout
        )
        self._process = os.getpid()
        client.normalise_times = False
        # The LOGIN command can only carry ASCII.
        log_in = client.login if (account.username + account.password).isascii() else client.plain_login
        log_in(account.username, account.password)

    def _select(self, writable: bool) -> dict[bytes, Any]:
        folder = self._account.mailbox
        try:
            return dict(self._client.select_folder(folder, readonly=not writable))
        except IMAPClientError as error:
            if isinstance(error, IMAPClientAbortError) or self._client.folder_exists(folder):
                raise
            raise StoreNotFound(f"There is no folder {folder!r} on {self._server}.") from None

    def _explain(self, error: Exception) -> SwarmsRoomError:
        words = self._account.said(error)
        if isinstance(error, IMAPClient.ReadOnlyError):
            return ChannelRefused(f"The folder {self._account.mailbox!r} on {self._server} is read-only.")
        if (
            not isinstance(error, IMAPClientError)
            or isinstance(error, IMAPClientAbortError | ProtocolError)
            or _PASSING_TROUBLE.search(words)
        ):
            return self._account.link_error(self._server, error)
        what = "user name or password" if isinstance(error, LoginError) else "request"
        return ChannelRefused(f"The {what} was refused by {self._server}: {words}")


def listen(account: Account, wake: Wake, stop: threading.Event) -> None:
    """Call `wake` whenever the folder may have changed or the link has gone or come back, until `stop`."""
    link = Link(account)
    backoff = Backoff()
    while not stop.is_set():
        started = time.monotonic()
        try:
            with link.selected() as (client, _):
                can_idle = client.has_capability("IDLE")
                if can_idle:
                    _idle(client, wake, stop)
            pause = 0.0 if can_idle else POLL_SECONDS
        except ChannelUnavailable:
            pause = backoff.next()
        except SwarmsRoomError:  # trying a wrong password again and again gets an account locked
            pause = _AFTER_REFUSAL_SECONDS
        if time.monotonic() - started > POLL_SECONDS:
            backoff = Backoff()
        if pause:
            wake()
            stop.wait(pause)
    link.close()


def _idle(client: Any, wake: Wake, stop: threading.Event) -> None:
    """Wait for news, for no longer than routers keep a silent connection."""
    try:
        client.idle()
    except IMAPClientError as error:  # news that overtakes the go-ahead is an error to IMAPClient
        raise ConnectionError(error) from None
    wake()
    renew_at = time.monotonic() + _RENEW_IDLE_SECONDS
    while not stop.is_set() and (started := time.monotonic()) < renew_at:
        if client.idle_check(timeout=_STOP_CHECK_SECONDS):
            wake()
        elif time.monotonic() - started < _STOP_CHECK_SECONDS / 2:
            break  # a closed connection reads as no news, at once; the next command will tell
    client.idle_done()
