"""The Textual app: it starts and ends the session, and turns keys and commands into flows."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from rich.text import Text
from textual.app import App
from textual.binding import Binding
from textual.screen import Screen
from textual.theme import Theme

from swarms_room import SwarmsRoomError, describe, printable, printable_line

from ..flows.stores import open_at_launch
from ..keys import COMMANDS, Keymap
from ..screens.chat import ChatScreen
from ..session.opening import Opening
from ..session.session import Session
from ..session.updates import Alert, Update
from .approvals import Approvals
from .hangup import on_being_ended
from .themes import ThemeKeeper

Flow = Callable[[ChatScreen, str], Awaitable[None]]

_TYPE_AHEAD_SECONDS = 1.0


class SwarmsApp(App[None], inherit_bindings=False):
    TITLE = "swarms-tui"
    CSS = ChatScreen.LAYOUT
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+c", "hint_quit", show=False)]

    def __init__(self, session: Session, keymap: Keymap, opening: Opening, theme: str | None) -> None:
        super().__init__()
        self.session = session
        self.keymap = keymap
        self.refusal: SwarmsRoomError | None = None
        """Why the app ended by itself, to be said once the terminal is back."""
        self._opening = opening
        self._early: list[Update] | None = []
        self._themes = ThemeKeeper(self, theme, session.config.theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_in: Theme | None = self.current_theme
        self.animation_level = "none"
        for command in COMMANDS.values():
            for key in keymap.keys(command.id) if command.flow else ():
                self._bindings.bind(key, f"command({command.id!r})", priority=True)

    def get_default_screen(self) -> Screen[None]:
        self.chat = ChatScreen(self.session, self.keymap)
        return self.chat

    async def on_load(self) -> None:
        await self.session.start(self._tell)
        # A closed terminal or a kill must still save the draft and store a reply that was streaming.
        on_being_ended(self.exit)

    def on_chat_screen_ready(self) -> None:
        self.set_keymap({key: keys for key, keys in self.keymap.changes.items() if not COMMANDS[key].flow})
        self._themes.start(self.chat)
        self.session.troupe.ask_person = Approvals(self.chat).ask
        early, self._early = self._early or [], None
        for update in early:
            self._tell(update)
        self.run_worker(self._open())

    async def on_unmount(self) -> None:
        self.chat.keep_draft()
        await self.session.close()

    def refresh_css(self, animate: bool = True) -> None:
        """Choosing the theme at launch asks for this, though all is styled in that theme already."""
        styled_in, self._styled_in = self._styled_in, None
        if styled_in is not self.current_theme:
            super().refresh_css(animate)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "command" or self.screen is self.chat or parameters == ("app.quit",)

    def action_hint_quit(self) -> None:
        self.notify(f"{self.keymap.label('app.quit')} quits.", markup=False)

    async def action_command(self, command_id: str) -> None:
        """Keys can come in a burst. Those before this one reach the composer first, those after it wait."""
        if self.focused:
            await _caught_up(self.focused.call_later)
        await _caught_up(self.chat.call_later)
        self.chat.dialog_opened.clear()
        flow = self._start(command_id, "")
        opened = asyncio.create_task(self.chat.dialog_opened.wait())
        either: list[asyncio.Future[Any]] = [flow, opened]
        await asyncio.wait(either, timeout=_TYPE_AHEAD_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        opened.cancel()
        await _caught_up(self.screen.call_later)

    def on_chat_screen_asked(self, event: ChatScreen.Asked) -> None:
        self._start(event.command_id, event.argument)

    def _start(self, command_id: str, argument: str) -> asyncio.Future[None]:
        module, _, name = COMMANDS[command_id].flow.partition(":")
        flow: Flow = getattr(import_module(f"swarms_tui.flows.{module}"), name)
        ended = asyncio.get_running_loop().create_future()

        async def guarded() -> None:
            try:
                await flow(self.chat, argument)
            except (SwarmsRoomError, OSError, NotImplementedError) as error:
                self.chat.notice(describe(error), "error")
            finally:
                ended.set_result(None)

        self.run_worker(guarded())
        return ended

    async def _open(self) -> None:
        try:
            await open_at_launch(self.chat, self._opening)
        except SwarmsRoomError as error:
            self.refusal = error
            self.exit()

    def _tell(self, update: Update) -> None:
        if self._early is not None:
            self._early.append(update)
        elif isinstance(update, Alert):
            self._alert(update)
        else:
            self.chat.post_message(ChatScreen.Updated(update))

    def _fatal_error(self) -> None:
        """Textual's own report prints each frame's variables, and so keys and tokens."""
        report = "".join(traceback.format_exception(self._exception))
        self._exit_renderables.append(Text(printable(report)))
        self._close_messages_no_wait()

    def _alert(self, alert: Alert) -> None:
        text = printable_line(alert.text)
        if alert.elsewhere:
            self.notify(text, markup=False)
        if self.session.config.notify == "bell":
            self.bell()
        elif self.session.config.notify == "terminal" and self._driver:
            self._driver.write(f"\x1b]9;swarms-tui: {text}\x07")


async def _caught_up(call_later: Callable[[Callable[[], None]], bool]) -> None:
    """Wait until a widget has handled the messages that it holds."""
    done = asyncio.Event()
    if call_later(done.set):
        with suppress(TimeoutError):
            async with asyncio.timeout(_TYPE_AHEAD_SECONDS):
                await done.wait()
