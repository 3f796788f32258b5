"""What each scene shows, as text. After a change that you mean, run with UPDATE_SNAPSHOTS=1."""

import asyncio
import os
import re
from pathlib import Path

import pytest

from tests.app.scenes import SCENES, staged

CLOCK = [
    (r"\d\d:\d\d", "00:00"),
    (r"─+ \w+ \d+ \w+ \d{4} ─+", None),
    (r" *\b(now|\d+[mhdw])\b", None),
]


def timeless(screen):
    for pattern, fixed in CLOCK:
        screen = re.sub(pattern, fixed or (lambda match: "~" * len(match[0])), screen)
    return screen + "\n"


@pytest.mark.parametrize("name", SCENES)
async def test_scene(name):
    snapshot = Path(__file__).with_name("snapshots") / f"{name}.txt"
    async with staged(SCENES[name]) as app:
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await asyncio.sleep(2)
            snapshot.write_text(timeless(app.screen), encoding="utf-8")
        expected = snapshot.read_text(encoding="utf-8")
        for _ in range(200):  # The sidebar and the status settle a moment after the transcript.
            if timeless(app.screen) == expected:
                break
            await asyncio.sleep(0.05)
        assert timeless(app.screen) == expected
