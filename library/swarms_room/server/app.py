"""`RoomServer`: listening, the checks that every request passes, the log, and stopping."""

import asyncio
import logging
import ssl
import time
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler as WebHandler

from ..channels.http_wire import VERSION, VERSION_HEADER
from ..channels.store import Store
from ..errors import InputError, SwarmsRoomError
from .gate import Caller, Gate
from .limits import Limits
from .refresher import log
from .refusals import failure, refusal
from .rooms import Rooms
from .routes import Handler, Routes
from .tokens import Tokens

_STOP_SECONDS = 5.0
_BACKLOG = 1024
_CALLER = web.RequestKey("caller", Caller)
_ANSWERING = web.RequestKey("answering", bool)


class RoomServer:
    """Serves `store`. It keeps nothing of its own, so several can stand on one shared store."""

    def __init__(
        self,
        store: Store,
        tokens: Tokens | None = None,
        *,
        admin_token: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        self._store = store
        self._tokens = tokens or Tokens(store)
        self._admin_token = admin_token
        self._limits = limits or Limits()

    async def start(
        self, host: str = "127.0.0.1", port: int = 8765, tls: ssl.SSLContext | None = None
    ) -> int:
        """Make the store if it is missing, and listen. Returns the port, which 0 leaves to the system."""
        await asyncio.to_thread(self._prepare_stores)
        self._gate = Gate(self._tokens, self._admin_token, self._limits)
        self._rooms = Rooms(self._store, lambda: self._gate.members.people)
        self._runner = web.AppRunner(
            self._application(),
            access_log=None,
            logger=_protocol_log,
            handler_cancellation=True,
            shutdown_timeout=_STOP_SECONDS,
        )
        await self._runner.setup()
        try:
            await self._gate.refresher.fresh()
            await web.TCPSite(self._runner, host, port, ssl_context=tls, backlog=_BACKLOG).start()
        except BaseException as error:
            await self.stop()
            if isinstance(error, OSError | UnicodeError):
                raise InputError(f"Cannot listen on {host}:{port}: {error}") from None
            raise
        return int(self._runner.addresses[0][1])

    async def stop(self) -> None:
        """Stop listening, end the streams, and let the requests under way finish."""
        await self._runner.cleanup()
        self._gate.refresher.close()
        await asyncio.to_thread(self._rooms.close)

    def _prepare_stores(self) -> None:
        self._store.create()
        self._tokens.store.create()
        self._store.keep_indexed()

    def _application(self) -> web.Application:
        app = web.Application(client_max_size=self._limits.body_bytes, middlewares=[_answer_and_log])
        app.router.add_get("/healthz", self._health)
        for method, path, handler in Routes(self._rooms, self._gate, self._limits).table():
            app.router.add_route(method, path, partial(self._admit, handler))
        app.on_response_prepare.append(_mark_response)
        app.on_shutdown.append(self._end_streams)
        return app

    async def _admit(self, handler: Handler, request: web.Request) -> web.StreamResponse:
        caller = request[_CALLER] = await self._gate.admit(request.headers.get("Authorization", ""))
        caller.allowance.count_request()
        return await handler(request, caller)

    async def _health(self, _: web.Request) -> web.Response:
        try:
            await self._gate.refresher.fresh()
        except SwarmsRoomError:
            return failure(503, "The store does not answer.")  # No token was shown, so no details.
        return web.json_response({"status": "ok"})

    async def _end_streams(self, _: web.Application) -> None:
        for reader in self._gate.readers:
            reader.end()


@web.middleware
async def _answer_and_log(request: web.Request, handler: WebHandler) -> web.StreamResponse:
    started = time.perf_counter()
    try:
        response = await handler(request)
    except SwarmsRoomError as error:
        response = refusal(error)
    except web.HTTPException as error:
        response = failure(error.status, "This server has no such call. A room is at /channels/NAME.")
    except ConnectionError:
        response = failure(400, "The connection was lost.")
    except Exception:
        log.exception("A request failed")
        response = failure(500, "The server failed. Its log has the cause.")
    if request.get(_ANSWERING) and not response.prepared and request.transport:
        request.transport.abort()  # Half an answer has gone out, and must not pass for a whole one.
    _log_request(request, response.status, time.perf_counter() - started)
    return response


def _log_request(request: web.Request, status: int, seconds: float) -> None:
    # Never a header, query or body, nor a path that we do not serve: any of them may hold a secret.
    path = "(unknown path)" if request.match_info.http_exception else request.rel_url.raw_path
    routine = status < 400 and (path == "/healthz" or "/live/" in path)
    caller = request.get(_CALLER)
    who = "-" if caller is None else repr(caller.person) if caller.person else "admin"
    level = logging.DEBUG if routine else logging.INFO
    log.log(
        level, "%s %s %s %s %d %.1f ms", request.remote, who, request.method, path, status, seconds * 1000
    )


async def _mark_response(request: web.Request, response: web.StreamResponse) -> None:
    request[_ANSWERING] = True
    response.headers[VERSION_HEADER] = str(VERSION)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")


def _without_request_text(record: logging.LogRecord) -> bool:
    """aiohttp's error for a malformed request quotes the line at fault, which may be the token's."""
    if record.exc_info and isinstance(record.exc_info[1], HttpProcessingError):
        record.msg, record.args, record.exc_info = "Refused a request that is not valid HTTP", (), None
    return True


_protocol_log = log.getChild("protocol")
_protocol_log.addFilter(_without_request_text)
