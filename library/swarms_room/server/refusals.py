"""Why a request was turned down, as a status and one line."""

import math

from aiohttp import web

from ..errors import (
    ChannelRefused,
    ChannelUnavailable,
    InputError,
    LimitError,
    StoreNotFound,
    SwarmsRoomError,
)


class NotAuthenticated(ChannelRefused):
    """The token is missing, unknown, revoked or expired."""


class TooMany(ChannelUnavailable):
    """The token is past its limit of requests, streams or signals for now."""


_STATUS: list[tuple[type[SwarmsRoomError], int]] = [
    (NotAuthenticated, 401),
    (ChannelRefused, 403),
    (StoreNotFound, 404),
    (LimitError, 413),
    (InputError, 400),
    (TooMany, 429),
    (ChannelUnavailable, 503),
    (SwarmsRoomError, 409),
]


def refusal(error: SwarmsRoomError) -> web.Response:
    status = next(status for kind, status in _STATUS if isinstance(error, kind))
    response = failure(status, str(error))
    if isinstance(error, NotAuthenticated):
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, ChannelUnavailable):
        response.headers["Retry-After"] = str(math.ceil(error.retry_after or 1))
    return response


def failure(status: int, reason: str) -> web.Response:
    return web.json_response({"error": reason}, status=status)
