"""Searching as one types, in this room or in all."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import partial

from rich.text import Text
from textual import on
from textual.binding import Binding
from textual.containers import Horizontal
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Button, Input, OptionList

from swarms_room import describe, printable_line

from ..session.finding import MOST_HITS, Hit, Place, Query, parse_query
from ..times import ago
from ..widgets.transcript import unformatted
from .dialogs import Dialog, Picker, button, line_input
from .parts import Feedback, Item, Rows

_TYPING_PAUSE = 0.04
_HOW_TO = 'Finds messages with every word. from:Name or from:"Two Words" picks a speaker.'


class _SpeakerName(Suggester):
    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(case_sensitive=True)
        self._terms = [printable_line(f'from:"{name}"' if " " in name else f"from:{name}") for name in names]

    async def get_suggestion(self, value: str) -> str | None:
        if "from:" not in value:
            return None
        typed = value[value.rindex("from:") :].casefold()
        return next((value + t[len(typed) :] for t in self._terms if t.casefold().startswith(typed)), None)


class Search(Dialog[Hit]):
    DEFAULT_CSS = """
    Search #box { width: 104; height: 90%; padding: 1 1 0 1; }
    Search .row { margin: 0 1; }
    Search .row Button { margin-left: 1; min-width: 13; }
    Search Feedback { margin: 1 1; max-height: 3; }
    Search Rows { height: 1fr; }
    """
    BINDINGS = [*Picker.BINDINGS, Binding("tab,shift+tab,ctrl+f", "toggle_scope", priority=True)]
    AUTO_FOCUS = "Input"

    def __init__(
        self, typed: str, room: Place | None, stores: Sequence[Place], speakers: Iterable[str]
    ) -> None:
        super().__init__("Search", "↑↓ move · Enter jumps · Tab this room or all · Esc closes")
        self._room, self._stores = room, stores
        self._everywhere = room is None
        self._query = Query()
        self._hits: list[Item[Hit]] = []
        self._waiting: list[Place] = []
        self._troubles: list[str] = []
        self._capped = self._jump_when_found = False
        self._input = line_input(typed, "Words, and from:Name")
        self._input.suggester = _SpeakerName(speakers)
        self._scopes = button("This room", "room"), button("All rooms", "all")
        self._feedback = Feedback()
        self._rows: Rows[Hit] = Rows()
        for widget in (self._rows, *self._scopes):
            widget.can_focus = False

    def body(self) -> Iterable[Widget]:
        yield Horizontal(self._input, *self._scopes, classes="row")
        yield self._feedback
        yield self._rows

    def on_mount(self) -> None:
        self._search()

    def action_move(self, action: str) -> None:
        getattr(self._rows, f"action_{action}")()

    def action_toggle_scope(self) -> None:
        if self._room:
            self._everywhere = not self._everywhere
            self._search()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if (event.button.id == "all") != self._everywhere:
            self.action_toggle_scope()

    @on(Input.Changed)
    def _on_typed(self) -> None:
        if parse_query(self._input.value) != self._query:
            self._search()

    @on(Input.Submitted)
    def _jump_or_wait(self) -> None:
        """The rows may still be those of an earlier query."""
        self._on_typed()
        self._jump_when_found = not self._hits
        if self._hits:
            self._jump()

    @on(OptionList.OptionSelected)
    def _jump(self) -> None:
        self.answer(self._rows.chosen)

    def _search(self) -> None:
        self.workers.cancel_group(self, "search")
        for scope, is_chosen in zip(self._scopes, (not self._everywhere, self._everywhere), strict=True):
            scope.variant = "primary" if is_chosen else "default"
        self.query_one("#box").border_title = f"Search {'all rooms' if self._everywhere else 'this room'}"
        self._query = parse_query(self._input.value)
        self._hits, self._troubles = [], []
        self._capped = self._jump_when_found = False
        places = [self._room] if self._room and not self._everywhere else list(self._stores)
        self._waiting = places if self._query else []
        for place in self._waiting:
            self.run_worker(partial(self._look_in, place), group="search")  # type: ignore[arg-type]
        if not self._waiting:
            self._rows.show([])
        self._report()

    async def _look_in(self, place: Place) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        try:
            found = await place.find(self._query)
        except Exception as error:  # A store may be a plug-in's, with errors of its own.
            found = []
            self._troubles.append(f"{place.label}: {describe(error)}")
        self._waiting.remove(place)
        self._capped |= len(found) >= MOST_HITS
        # The highlight stays where the person put it when a slower store's hits come in.
        chosen = self._rows.chosen if self._hits and self._rows.highlighted else None
        self._hits += map(self._item, found)
        if self._everywhere:
            self._hits.sort(key=lambda hit: -(hit.value.time or 0))
        self._rows.show([*self._hits], chosen)
        self._report()
        if self._jump_when_found and self._hits:
            self._jump()

    def _report(self) -> None:
        count = len(self._hits)
        if not self._query:
            parts = [_HOW_TO]
        elif count:
            parts = [f"The newest {count} hits" if self._capped else f"{count} hit{'s' * (count != 1)}"]
        elif self._waiting:
            parts = []
        else:
            parts = ["Nothing found." if self._everywhere else "Nothing in this room. Tab searches them all."]
        if self._waiting:
            parts.append(f"Searching {', '.join(place.label for place in self._waiting)}…")
        self._feedback.say(" · ".join([*parts, *self._troubles]), "warning" if self._troubles else "muted")

    def _item(self, hit: Hit) -> Item[Hit]:
        ink = self.ink
        store = hit.shelf.store.label if self._everywhere and len(self._stores) > 1 else ""
        where = " · ".join(filter(None, (f"# {hit.shelf.title(hit.room)}", store, ago(hit.time))))
        query, shown = self._query, unformatted(hit.excerpt)
        # What was looked for may be the Markdown itself.
        shown = shown if query.pattern.search(shown) else hit.excerpt
        snippet = Text(f"  {printable_line(query.snippet(shown))}")
        snippet.highlight_regex(query.pattern, f"bold underline {ink.color('accent')}")
        return Item(hit, ink.speaker(hit.speaker, bold=True), ink(where, "muted"), snippet)
