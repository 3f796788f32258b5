"""The main screen: rooms on the left, the transcript and composer, people and the run on the right."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message as Event
from textual.screen import Screen

from swarms_room import (
    Arrived,
    InputError,
    Message,
    Notice,
    Returned,
    SwarmsRoomError,
    printable,
)
lazy from swarms_room import all_patterns

from ..completion import Suggestion, suggest
from ..keys import Keymap, parse_slash
from ..session.session import Session
from ..session.shelf import Shelf
from ..session.updates import Heard, SettingsChanged, ShelfChanged, Update
from ..session.visit import Visit
from ..theming import theme_names
from ..widgets.bars import Bar, KeyBar, StatusBar, TitleBar
from ..widgets.composer import Composer, Suggestions
from ..widgets.panel import Panel
from ..widgets.sidebar import Sidebar
from ..widgets.transcript import Transcript
from .feed import Feed

_SIDEBAR_FROM = 80
_PANEL_FROM = 120
_STATUS_SECONDS = 0.15
_LAUNCH_VEIL_SECONDS = 0.3
_ROOM_VEIL_SECONDS = 0.1


class ChatScreen(Screen[None]):
    AUTO_FOCUS = "Composer"
    # The app loads this: Textual does not read the `CSS` of its default screen.
    LAYOUT = """
    ChatScreen { overflow: hidden; }
    TitleBar, KeyBar { background: $panel; }
    Sidebar { width: 19%; min-width: 20; max-width: 32; padding-top: 1; background: $surface; }
    Panel { width: 30; padding: 1 0 0 2; background: $surface; scrollbar-size-vertical: 1; }
    Composer, Composer:focus {
        height: 3; border: round $panel; background: $background; scrollbar-size-vertical: 1;
    }
    Composer:focus { border: round $primary; }
    ToastRack { dock: top; align: right top; margin: 1 0 0 0; }
    Toast { width: auto; padding: 0 1; background: $panel; }
    Toast.-information { border: round $primary; }
    Toast.-error { border: round $error; }
    Composer .text-area--placeholder { color: $text-muted; }
    """

    @dataclass
    class Asked(Event):
        """The person asks for a command of the key table."""

        command_id: str
        argument: str = ""

    class Ready(Event):
        """The screen is mounted."""

    @dataclass
    class Updated(Event, bubble=False):
        update: Update

    def __init__(self, session: Session, keymap: Keymap) -> None:
        super().__init__()
        self.session = session
        self.keymap = keymap
        self.feed: Feed | None = None
        self.transcript = Transcript()
        self.sidebar = Sidebar(session)
        self.panel = Panel(session)
        self._suggestions = Suggestions()
        self.composer = Composer(self._suggestions, self._suggest, self._history)
        self.quoted: Message | None = None
        """The message that the draft answers."""
        self.dialog_opened = asyncio.Event()
        self._bars: list[Bar] = [bar(session, keymap) for bar in (TitleBar, StatusBar, KeyBar)]
        self._forced: dict[Sidebar | Panel, bool] = {}
        self._homeless: list[Notice] = []
        self._status_due = False
        self._veiled = True

    @property
    def visit(self) -> Visit:
        if self.feed is None or self.feed.visit is not self.session.current:
            raise InputError(f"No room is open. {self.keymap.label('room.join')} joins or makes one.")
        return self.feed.visit

    def compose(self) -> ComposeResult:
        title, status, keys = self._bars
        self._fold(self.app.size.width)
        yield title
        yield Horizontal(
            self.sidebar, Vertical(self.transcript, status, self._suggestions, self.composer), self.panel
        )
        yield keys

    def notice(self, text: str, level: Literal["info", "warning", "error"] = "info") -> None:
        """Tell the person something, in the transcript. Nobody else sees it."""
        if self.feed:
            self.feed.notice(Notice(text, level))
        else:
            self._homeless.append(Notice(text, level))
            self.transcript.notice(text, level)

    async def ask[T](self, dialog: Screen[T]) -> T:
        """Show a dialog and wait for its answer."""
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._unveil()
        await self.app.push_screen(dialog, answer.set_result)  # type: ignore[arg-type]
        self.dialog_opened.set()
        return await asyncio.shield(answer)

    def enter(self, shelf: Shelf, room: str) -> Feed:
        visit = self.session.enter(shelf, room)
        if self.feed is None or self.feed.visit is not visit:
            self._show_room(visit)
        assert self.feed
        return self.feed

    def toggle(self, side: Sidebar | Panel) -> None:
        self._forced[side] = not side.display
        self._fold(self.size.width)

    def back_to_composer(self) -> None:
        self.transcript.clear_selection()
        self.set_focus(self.composer)

    def keep_draft(self) -> None:
        if self.feed:
            self.session.memory.set_draft(self.feed.visit.room.uri, self.composer.text)

    def restyle(self) -> None:
        """Draw again all that shows the session's state."""
        label = self.keymap.label
        self.composer.placeholder = (
            f"Message, @agent or /command · {label('composer.newline')} for a new line"
        )
        if self.feed:
            self.transcript.me = self.feed.visit.room.me
            self.transcript.empty_text = f"Nothing here yet.\n\n{self._first_steps()}"
        else:
            self.transcript.empty_text = f"No room is open.\n\n{label('room.join')} joins or makes one."
        self.sidebar.update()
        self._refresh_status()

    def _first_steps(self) -> str:
        label, troupe = self.keymap.label, self.session.troupe
        if not troupe.agents:
            agents = f"{label('agents.edit')} adds an agent."
        elif not troupe.has_model:
            agents = f"Your agents need a model: press {label('agents.setup')}."
        else:
            name = next((agent.agent_name for agent in troupe.crew.agents), next(iter(troupe.agents)))
            agents = (
                f"Ask an agent with @{name}, or type a task and\n"
                f"press {label('run.one_to_one')} for two agents, {label('run.broadcast')} for all."
            )
        return f"Type a message and press {label('composer.post')}.\n\n{agents}"

    def on_key(self, event: events.Key) -> None:
        """Typing goes to the composer, wherever a click or a jump has left the focus."""
        if event.character and event.is_printable and event.key not in self.active_bindings:
            event.stop()
            self.back_to_composer()
            self.composer.insert(event.character)

    def on_mount(self) -> None:
        self.post_message(self.Ready())
        self.set_timer(_LAUNCH_VEIL_SECONDS, self._unveil)

    def _compositor_refresh(self) -> None:
        """Nothing is painted while a room's first page is being read, so it shows in one frame."""
        if self._veiled:
            self._dirty_widgets.clear()  # The compositor still knows their regions.
        else:
            super()._compositor_refresh()

    def _unveil(self) -> None:
        if self._veiled:
            self._veiled = False
            self.transcript.refresh()

    def on_resize(self, event: events.Resize) -> None:
        self._fold(event.size.width)

    def on_chat_screen_updated(self, event: Updated) -> None:
        match update := event.update:
            case Heard(visit, news):
                if isinstance(news, Returned):
                    self._take_back(visit, news)
                if self.feed and self.feed.visit is visit:
                    self.feed.hear(news)
                    self._refresh_status_soon()
                    if isinstance(news, Arrived):
                        self._unveil()
            case ShelfChanged() | SettingsChanged():
                if self.feed and self.session.current is None:
                    self._leave_room()
                self.restyle()
            case Notice():
                self.notice(update.text, update.level)

    def _leave_room(self) -> None:
        if self.feed:
            self.keep_draft()
            self.feed.closed = True
            self.feed = self.quoted = None
            self.composer.set_text("")
            self.transcript.clear_all()

    def _show_room(self, visit: Visit) -> None:
        if not self._veiled:
            self._veiled = True
            self.set_timer(_ROOM_VEIL_SECONDS, self._unveil)
        self._leave_room()
        memory, uri = self.session.memory, visit.room.uri
        self.feed = Feed(self.transcript, visit, memory.read_marks.get(uri))
        for notice in (*self._homeless, *self.session.take_missed(visit)):
            self.feed.notice(notice)
        self._homeless.clear()
        if draft := memory.drafts.get(uri):
            self.composer.restore(draft)
        self.composer.focus()
        self.restyle()
        self.sidebar.update(reveal=True)

    def _take_back(self, visit: Visit, returned: Returned) -> None:
        if self.feed is None or self.feed.visit is not visit:
            self.session.return_to_draft(visit.room.uri, returned)
            return
        self.composer.restore(returned.message.content)
        whose = "Your text" if returned.message.kind == "person" else f"{returned.message.agent_name}'s reply"
        self.notice(f"Not posted. {returned.reason} {whose} is in the composer.", "error")

    def _refresh_status_soon(self) -> None:
        """A stream brings news hundreds of times a second, and few of them change the status."""
        if not self._status_due:
            self._status_due = True
            self.set_timer(_STATUS_SECONDS, self._refresh_status)

    def _refresh_status(self) -> None:
        self._status_due = False
        self._bars[0].refresh()
        self._bars[1].refresh()
        self.panel.update()

    def _fold(self, width: int) -> None:
        self.sidebar.display = self._forced.get(self.sidebar, width >= _SIDEBAR_FROM)
        self.panel.display = self._forced.get(self.panel, width >= _PANEL_FROM)

    def _history(self) -> list[str]:
        return self.session.memory.inputs

    def _suggest(self, before: str) -> list[Suggestion]:
        return suggest(before, self._mentionable, self._arguments)

    def _mentionable(self) -> dict[str, str]:
        agents = {name: agent.description or "agent" for name, agent in self.session.troupe.agents.items()}
        others = self.session.speakers(self.feed.visit) if self.feed else {}
        others = {name: hint for name, hint in others.items() if name not in agents and hint != "you"}
        return {**agents, **others, "all": "every agent of yours"}

    def _arguments(self, slash: str) -> Iterable[str]:
        if slash == "run":
            return [pattern.name for pattern in all_patterns()]
        if slash == "join" and self.feed:
            return self.feed.visit.shelf.rooms
        if slash == "theme":
            return theme_names()
        return self.session.troupe.agents if slash == "inspect" else ()

    @on(Composer.Changed)
    def _on_typed(self) -> None:
        text = self.composer.text
        if text:
            self.call_after_refresh(self.session.warm_up, text)
        if self.feed and text != self.session.memory.drafts.get(self.feed.visit.room.uri, ""):
            self.keep_draft()
            if self.feed.visit.shelf.ready:
                self.feed.visit.room.show_typing(bool(text) and not text.startswith("/"))

    @on(Composer.Submitted)
    def _on_submitted(self, event: Composer.Submitted) -> None:
        text = event.text
        try:
            if command := parse_slash(text):
                self.post_message(self.Asked(command[0].id, command[1]))
            else:
                quoting = self.quoted.key if self.quoted and text.startswith(">") else None
                self.session.post(self.visit, text[text.startswith("//") :].strip("\n"), quoting)
                self.quoted = None
                self.transcript.action_bottom()
        except SwarmsRoomError as error:
            self.composer.restore(text)
            self.notice(str(error), "error")
        else:
            self.session.memory.add_input(printable(text))

    @on(KeyBar.Pressed)
    def _on_key_bar(self, event: KeyBar.Pressed) -> None:
        self.post_message(self.Asked(event.command_id))

    @on(Sidebar.Chosen)
    def _on_room_chosen(self, event: Sidebar.Chosen) -> None:
        try:
            self.enter(event.shelf, event.room)
        except SwarmsRoomError as error:
            self.notice(str(error), "error")
        self.composer.focus()

    @on(Transcript.Chosen)
    def _on_message_chosen(self) -> None:
        self.post_message(self.Asked("view.act"))

    @on(Transcript.Seen)
    def _on_seen(self, event: Transcript.Seen) -> None:
        if self.feed and event.message.cursor and event.message in self.feed.visit.recent:
            self.feed.visit.shelf.mark_read(self.feed.visit.room.name, event.message.cursor)

    @on(Transcript.NeedOlder)
    @on(Transcript.NeedNewer)
    @on(Transcript.NeedOldest)
    @on(Transcript.NeedNewest)
    def _on_paging(self, event: Event) -> None:
        match event:
            case _ if self.feed is None:
                pass
            case Transcript.NeedOlder(cursor):
                self.run_worker(self.feed.older(cursor))
            case Transcript.NeedNewer(cursor):
                self.run_worker(self.feed.newer(cursor))
            case Transcript.NeedOldest():
                self.run_worker(self.feed.oldest())
            case _:
                self.feed.visit.room.reload()
