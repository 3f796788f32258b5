"""`make screenshots`: takes each picture in this folder from the real app. Needs `rsvg-convert`."""

import asyncio
import tempfile
from pathlib import Path

from tests.app.scenes import SCENES, staged
from tests.support.screenshot import png


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, scene in SCENES.items():
            async with staged(scene) as driven:
                await asyncio.sleep(1)
                svg = driven.app.save_screenshot(f"{name}.svg", folder)
            png(svg, Path(__file__).with_name(f"{name}.png"))
            print(f"screenshots/{name}.png")


asyncio.run(main())
