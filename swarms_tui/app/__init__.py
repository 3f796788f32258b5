"""Starting the app. Everything that can be refused in one line is checked before Textual loads."""

import gc
import os
from collections.abc import Mapping
from pathlib import Path

from swarms_room import InputError, Model, check_name, printable

lazy from ..addresses import env_token_for, open_address
lazy from ..config import Config, ConfigError, config_location, load_config
lazy from ..identity import my_name
lazy from ..keys import Keymap
lazy from ..session.opening import Opening
lazy from ..session.session import Session
lazy from .application import SwarmsApp
lazy from .hangup import outliving_the_terminal

_KITTY_SWITCH = "TEXTUAL_DISABLE_KITTY_KEY"
_PLUGIN_SWITCH = "PYDANTIC_DISABLE_PLUGINS"


def run_app(
    uris: list[str],
    name: str | None = None,
    room: str | None = None,
    config_path: Path | None = None,
    theme: str | None = None,
) -> None:
    run(make_app(uris, name, room, config_path, theme))


def run(app: SwarmsApp) -> None:
    with outliving_the_terminal():
        app.run()
    for room_uri, text in app.session.unkept:
        print(printable(f"This text for {room_uri} could be neither posted nor saved:\n{text}\n"))
    if app.refusal:
        raise app.refusal
    if app.return_code:
        raise SystemExit(app.return_code)


def make_app(
    uris: list[str],
    name: str | None = None,
    room: str | None = None,
    config_path: Path | None = None,
    theme: str | None = None,
    model: Model | None = None,
) -> SwarmsApp:
    """`model` answers for every agent, in place of their own."""
    # Imports make much that lives for ever. Not collecting it is a tenth of the launch.
    gc.disable()
    try:
        config = _config_without_plugins(config_path)
        try:
            keymap = Keymap(config.keys)
        except InputError as error:
            raise ConfigError(config_location(config_path), f"keys: {error}") from None
        tokens = env_token_for(uris)
        stores = [
            (open_address(u, config_path=config_path, token=tokens.get(u)), tokens.get(u)) for u in uris
        ]
        opening = Opening(stores, room and check_name(room, "room's name"))
        session = Session(my_name(name or config.name, config_path), config, config_path, model)
        if kitty_keys_off(config.kitty_keys, os.environ):
            os.environ[_KITTY_SWITCH] = "1"

        return SwarmsApp(session, keymap, opening, theme)
    finally:
        gc.freeze()
        gc.enable()


def _config_without_plugins(path: Path | None) -> Config:
    """pydantic would search every installed package for plug-ins, which a config has no use for."""
    if _PLUGIN_SWITCH in os.environ:
        return load_config(path)
    os.environ[_PLUGIN_SWITCH] = "1"
    try:
        return load_config(path)
    finally:
        del os.environ[_PLUGIN_SWITCH]


def kitty_keys_off(setting: bool | None, environment: Mapping[str, str]) -> bool:
    """Whether to switch the extended keyboard protocol off. In iTerm2 it loses text from an IME."""
    if _KITTY_SWITCH in environment:
        return False
    if setting is not None:
        return not setting
    # tmux replaces TERM_PROGRAM, and SSH passes on only the LC_ variable.
    return environment.get("TERM_PROGRAM") == "iTerm.app" or environment.get("LC_TERMINAL") == "iTerm2"
