"""Screens of the demo, each reached by real keys. They are both the snapshots and `screenshots/`."""

import os
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from unittest import mock

from swarms_tui.demo import demo_app
from tests.support.app import Driven


@dataclass(frozen=True)
class Scene:
    steps: tuple
    """A list is keys to press, a string is text to wait for, and a set of one string is text to type."""
    size: tuple = (120, 40)
    theme: str = "dusk"


SCENES = {
    "room": Scene((["f3"], "model calls", ["enter"], "broadcast finished")),
    "launcher": Scene((["f4", *["down"] * 11], "Edges", "cost unknown")),
    "vote": Scene(
        (
            {"/run MajorityVoting Do we charge once, or yearly?\n"},
            "model calls",
            ["enter"],
            "Voting finished",
        ),
        (200, 60),
        "paper",
    ),
    "search": Scene((["ctrl+f", *"tide", "tab"], "4 hits", "# incident ·"), (100, 30), theme="fjord"),
    "narrow": Scene((["alt+a"], "# incident  demo", {"@"}, "@Critic"), (80, 24), "ember"),
    "message": Scene((["alt+a"], "# incident  demo", ["ctrl+up", "up", "enter"], "Raw text"), theme="orchid"),
    "agents": Scene((["f5", "down", "enter"], "Edit Editor"), (80, 24), "contrast-light"),
    "help": Scene((["f1"], "Run one_to_one"), theme="linen"),
}


@asynccontextmanager
async def staged(scene):
    # A zone in which it is about noon, so that the demo's days fall the same way at any hour.
    with mock.patch.dict(os.environ, TZ=f"NOON{time.gmtime().tm_hour - 12:+d}"):
        time.tzset()
        with demo_app("Ana", scene.theme, delay=0) as app:
            async with app.run_test(size=scene.size) as pilot:
                driven = Driven(app, pilot)
                await driven.sees("4 here", "@3")
                for step in scene.steps:
                    if isinstance(step, str):
                        await driven.sees(step)
                    else:
                        await (driven.press(*step) if isinstance(step, list) else driven.type(*step))
                yield driven
    time.tzset()
