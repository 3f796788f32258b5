"""The server's calls. Each handler gets a request whose token has already been checked."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

import msgspec
from aiohttp import web

from ..channels import http_wire as wire
from ..channels.paging import START
from ..errors import ChannelError, ChannelRefused, InputError, LimitError
from ..messages import Message
from .gate import Caller, Gate
from .limits import Limits
from .readers import Reader
from .rooms import Rooms, ServedRoom
from .signalling import Signalling

Handler = Callable[[web.Request, Caller], Awaitable[web.StreamResponse]]

_ROOM = "/channels/{room:[^/]+}"
_LISTING_PAGE = 2000
_MAX_HITS = 1000


class Routes:
    def __init__(self, rooms: Rooms, gate: Gate, limits: Limits) -> None:
        self._rooms = rooms
        self._gate = gate
        self._limits = limits

    def table(self) -> list[tuple[str, str, Handler]]:
        live = self._change_live_state
        return [
            ("GET", "/", self._whoami),
            ("GET", "/channels", self._list_rooms),
            ("GET", "/events", self._stream_rooms),
            ("GET", "/search", self._search_rooms),
            ("GET", _ROOM, self._list_messages),
            ("POST", _ROOM, self._post),
            ("DELETE", _ROOM, self._clear),
            ("GET", f"{_ROOM}/messages", self._page),
            ("POST", f"{_ROOM}/messages", self._post_many),
            ("POST", f"{_ROOM}/once", self._post_once),
            ("GET", f"{_ROOM}/search", self._search_room),
            ("GET", f"{_ROOM}/events", self._stream_room),
            ("GET", f"{_ROOM}/live", self._read_signals),
            ("POST", f"{_ROOM}/live/put", partial(live, Signalling.put, wire.PutSignal)),
            ("POST", f"{_ROOM}/live/extend", partial(live, Signalling.extend, wire.ExtendSignal)),
            ("POST", f"{_ROOM}/live/drop", partial(live, Signalling.drop, wire.DropSignal)),
            ("POST", f"{_ROOM}/live/claim", partial(live, Signalling.claim, wire.Lease)),
            ("POST", f"{_ROOM}/live/release", partial(live, Signalling.release, wire.Lease)),
        ]

    async def _whoami(self, _: web.Request, caller: Caller) -> web.Response:
        return _json(caller.identity())

    async def _list_rooms(self, _: web.Request, caller: Caller) -> web.Response:
        return _json([room for room in await self._rooms.infos() if caller.may_enter(room.name)])

    async def _search_rooms(self, request: web.Request, caller: Caller) -> web.Response:
        return _json(await self._rooms.search(caller.rooms, *_search_terms(request)))

    async def _search_room(self, request: web.Request, caller: Caller) -> web.Response:
        medium = (await self._room(request, caller)).medium
        words, speaker, limit = _search_terms(request)
        found = await medium.run(partial(medium.channel.search, words, speaker=speaker, limit=limit))
        return _json([message.to_dict() for message in found])

    async def _page(self, request: web.Request, caller: Caller) -> web.Response:
        medium = (await self._room(request, caller)).medium
        before, after = request.query.get("before") or None, request.query.get("after") or None
        limit = _limit(request, default=100, most=wire.MAX_PAGE_MESSAGES)
        return _json(wire.page_to_dict(await medium.run(medium.page, before, after, limit)))

    async def _list_messages(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        """The whole room as one JSON list, written a page at a time."""
        if wire.IDENTITY_TYPE in request.headers.get("Accept", ""):
            return await self._whoami(request, caller)
        medium = (await self._room(request, caller)).medium
        page = await medium.run(medium.page, None, START, _LISTING_PAGE)
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        lead = b"["
        while True:
            await response.write(lead + msgspec.json.encode([each.row() for each in page.messages])[1:-1])
            if not page.more:
                await response.write(b"]")
                return response
            page = await medium.run(medium.page, None, page.cursor, _LISTING_PAGE)
            if page.reset:
                raise ChannelError("The room was edited or cleared while it was being read.")
            lead = b"," if page.messages else b""

    async def _post(self, request: web.Request, caller: Caller) -> web.Response:
        room = await self._room_to_write(request, caller)
        [stored] = await room.poster.post([await self._body(request, Message)], caller.person)
        self._announce(room)
        return _json(stored.to_dict())

    async def _post_many(self, request: web.Request, caller: Caller) -> web.Response:
        room = await self._room_to_write(request, caller)
        messages = await self._body(request, list[Message])
        if len(messages) > wire.MAX_BATCH_MESSAGES:
            raise LimitError(f"One request can post {wire.MAX_BATCH_MESSAGES:,} messages.")
        await room.poster.post(messages, caller.person)
        self._announce(room)
        return _json(wire.Done(True))

    async def _post_once(self, request: web.Request, caller: Caller) -> web.Response:
        room = await self._room_to_write(request, caller)
        posted = await room.poster.post_once(await self._body(request, Message), caller.person)
        self._announce(room)
        return _json(wire.Done(posted))

    async def _clear(self, request: web.Request, caller: Caller) -> web.Response:
        if caller.token:
            raise ChannelRefused("Only the server's admin token can clear a room.")
        room = await self._room(request, caller)
        await room.poster.clear()
        self._announce(room)
        return _json(wire.Done(True))

    async def _read_signals(self, request: web.Request, caller: Caller) -> web.Response:
        medium = (await self._room(request, caller)).medium
        return _json(await medium.run(medium.channel.live.read))

    async def _change_live_state[Body](
        self,
        change: Callable[[Signalling, Body, Caller], object],
        body: type[Body],
        request: web.Request,
        caller: Caller,
    ) -> web.Response:
        room = await self._room(request, caller)
        outcome = await room.medium.run(change, room.signalling, await self._body(request, body), caller)
        room.feed.wake()
        return _json(wire.Done(outcome) if isinstance(outcome, bool) else outcome)

    async def _stream_room(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        room = await self._room(request, caller)
        after = request.headers.get("Last-Event-ID") or request.query.get("after") or None
        with self._reader(request, caller) as reader:
            await room.feed.stream(reader, after)
        return reader.response

    async def _stream_rooms(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        with self._reader(request, caller) as reader:
            await self._rooms.feed.stream(reader, caller.may_enter)
        return reader.response

    @contextlib.contextmanager
    def _reader(self, request: web.Request, caller: Caller) -> Iterator[Reader]:
        reader = Reader(request, self._limits)
        with caller.allowance.stream():
            self._gate.readers[reader] = caller
            try:
                yield reader
            except ConnectionError, ChannelError, asyncio.CancelledError:
                # Once it has begun, a stream has no other way to finish than these.
                if not reader.response.prepared:
                    raise
            finally:
                del self._gate.readers[reader]

    def _announce(self, room: ServedRoom) -> None:
        # A medium that is polled would tell its watchers only at the next look.
        room.feed.wake()
        self._rooms.feed.wake()

    async def _room(self, request: web.Request, caller: Caller) -> ServedRoom:
        name = request.match_info["room"]
        if not caller.may_enter(name):
            raise ChannelRefused(f"This token is not for the room {name!r}.")
        return await self._rooms.open(name)

    async def _room_to_write(self, request: web.Request, caller: Caller) -> ServedRoom:
        caller.require_write()
        return await self._room(request, caller)

    async def _body[Body](self, request: web.Request, shape: type[Body]) -> Body:
        most = self._limits.body_bytes
        try:
            if (request.content_length or 0) > most:
                raise web.HTTPRequestEntityTooLarge(most, request.content_length or 0)
            return msgspec.json.decode(await request.read(), type=shape)
        except web.HTTPRequestEntityTooLarge:
            raise LimitError(f"A request can have {most:,} bytes.") from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, web.RequestPayloadError) as error:
            raise InputError(f"The request's body cannot be used: {str(error)[:200]}") from None


def _json(data: Any) -> web.Response:
    return web.Response(body=msgspec.json.encode(data), content_type="application/json")


def _search_terms(request: web.Request) -> tuple[str, str | None, int]:
    return request.query.get("words", ""), request.query.get("speaker"), _limit(request, 50, _MAX_HITS)


def _limit(request: web.Request, default: int, most: int) -> int:
    given = request.query.get("limit", str(default))
    if not given.isdecimal() or len(given) > 20:
        raise InputError(f"The limit must be a whole number, not {given[:20]!r}.")
    return min(int(given), most)
