"""Requests to one server."""

import ipaddress
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx
import msgspec

from ...backoff import Backoff
from ...errors import ChannelRefused, ChannelUnavailable, FormatError, InputError
from ..http_wire import IDENTITY_TYPE, VERSION, VERSION_HEADER
from ..registry import without_secrets
from .failures import StatusError, link_error, status_error

_LONGEST_PAUSE = 5.0


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and httpx.URL(url).host and parts.port != 0
    except ValueError, httpx.InvalidURL:
        usable = False
    if not usable:
        raise InputError("A server's address looks like http://host:8765 or https://host/channels/NAME.")
    return url


class Link:
    """A pool of connections, shared by a store and its channels. Safe from any thread."""

    def __init__(self, url: str, headers: Mapping[str, str] | None, timeout: float) -> None:
        self.timeout = timeout
        self._url = httpx.URL(check_url(url))
        self._headers = dict(headers or {})
        if not all(value.isascii() and value.isprintable() for value in self._headers.values()):
            raise InputError("The token, or another header, holds a character that HTTP does not allow.")
        self._lock = threading.Lock()
        self._client: httpx.Client | None = None
        self._is_room_server: bool | None = None
        self.seems_plain = False
        """What the last look suggested. Reading it asks nothing."""

    @property
    def client(self) -> httpx.Client:
        with self._lock:
            if self._client is None:
                self._client = httpx.Client(
                    headers=self._headers,
                    timeout=self.timeout,
                    verify=self._tls_context(),
                    trust_env=not _is_loopback(self._url.host),  # A proxy has its own idea of localhost.
                    limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
                )
            return self._client

    def is_room_server(self, url: str) -> bool:
        """Whether the server is ours. Asks with a GET on `url`, which a plain server answers too."""
        if self._is_room_server is None:
            try:
                with self.open(
                    "GET", url, headers={"Accept": f"{IDENTITY_TYPE}, application/json"}
                ) as answer:
                    if VERSION_HEADER in answer.headers:
                        answer.read()  # Keeps the connection for the next request.
                    self._is_room_server = VERSION_HEADER in answer.headers
            except StatusError as error:
                if isinstance(error, ChannelUnavailable) or VERSION_HEADER in error.response.headers:
                    raise
                # A plain server may have no such room yet. Or it is a proxy's page, so ask again next time.
            self.seems_plain = not self._is_room_server
        return bool(self._is_room_server)

    def call[Answer](
        self, method: str, url: str, shape: type[Answer], *, attempts: int = 1, **request: Any
    ) -> Answer:
        """Send a request and decode its answer. Give several `attempts` only if it is safe to repeat."""
        backoff = Backoff()
        deadline = time.monotonic() + self.timeout
        while True:
            attempts -= 1
            try:
                return decode(self.send(method, url, **request), shape, url)
            except ChannelUnavailable as error:
                pause = backoff.next(error.retry_after)
                if not attempts or pause > _LONGEST_PAUSE or time.monotonic() + pause > deadline:
                    raise
                time.sleep(pause)

    def send(self, method: str, url: str, body: object = None, **request: Any) -> bytes:
        if body is not None:
            try:
                request["content"] = msgspec.json.encode(body)
            except UnicodeEncodeError:
                raise InputError("The text is not valid Unicode.") from None
            request["headers"] = {"Content-Type": "application/json"}
        with self.open(method, url, **request) as response:
            return response.read()

    @contextmanager
    def open(
        self, method: str, url: str, query: Mapping[str, object] | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        """A 2xx response whose body has yet to be read."""
        try:
            target = httpx.URL(url)
            if query:
                target = target.copy_merge_params({k: str(v) for k, v in query.items() if v is not None})
            with self.client.stream(method, target, **request) as response:
                _check_version(response, url)
                if not response.is_success:
                    response.read()
                    raise status_error(response)
                yield response
        except httpx.RequestError as error:
            raise link_error(error, url) from None
        except httpx.InvalidURL, UnicodeEncodeError:
            raise InputError("The request is too long for a URL, or is not valid Unicode.") from None

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client:
            client.close()

    def _tls_context(self) -> ssl.SSLContext:
        if self._url.scheme == "http":
            return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the authorities is slow, and not needed.
        try:
            return httpx.create_ssl_context()
        except OSError as error:
            raise ChannelRefused(f"Cannot load the certificates that SSL_CERT_FILE names: {error}") from None


def decode[Answer](data: bytes | str, shape: type[Answer], url: str) -> Answer:
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"{without_secrets(url)} did not answer as a room does: {error}") from None


def _check_version(response: httpx.Response, url: str) -> None:
    if response.headers.get(VERSION_HEADER, str(VERSION)) != str(VERSION):
        raise FormatError(f"{without_secrets(url)} runs a newer release. Upgrade swarms-tui.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
