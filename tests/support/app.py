"""Drive the real app in process: `async with opened("chat.db") as app: await app.type("hi\\n")`."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual._context import visible_screen_stack

from swarms_tui.app import make_app


class Driven:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot
        self.chat = app.chat
        self.session = app.session

    @property
    def screen(self):
        """The text on screen."""
        return "\n".join(strip.text.rstrip() for strip in self._rows())

    def _rows(self):
        # Read before its first paint, a dialog would otherwise cache a blank for what lies behind it.
        visible_screen_stack.set(self.app._background_screens)
        return self.app.screen._compositor.render_strips()

    @property
    def draft(self):
        return self.chat.composer.text

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        """Send keys in one burst, as a terminal would. A newline is Enter."""
        for character in text:
            key = {"\n": "enter", " ": "space", "\t": "tab"}.get(character, character)
            self.app.post_message(events.Key(key, character))
        await self.pilot.pause()

    async def back_out(self):
        """Close every dialog, and return to the composer."""
        for _ in range(20):
            if self.app.focused is self.chat.composer:
                return
            await self.press("y" if "Unsaved changes" in self.screen else "escape")
        raise AssertionError(f"Esc does not lead back:\n{self.screen}")

    async def fill(self, text):
        """Replace what the field that has the focus holds."""
        await self.press("end", "ctrl+u")
        await self.type(text)

    @property
    def words(self):
        """The text of the dialog, or else of the transcript, with its wrapping undone."""
        region = (self.app.screen.query("#box") or [self.chat.transcript])[0].content_region
        rows = self._rows()[region.y : region.bottom]
        return " ".join(word for row in rows for word in row.crop(region.x, region.right).text.split())

    async def reads(self, *texts):
        await self.until(lambda: all(text in self.words for text in texts))

    async def until(self, check, seconds=30):
        """Return the first true value of `check()`. The deadline is no measure of speed."""
        deadline = time.monotonic() + seconds
        while not (value := check()):
            assert time.monotonic() < deadline, f"still false: {check}\n{self.screen}"
            await asyncio.sleep(0.02)
        return value

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))


@asynccontextmanager
async def opened(*uris, name="Ana", size=(120, 40), in_room=True, **settings):
    """`settings` are `make_app`'s: room, config_path, theme, model."""
    app = make_app([str(uri) for uri in uris], name, **settings)
    async with app.run_test(size=size, notifications=True) as pilot:
        driven = Driven(app, pilot)
        if in_room:
            await driven.until(lambda: app.chat.feed)
        yield driven
