"""Listing past runs, and running one again."""

from rich.text import Text

from swarms_room import get_pattern

from ..screens.chat import ChatScreen
from ..screens.parts import Item, Menu, gist
from ..session.launch import Launch
from ..session.session import Session
from ..state import PastRun
from ..times import ago
from ..widgets.ink import Ink
from .running import confirm_and_start

_OUTCOME_COLORS = {"done": "success", "failed": "error"}


async def past_runs(chat: ChatScreen, _: str) -> None:
    session, ink = chat.session, Ink(chat.app.current_theme)
    await session.memory.flush()
    if not (runs := await session.memory.state.runs.all()):
        chat.notice(f"No runs yet. {chat.keymap.label('run.any')} starts one.")
        return
    rooms = _room_titles(session)
    items = [_item(ink, run, rooms.get(run.room_uri, run.room_uri)) for run in runs]
    keys = "↑↓ move · Enter sets it up again in this room · Esc closes"
    if run := await chat.ask(Menu("Past runs", items, keys=keys, wide=True)):
        launch = Launch(session, get_pattern(run.pattern), run.task, None)
        launch.cast = ", ".join(run.cast)
        launch.options = {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in run.options.items()
        }
        await confirm_and_start(chat, launch, [])


def _room_titles(session: Session) -> dict[str, str]:
    shelves = session.shelves.values()
    return {s.store.room_uri(room): f"# {s.title(room)}" for s in shelves for room in s.names}


def _item(ink: Ink, run: PastRun, room: str) -> Item[PastRun]:
    left = Text.assemble(ink(run.pattern, "secondary", bold=True), "  ", ink(gist(run.task)))
    right = Text.assemble(
        ink(run.outcome, _OUTCOME_COLORS.get(run.outcome, "warning")), ink(f" · {ago(run.time)}", "muted")
    )
    return Item(run, left, right, ink(f"  {room} · {run.spend} · {', '.join(run.cast)}", "muted"))
