"""From what httpx reports to our exception tree."""

import re
import ssl
from urllib.parse import urljoin

import httpx
import msgspec

from ...backoff import parse_retry_after
from ...errors import ChannelError, ChannelRefused, ChannelUnavailable, InputError, LimitError, StoreNotFound
from ...text import printable_line
from ..http_wire import VERSION_HEADER, Failure
from ..registry import without_secrets


class StatusError(httpx.HTTPStatusError):
    """An answer other than 2xx. Each subclass is also the fitting error of our own tree."""

    def __init__(self, message: str, response: httpx.Response) -> None:
        super().__init__(message, request=response.request, response=response)
        self.retry_after = parse_retry_after(response.headers.get("Retry-After"))


class HttpRejected(StatusError, InputError): ...


class HttpTooLarge(StatusError, LimitError): ...


class HttpRefused(StatusError, ChannelRefused): ...


class HttpNotFound(StatusError, StoreNotFound): ...


class HttpUnavailable(StatusError, ChannelUnavailable): ...


class HttpFailed(StatusError, ChannelError): ...


_BY_STATUS: dict[int, type[StatusError]] = {
    400: HttpRejected,
    401: HttpRefused,
    403: HttpRefused,
    404: HttpNotFound,
    408: HttpUnavailable,
    413: HttpTooLarge,
    422: HttpRejected,
    429: HttpUnavailable,
    501: HttpFailed,
}


def status_error(response: httpx.Response) -> StatusError:
    status = response.status_code
    kind = _BY_STATUS.get(status, HttpUnavailable if status >= 500 else HttpFailed)
    answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
    return kind(f"{without_secrets(str(response.url))} answered {answer}{_explanation(response)}", response)


def link_error(error: httpx.RequestError, url: str) -> ChannelError:
    place = without_secrets(urljoin(url, "/")).removesuffix("/")
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            hint = "For a private authority, set SSL_CERT_FILE."
            return ChannelRefused(
                f"The certificate of {place} is not trusted: {cause.verify_message}. {hint}"
            )
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.LocalProtocolError):  # Its text quotes the header, which may be the token.
        return ChannelRefused(f"A header for {place} holds a character that HTTP does not allow.")
    reason = "it did not answer in time" if isinstance(error, httpx.TimeoutException) else str(error)
    reason = re.sub(r"^\[\w+ -?\d+\] ", "", reason)  # "[Errno 111] "
    return ChannelUnavailable(f"Cannot reach {place}: {printable_line(reason) or 'the link was cut'}")


def _explanation(response: httpx.Response) -> str:
    if response.is_redirect:
        return ". Redirects are not followed, so that a token goes to one server only. Give the final URL."
    if VERSION_HEADER not in response.headers:
        return "."  # Anyone's error page: it may be long, or repeat our headers.
    try:
        return ": " + printable_line(msgspec.json.decode(response.read(), type=Failure).error)[:500]
    except msgspec.DecodeError, httpx.HTTPError:
        return "."
