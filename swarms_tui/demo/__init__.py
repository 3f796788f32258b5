"""`swarms-tui demo`: the real app, on a throwaway store and home, with scripted agents."""

import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from swarms_room import Mark, Message, ScriptedModel, Signal, Store, Usage, open_store

from ..app import make_app, run
from ..paths import config_dir
from ..state import State
from .replies import CONFIG, Script
from .rooms import FIRST_ROOM, PEOPLE, ROOMS, Line

if TYPE_CHECKING:
    from ..app.application import SwarmsApp

BANNER = "DEMO · scripted"

_HOME = "SWARMS_TUI_HOME"
_PRESENCE_SECONDS = 24 * 3600


def run_demo(name: str | None = None, theme: str | None = None) -> None:
    with demo_app(name, theme) as app:
        run(app)


@contextmanager
def demo_app(
    name: str | None = None, theme: str | None = None, *, now: float | None = None, delay: float = 0.03
) -> Iterator[SwarmsApp]:
    """The app, not yet running. Its rooms' times lead up to `now`; `delay` is between streamed words."""
    with _throwaway_home() as home:
        (home / "config.toml").write_text(CONFIG, encoding="utf-8")
        uri = str(home / "demo.db")
        app = make_app([uri], name, FIRST_ROOM, theme=theme, model=ScriptedModel(Script(), delay))
        app.sub_title = BANNER
        with open_store(uri) as store:
            read_marks = _fill(store, app.session.me, time.time() if now is None else now)
        with ThreadPoolExecutor(1) as thread:  # The caller may have a loop running already.
            thread.submit(asyncio.run, _mark_read(read_marks)).result()
        yield app


@contextmanager
def _throwaway_home() -> Iterator[Path]:
    before, own_themes = os.environ.get(_HOME), config_dir() / "themes"
    with tempfile.TemporaryDirectory(prefix="swarms-tui-demo-", ignore_cleanup_errors=True) as folder:
        with suppress(OSError):  # Most people have none.
            shutil.copytree(own_themes, Path(folder, "themes"))
        os.environ[_HOME] = folder
        try:
            yield Path(folder)
        finally:
            del os.environ[_HOME]
            if before is not None:
                os.environ[_HOME] = before


def _fill(store: Store, me: str, now: float) -> dict[str, str]:
    """Returns how far each room counts as read."""
    read_marks = {}
    for room, lines in ROOMS.items():
        channel = store.channel(room)
        channel.append_many([_message(f"{room}-{n}", line, me, now) for n, line in enumerate(lines)])
        for line, message in zip(lines, channel.scan(), strict=True):
            if message.cursor and not line.unread:
                read_marks[store.room_uri(room)] = message.cursor
        for person in {line.speaker for line in lines} & {*PEOPLE}:
            channel.live.put(Signal(f"here:{person}", "here", person, text="app"), _PRESENCE_SECONDS)
    return read_marks


def _message(id: str, line: Line, me: str, now: float) -> Message:
    text, moment = line.text.replace("@YOU", f"@{me}"), now - line.minutes_ago * 60
    if line.speaker in PEOPLE:
        return Message(line.speaker, text, id, moment, "person", quiet=True)
    usage = Usage("scripted", 0, 0, cost=0.0)
    return Message(line.speaker, text + Mark.SCRIPTED.suffix, id, moment, "agent", quiet=True, usage=usage)


async def _mark_read(read_marks: dict[str, str]) -> None:
    async with await State.open() as state:
        for uri, cursor in read_marks.items():
            await state.read_marks.set(uri, cursor)
