"""Everything that a person can ask of the app. Keys, the footer, help, the palette and `/` read this."""

from collections.abc import Mapping
from dataclasses import dataclass

from swarms_room import InputError, unknown_name


@dataclass(frozen=True, slots=True)
class Command:
    id: str
    """Its name in the config's `[keys]`."""
    title: str
    keys: str = ""
    slash: str = ""
    argument: str = ""
    flow: str = ""
    """`module:function` in `flows`. With none, the widget that has the focus handles the key."""
    footer: str = ""


GROUPS: dict[str, tuple[Command, ...]] = {
    "Agents": (
        Command("run.one_to_one", "Run one_to_one", "f2", flow="running:one_to_one", footer="one_to_one"),
        Command("run.broadcast", "Run broadcast", "f3", flow="running:broadcast", footer="broadcast"),
        Command("run.any", "Run any pattern", "f4", "run", "[PATTERN]", "running:launch", "patterns"),
        Command("run.stop", "Stop your run", "escape", flow="running:stop_mine"),
        Command("run.stop_any", "Stop anyone's run", "f9", "stop", flow="running:stop_any"),
        Command("run.past", "List past runs, and run one again", "", "runs", flow="past_runs:past_runs"),
        Command(
            "agents.edit", "Add, edit, mute or remove agents", "f5", "agents", "", "agents:agents", "agents"
        ),
        Command("agents.setup", "Set up a model", "f8", "setup", flow="setup:setup"),
        Command(
            "agents.inspect", "See what an agent would be sent", "", "inspect", "[AGENT]", "inspect:inspect"
        ),
    ),
    "Rooms": (
        Command("room.switch", "Switch room", "ctrl+k", flow="rooms:switch", footer="rooms"),
        Command("room.join", "Join or make a room", "ctrl+n", "join", "[ROOM or URI]", "rooms:join"),
        Command("room.previous", "Previous room", "alt+up", flow="rooms:previous_room"),
        Command("room.next", "Next room", "alt+down", flow="rooms:next_room"),
        Command("room.unread", "Next room with news, mentions first", "alt+a", flow="rooms:next_unread"),
        Command("room.search", "Search", "ctrl+f", "search", "[WORDS]", "search:search", "search"),
        Command("room.export", "Export this room", "", "export", "[FILE]", "archive:export"),
        Command("room.clear", "Clear this room, keeping a copy", "", "clear", flow="archive:clear"),
        Command("room.restore", "Restore a cleared room", "", "restore", flow="archive:restore"),
        Command("store.open", "Open another address", "ctrl+o", "open", "[URI]", "rooms:open_store"),
        Command("store.close", "Close this address", "", "close", flow="rooms:close_store"),
    ),
    "Writing": (
        Command("composer.post", "Post", "enter"),
        Command("composer.newline", "Break the line", "ctrl+j,shift+enter"),
        Command("composer.complete", "Complete @name or /command, or move the focus", "tab"),
        Command("composer.earlier", "Line up, or earlier input", "up"),
        Command("composer.later", "Line down, or later input", "down"),
        Command("composer.editor", "Compose in $EDITOR", "ctrl+g", "edit", flow="writing:compose_in_editor"),
        Command("composer.nick", "Change your name", "", "nick", "NAME", "writing:nick"),
    ),
    "Reading": (
        Command("view.page_up", "Page up", "pageup", flow="reading:page_up"),
        Command("view.page_down", "Page down", "pagedown", flow="reading:page_down"),
        Command("view.top", "Oldest message", "ctrl+home", "top", flow="reading:top"),
        Command("view.bottom", "Newest message", "ctrl+end", "bottom", flow="reading:bottom"),
        Command("view.unread", "First unread message", "alt+u", "unread", flow="reading:first_unread"),
        Command("view.mention", "Last mention of you", "alt+m", "mention", flow="reading:last_mention"),
        Command("view.select", "Select a message", "ctrl+up", "select", flow="reading:select"),
        Command("view.act", "Copy, quote or fork at the selected message", "", "message", flow="message:act"),
    ),
    "With a message selected": (
        Command("transcript.select_previous", "Previous message", "up,k"),
        Command("transcript.select_next", "Next message", "down,j"),
        Command("transcript.scroll_line_up", "Line up", "shift+up"),
        Command("transcript.scroll_line_down", "Line down", "shift+down"),
        Command("transcript.top", "Oldest message", "home"),
        Command("transcript.bottom", "Newest message", "end"),
        Command("transcript.choose", "Copy, quote, ask again, fork, details", "enter"),
    ),
    "App": (
        Command("app.help", "Help", "f1", "help", flow="general:show_help", footer="help"),
        Command("app.palette", "Command palette", "ctrl+p", flow="general:palette", footer="commands"),
        Command("app.sidebar", "Show or hide the rooms", "f6", flow="general:toggle_sidebar"),
        Command("app.panel", "Show or hide people and the run", "f7", flow="general:toggle_panel"),
        Command("app.theme", "Choose a theme", "", "theme", "[NAME]", "general:theme"),
        Command("app.quit", "Quit", "ctrl+q", "quit", flow="general:quit_app", footer="quit"),
    ),
}

COMMANDS = {command.id: command for group in GROUPS.values() for command in group}
SLASH_COMMANDS = {command.slash: command for command in COMMANDS.values() if command.slash}

_MODIFIERS = ("ctrl", "alt", "shift", "super", "meta", "hyper")
_KEY_NAMES = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "up": "↑", "down": "↓"}


class Keymap:
    """The table's keys, with the config's changes."""

    def __init__(self, changes: Mapping[str, str]) -> None:
        self.changes = {name: keys.lower().replace(" ", "") for name, keys in changes.items()}
        for name in changes:
            if name not in COMMANDS:
                raise unknown_name("binding", name, COMMANDS)
        self._refuse_clashes()

    def keys(self, command_id: str) -> list[str]:
        return list(filter(None, self.changes.get(command_id, COMMANDS[command_id].keys).split(",")))

    def label(self, command_id: str) -> str:
        """How to ask for it: its first key, or else its slash command."""
        keys = self.keys(command_id)
        return key_label(keys[0]) if keys else f"/{COMMANDS[command_id].slash}"

    def _refuse_clashes(self) -> None:
        for changed in self.changes:
            for key in self.keys(changed):
                for modifier in key.split("+")[:-1]:
                    if modifier not in _MODIFIERS:
                        raise unknown_name("modifier", modifier, _MODIFIERS)
                if len(key) == 1 and not changed.startswith("transcript."):
                    raise InputError(f"{changed} cannot be {key!r}, which could then not be typed.")
                for other in COMMANDS.values():
                    same_place = other.id.split(".")[0] == changed.split(".")[0]
                    shared = same_place or other.flow or COMMANDS[changed].flow
                    if other.id != changed and shared and key in self.keys(other.id):
                        raise InputError(f"{changed} and {other.id} both have the key {key}.")


def key_label(key: str) -> str:
    return "+".join(_KEY_NAMES.get(part, part.capitalize()) for part in key.split("+")) if key[1:] else key


def parse_slash(text: str) -> tuple[Command, str] | None:
    """The command that a composed line asks for, and its argument. `//` and paths are text, not commands."""
    word, *rest = text.split(maxsplit=1) or [""]
    if not (text.startswith("/") and word[1:].isalpha()):
        return None
    name = word[1:].lower()
    matches = [name] if name in SLASH_COMMANDS else [s for s in SLASH_COMMANDS if s.startswith(name)]
    if len(matches) != 1:
        error = unknown_name("command", word, (f"/{slash}" for slash in matches or SLASH_COMMANDS))
        raise InputError(f"{error} To post a line that starts with /, type //.")
    return SLASH_COMMANDS[matches[0]], "".join(rest).strip()
