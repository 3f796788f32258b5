"""An MCP server's process: it lasts until its client hangs up, or a signal comes."""

import asyncio
import os
import signal
from contextlib import closing
from typing import Any

from swarms_room import Guest, Store

from ..machine_live import MachineLive
from ..mcp_server import Visits, make_server
from .exits import Exit, note
from .standing import make_if_missing, on_stop_signal


def serve_over_stdio(store: Store, room: str | None, name: str, run_by: str | None, hops: int) -> None:
    make_if_missing(store, room)
    store.keep_indexed()
    with closing(MachineLive()) as machine:

        def make_guest(room: str) -> Guest:
            spare = machine.channel(store.room_uri(room))
            return Guest(store, room, name, run_by, client="mcp", hops=hops, spare_live=spare)

        asyncio.run(_serve(Visits(store, room, make_guest), name))


async def _serve(visits: Visits, name: str) -> None:
    signalled: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    with on_stop_signal(signalled.set_result):
        async with visits:
            store, room = visits.store, visits.only_room
            note(f"Serving MCP on stdio, as {name} in {store.room_uri(room) if room else store.uri}.")
            serving = asyncio.create_task(make_server(visits, name).run_stdio_async())
            either: list[asyncio.Future[Any]] = [serving, signalled]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if signalled.done():
        # The SDK reads stdin on a thread that cannot be cancelled, and an orderly exit would wait for it.
        os._exit(Exit.INTERRUPTED if signalled.result() == signal.SIGINT else 0)
    try:
        await serving
    except* BrokenPipeError:
        raise BrokenPipeError from None
