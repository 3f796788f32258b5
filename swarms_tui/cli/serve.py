import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
lazy import asyncio
lazy import contextlib
lazy import logging
lazy import signal
lazy import socket
lazy import ssl

import click

from swarms_room import InputError, printable_line
lazy from swarms_room.server import Limits, RoomServer

from ..addresses import TOKEN_VARIABLE
from ..identity import my_name
from .exits import note
from .options import ADDRESS, Amount, config_option, name_option
from .serving import DEFAULT_PORT, check_public_url, join_command, open_served

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_POSITIVE = Amount(0, 1e9, min_open=True)
_OPEN_FILES_IF_UNLIMITED = 10_240  # macOS reports no limit, yet may refuse more than this.
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@click.command()
@click.argument("store_uri", required=False, type=ADDRESS)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Where to listen; 0.0.0.0 is everywhere."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes a free one.",
)
@click.option("--url", metavar="URL", help="The address for join commands, if a proxy stands in front.")
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", type=_FILE, help="Its private key, unless the certificate's file holds it.")
@click.option(
    "--max-rate", type=_POSITIVE, metavar="N", help="Requests a second for each token. Default: 1000."
)
@click.option(
    "--max-streams", type=click.IntRange(1), metavar="N", help="Streams for each token. Default: 1000."
)
@click.option(
    "--max-body", type=click.IntRange(1), metavar="BYTES", help="Largest request. Default: 25000000."
)
@click.option(
    "--heartbeat", type=_POSITIVE, metavar="SECONDS", help="Longest silence on a stream. Default: 3."
)
@click.option("--quiet", is_flag=True, help="Log faults only, not requests.")
@name_option
@config_option
def serve(
    store_uri: str | None,
    host: str,
    port: int,
    url: str | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    max_rate: float | None,
    max_streams: int | None,
    max_body: int | None,
    heartbeat: float | None,
    quiet: bool,
    name: str | None,
    config_path: Path | None,
) -> None:
    """Share a store's rooms over HTTP. With no STORE_URI it has a store of its own, apart from yours.

    Every request needs a token. The first start makes one for you and prints the command that joins;
    `swarms-tui token add` makes more. SWARMS_TUI_TOKEN, if set, is the admin token, which posts under
    any name and clears rooms.

    \b
    Examples:
      swarms-tui serve
      swarms-tui serve team.db --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem
      swarms-tui serve postgresql://db.internal/rooms --url https://rooms.example.org
    """
    check_public_url(url)
    tls = _tls_context(tls_cert, tls_key)
    given = {
        "requests_per_second": max_rate,
        "streams": max_streams,
        "body_bytes": max_body,
        "heartbeat_seconds": heartbeat,
    }
    limits = Limits(**{key: value for key, value in given.items() if value})  # type: ignore[arg-type]
    _allow_many_connections()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("swarms_room.server").setLevel(logging.WARNING if quiet else logging.INFO)

    with open_served(store_uri, config_path, create=True) as (store, tokens):

        def announce(bound_port: int) -> None:
            address = url or _own_url(host, bound_port, tls is not None)
            lines = [f"Serving {printable_line(store.uri)} at {address}"]
            if tokens.address() is None:  # No server has run on this store before.
                operator = my_name(name, config_path)
                if secret := tokens.add_first(operator):
                    lines.append(
                        f"Join as {printable_line(operator)} with this command, which is shown once:"
                    )
                    lines.append(f"  {join_command(secret, address)}")
            tokens.set_address(address)
            which = f" --store {shlex.quote(printable_line(store.uri))}" if store_uri else ""
            click.echo("\n".join([*lines, f"Invite others with: swarms-tui token add NAME{which}"]))
            if host not in _LOOPBACK and not address.startswith("https:"):
                note("Warning: without TLS, anyone on the network can read tokens and messages.")

        admin_token = os.environ.get(TOKEN_VARIABLE, "").strip()
        server = RoomServer(store, tokens, admin_token=admin_token, limits=limits)
        asyncio.run(_serve_until_stopped(server, host, port, tls, announce))


async def _serve_until_stopped(
    server: RoomServer, host: str, port: int, tls: ssl.SSLContext | None, announce: Callable[[int], None]
) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with contextlib.suppress(NotImplementedError):  # On Windows, Ctrl+C cancels this task instead.
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    bound_port = await server.start(host, port, tls)
    try:
        await asyncio.to_thread(announce, bound_port)
        await stopping.wait()
    finally:
        await server.stop()


def _allow_many_connections() -> None:
    """Each stream is an open file, and a shell's usual allowance of 256 or 1,024 is soon spent."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _OPEN_FILES_IF_UNLIMITED if hard == resource.RLIM_INFINITY else hard
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _own_url(host: str, port: int, secure: bool) -> str:
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"{'https' if secure else 'http'}://{name}:{port}"


def _tls_context(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if certificate is None:
        if key:
            raise InputError("--tls-key needs --tls-cert.")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(
            certificate, key, password=""
        )  # Never a prompt, which a service would hang on.
    except ssl.SSLError as error:
        raise InputError(
            f"{certificate} and {key or 'the key in it'} are not a PEM certificate and its unencrypted key "
            f"({error.reason or 'unreadable'})."
        ) from None
    return context
