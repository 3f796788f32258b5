"""Help, the palette, panels, themes and quitting."""

import asyncio

from swarms_room import InputError

from ..config import set_value
from ..keys import COMMANDS
from ..screens.chat import ChatScreen
from ..screens.dialogs import Choice, Picker
from ..screens.help import Help
from ..theming import load_theme, theme_names


async def show_help(chat: ChatScreen, _: str) -> None:
    await chat.ask(Help(chat.keymap))


async def palette(chat: ChatScreen, _: str) -> None:
    commands = [command for command in COMMANDS.values() if command.flow and command.id != "app.palette"]
    choices = [Choice(command.id, command.title, chat.keymap.label(command.id)) for command in commands]
    if command_id := await chat.ask(Picker("Commands", choices)):
        chat.post_message(chat.Asked(command_id))


async def toggle_sidebar(chat: ChatScreen, _: str) -> None:
    chat.toggle(chat.sidebar)


async def toggle_panel(chat: ChatScreen, _: str) -> None:
    chat.toggle(chat.panel)


async def theme(chat: ChatScreen, name: str) -> None:
    app, before = chat.app, chat.app.theme

    def use(chosen: str) -> None:
        app.register_theme(load_theme(chosen))
        app.theme = chosen

    def preview(chosen: str) -> None:
        try:
            use(chosen)
        except InputError:
            app.theme = before

    choices = [Choice(known, known) for known in sorted(theme_names(), key=lambda known: known != before)]
    picked = None if name else await chat.ask(Picker("Themes", choices, on_highlight=preview))
    if chosen := name or picked:
        use(chosen)
        chat.session.configure(await asyncio.to_thread(set_value, chat.session.config_path, "theme", chosen))
    else:
        app.theme = before


async def quit_app(chat: ChatScreen, _: str) -> None:
    chat.app.exit()
