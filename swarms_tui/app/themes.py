"""Keeps the app in its theme: a bad file gets a message, and the user's own is read again on save."""

from contextlib import suppress

from textual.app import App

from swarms_room import InputError

from ..paths import config_dir
from ..screens.chat import ChatScreen
from ..theming import DEFAULT_THEME, load_theme, theme_path

_LOOK_SECONDS = 1.0


class ThemeKeeper:
    def __init__(self, app: App[None], asked: str | None, configured: str | None) -> None:
        """A name on the command line that is no theme's is refused. Any other fault falls back."""
        if asked:
            theme_path(asked)
        self._app = app
        self._wanted = asked or configured or DEFAULT_THEME
        self._load()

    def start(self, chat: ChatScreen) -> None:
        self._chat = chat
        self._timer = self._app.set_interval(_LOOK_SECONDS, self._look, pause=self._saved is None)
        self._app.theme_changed_signal.subscribe(chat, lambda _: self._on_change())
        self._report()

    def _load(self) -> None:
        self._saved, self._fault = self._last_saved(), None
        try:
            self._use(self._wanted)
        except InputError as error:
            self._fault = f"{error} The default theme is in use."
            with suppress(InputError):  # The broken file may be the user's own version of the default.
                self._use(DEFAULT_THEME)
        self._in_use = self._app.theme

    def _use(self, name: str) -> None:
        self._app.register_theme(load_theme(name))
        self._app.theme = name

    def _report(self) -> None:
        if self._fault:
            self._chat.notice(self._fault, "warning")

    def _on_change(self) -> None:
        if self._app.theme != self._in_use:
            self._wanted = self._in_use = self._app.theme
            self._saved = self._last_saved()
            (self._timer.pause if self._saved is None else self._timer.resume)()
        self._chat.restyle()

    def _look(self) -> None:
        if self._last_saved() not in (None, self._saved):
            self._load()
            self._report()
            self._app.mutate_reactive(App.theme)

    def _last_saved(self) -> int | None:
        try:
            return (config_dir() / "themes" / f"{self._wanted}.toml").stat().st_mtime_ns
        except OSError:
            return None
