"""The terminal app beside Elia and oterm, which `make bench` installs.

Both reach for the network at start, so every side runs in a namespace that has only loopback.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import psutil

from tests.support.fake_model import FakeModel

from .chatting import (
    MENTION,
    TOKENS_PER_SECOND,
    echo_ms_while_eight_stream,
    first_text,
    in_turns,
    launch_ms,
    long_reply,
    our_app,
    paced_echo_ms,
)
from .harness import ROOT, Result
from .peer_apps import Elia, Oterm
from .rooms import marker, sqlite_room

_ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"',
    "sh",
]
_REFUSAL = "The peers run only in a loopback-only network namespace, which takes Linux, `unshare` and `ip`."


def measure(quick: bool) -> Iterator[Result]:
    if not shutil.which("unshare") or subprocess.call([*_ISOLATED, "true"]):
        raise SystemExit(_REFUSAL)
    command = [*_ISOLATED, sys.executable, "-m", __name__, *["--quick"] * quick]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as isolated:
        assert isolated.stdout
        for line in isolated.stdout:
            yield Result(**json.loads(line))
    if isolated.returncode:
        raise SystemExit(isolated.returncode)


def measure_here(quick: bool) -> Iterator[Result]:
    if any(link.isup for name, link in psutil.net_if_stats().items() if name != "lo"):
        raise SystemExit(_REFUSAL)
    with tempfile.TemporaryDirectory() as name, FakeModel() as model:
        yield from opening(Path(name), model, 20 if quick else 1000, 1 if quick else 3)
        yield from talking(Path(name), model, 500 if quick else 4000, 1 if quick else 3)


def opening(folder: Path, model: FakeModel, count: int, repeats: int) -> Iterator[Result]:
    """oterm opens the long chat only once, as that takes it up to a minute."""
    database = sqlite_room(folder / "long.db", count)
    ours = partial(launch_ms, database, marker(count))
    empty = in_turns({"ours": ours, "Elia": Elia(folder / "elia-empty", 0).empty_launch_ms}, 2 * repeats + 1)
    full = in_turns({"ours": ours, "Elia": Elia(folder / "elia", count).launch_ms}, repeats)
    with (
        Oterm(folder / "oterm-long", count, model.base_url).opened() as (oterm, full["oterm"]),
        our_app(database, folder / "Me", model.env) as app,
    ):
        app.ms_to_ready(marker(count))
        app.settle()
        oterm.settle()
        echo = in_turns({"ours": partial(paced_echo_ms, app), "oterm": partial(paced_echo_ms, oterm)}, 41)
        app.keys("C-u")
        busy = echo_ms_while_eight_stream(app, model, 4)
    work = f"Launch to the newest of {count:,} messages, taking keys"
    faster, slower = sorted(("Elia", "oterm"), key=full.__getitem__)
    yield Result(work, full["ours"], "ms", full[faster], faster, "times faster", 15)
    yield Result(work, full["ours"], "ms", full[slower], slower)
    yield Result(work, empty["ours"], "ms", empty["Elia"], "Elia, empty", "within times", 1)
    work = f"Key echo with {count:,} messages open"
    yield Result(f"{work}, idle", echo["ours"], "ms", echo["oterm"], "oterm", "within times", 1)
    yield Result(
        f"{work}, eight agents streaming", busy, "ms", echo["oterm"], "oterm, idle", "within times", 2
    )


def talking(folder: Path, model: FakeModel, tokens: int, repeats: int) -> Iterator[Result]:
    """Each round is a new launch on a chat of two messages. The last goes on to a long reply."""
    our_firsts, their_firsts = [], []
    for number in range(1, repeats + 1):
        with our_app(sqlite_room(folder / f"short-{number}.db", 2), folder / "Me", model.env) as app:
            app.shows(marker(2))
            our_firsts.append(first_text(app, model, MENTION))
            if number == repeats:
                ours = long_reply(app, model, MENTION, tokens)
        peer = Oterm(folder / f"oterm-{number}", 2, model.base_url)
        with peer.opened() as (oterm, _):
            their_firsts.append(first_text(oterm, model, "Hello "))
            if number == repeats:
                theirs = long_reply(oterm, model, "", tokens, peer.stores)
    our_first, their_first = statistics.median(our_firsts), statistics.median(their_firsts)
    work = "First send to first text, after 5 s of typing"
    yield Result(work, our_first, "ms", their_first, "oterm", "within times", 1)
    work = f"A {tokens:,}-token reply sent in {tokens / TOKENS_PER_SECOND:g} s"
    yield Result(
        f"{work}: the last token's lag", ours.lag_seconds, "s", theirs.lag_seconds, "oterm", "at most", 0.3
    )
    yield Result(f"{work}: the app's CPU", ours.app_cpu, "s", theirs.app_cpu, "oterm", "times faster", 10)
    both = ours.app_cpu + ours.helper_cpu
    yield Result(f"{work}: CPU with the helper", both, "s", theirs.app_cpu, "oterm", "times faster", 5)


if __name__ == "__main__":
    for result in measure_here("--quick" in sys.argv):
        print(json.dumps(asdict(result)), flush=True)
