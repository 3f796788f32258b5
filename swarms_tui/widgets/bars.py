"""The single lines around the transcript: the title, the status and the keys."""

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget

from ..keys import COMMANDS, Keymap
from ..session.session import Session
from ..session.visit import Visit
from .ink import Ink, spread
from .transcript import Transcript
lazy from ..session.progress import BUSY


class Bar(Widget):
    DEFAULT_CSS = "Bar { height: 1; padding: 0 1; }"
    ALLOW_SELECT = False

    def __init__(self, session: Session, keymap: Keymap) -> None:
        super().__init__()
        self.session = session
        self.keymap = keymap

    @property
    def ink(self) -> Ink:
        return Ink(self.app.current_theme)


class TitleBar(Bar):
    def render(self) -> Text:
        ink, visit = self.ink, self.session.current
        if visit is None:
            return ink("swarms-tui", "primary", bold=True)
        left = ink(f"# {visit.title}", "primary", bold=True) + ink(f"  {visit.shelf.store.label}", "muted")
        if banner := self.app.sub_title:
            left += ink(f"  {banner}", "warning", bold=True)
        if visit.trouble:
            right = ink("○ offline", "error", bold=True)
        else:
            here = len({visit.room.me, *visit.room.company.people, *visit.room.company.agents})
            right = (
                ink("● ", "success") + ink(f"{here} here · you are ", "muted") + ink.speaker(visit.room.me)
            )
        return spread(left, right, self.size.width)


class StatusBar(Bar):
    """What is going on in the room just now."""

    def on_mount(self) -> None:
        self.watch(self.screen, "focused", self._on_focus_moved, init=False)

    def _on_focus_moved(self) -> None:
        self.refresh()

    def render(self) -> Text:
        ink, visit = self.ink, self.session.current
        if visit is None:
            return Text()
        parts = self._doings(visit)
        if visit.trouble:
            parts.insert(0, ink(visit.trouble, "error"))
        right = Text()
        if isinstance(self.screen.focused, Transcript):
            label = self.keymap.label
            moves = label("transcript.select_previous") + label("transcript.select_next")
            hint = f"{moves} select · {label('transcript.choose')} copy, quote… · {label('run.stop')} back"
            right = ink(hint, "accent")
        elif visit.room.runs:
            right = ink(f"{self.keymap.label('run.stop')} stops", "warning")
        elif visit.room.company.runs:
            right = ink(f"{self.keymap.label('run.stop_any')} stops", "muted")
        elif self.session.troupe.agents and not self.session.troupe.has_model and not parts:
            right = ink(f"No model yet: {self.keymap.label('agents.setup')} sets one up", "warning")
        return spread(ink(" · ", "muted").join(parts), right, self.size.width)

    def _doings(self, visit: Visit) -> list[Text]:
        ink, company = self.ink, visit.room.company
        parts = []
        for run_id, ours in visit.room.runs.items():
            text = ink(f"▶ {ours.pattern}", "accent", bold=True)
            if progress := visit.runs.get(run_id):
                busy = [name for name, state in progress.agents.items() if state in BUSY]
                text += ink(f" {_names(busy)}" if busy else "") + ink(f" · {progress.total}", "muted")
            parts.append(text)
        for run in company.runs:
            busy = [reply.agent_name or "" for reply in company.replies if reply.run_id == run.run_id]
            doing = f": {_names(busy)}" if busy else ""
            parts.append(ink("▶ ", "accent") + ink.speaker(run.person) + ink(f" runs {run.pattern}{doing}"))
        if typing := [name for name in company.typing if name != visit.room.me]:
            parts.append(ink(f"{_names(typing)} {'is' if len(typing) == 1 else 'are'} typing…", "muted"))
        if visit.trouble and (waiting := len(visit.room.pending)):
            parts.append(ink(f"{waiting} waiting to be sent", "warning"))
        return parts


class KeyBar(Bar):
    """The main keys, as many as fit. Each can be clicked."""

    _BY_WORTH = (
        *("app.help", "run.one_to_one", "run.broadcast", "run.any", "app.quit"),
        *("room.switch", "room.search", "agents.edit", "app.palette"),
    )

    class Pressed(Message):
        def __init__(self, command_id: str) -> None:
            super().__init__()
            self.command_id = command_id

    def render(self) -> Text:
        return Text("  ", no_wrap=True).join(self._items().values())

    def on_click(self, event: events.Click) -> None:
        end = self.gutter.left
        for command_id, item in self._items().items():
            end += item.cell_len + 2
            if event.x < end:
                self.post_message(self.Pressed(command_id))
                return

    def _items(self) -> dict[str, Text]:
        ink, items, room = self.ink, {}, self.size.width + 2
        for command_id in self._BY_WORTH:
            key = self.keymap.label(command_id).replace("Ctrl+", "^")
            item = ink(key, "accent", bold=True) + ink(f" {COMMANDS[command_id].footer}", "muted")
            room -= item.cell_len + 2
            if room >= 0:
                items[command_id] = item
        return dict(sorted(items.items(), key=lambda pair: pair[0] == "app.quit"))


def _names(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{', '.join(names[:2])} and {len(names) - 2} more"
