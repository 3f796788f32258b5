"""Which rows of a window are in sight.

The place is a row of a part of an entry, not a distance from the top. So nothing out of sight is ever
laid out, and entries can come and go on both sides without moving the text.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from typing import NamedTuple

from .entries import Entry, Layout, Post
from .spans import Row
from .window import Window

DIVIDERS = -1
"""The part before an entry's own: a blank row, a new day, the unread line."""


class Place(NamedTuple):
    entry: Entry
    part: int = DIVIDERS
    row: int = 0


class Line(NamedTuple):
    place: Place
    spans: Row


class Viewport:
    def __init__(self, window: Window) -> None:
        self._window = window
        self.layout = Layout(0, "")
        self.height = 0
        self.top: Place | None = None
        """None while following the end."""
        self._in_sight: list[Entry] = []

    def resize(self, layout: Layout, height: int) -> None:
        top = self._held_top()
        if top and layout != self.layout and 0 <= top.part < top.entry.part_count(self.layout):
            before = len(top.entry.rows(top.part, self.layout))
            part = min(top.part, top.entry.part_count(layout) - 1)
            self.top = Place(top.entry, part, top.row * len(top.entry.rows(part, layout)) // max(before, 1))
        self.layout, self.height = layout, height

    def lines(self) -> list[Line]:
        """The rows in sight. Once the last row of the room is among them, the viewport follows it."""
        top = self._held_top()
        lines = list(islice(self._downward(top), self.height + 1)) if top else []
        if len(lines) > self.height:
            lines.pop()
            self.top = lines[0].place if lines else top
        else:
            lines = list(islice(self._upward(None), self.height))[::-1]
            self.top = lines[0].place if lines and self._window.has_newer else None
        self._in_sight = [line.place.entry for line in lines]
        return lines

    def scroll(self, rows: int) -> None:
        if lines := self.lines():
            top = lines[0].place
            passed = islice(self._downward(top), rows + 1) if rows > 0 else islice(self._upward(top), -rows)
            self.top = [top, *(line.place for line in passed)][-1]

    def put(self, entry: Entry, rows_above: int = 0) -> None:
        self.top = Place(entry)
        for line in islice(self._upward(self.top), rows_above):
            self.top = line.place

    def reveal(self, entry: Entry) -> None:
        """Scroll as little as shows all of `entry`, or its start if it is too tall."""
        lines = self.lines()
        from_start = islice(self._downward(Place(entry)), self.height)
        own = [line for line in from_start if line.place.entry is entry]
        if not own or not lines or (own[0] in lines and own[-1] in lines):
            return
        entries = self._window.entries
        below = entries.index(entry) > entries.index(lines[0].place.entry)
        self.put(entry, self.height - len(own) if below else 0)

    def fraction(self, place: Place) -> float:
        """Roughly how far down the window `place` is, from 0 to 1."""
        entries = self._window.entries
        within = 0.0
        if place.part >= 0:
            rows = len(place.entry.rows(place.part, self.layout))
            within = (place.part + place.row / rows) / place.entry.part_count(self.layout)
        above = _weight(entries[: entries.index(place.entry)])
        return (above + within * place.entry.weight) / _weight(entries)

    def jump(self, fraction: float) -> None:
        distance = fraction * _weight(self._window.entries)
        for entry in self._window.entries:
            if distance < entry.weight:
                self.top = Place(entry, int(distance / entry.weight * entry.part_count(self.layout)))
                return
            distance -= entry.weight
        self.top = None

    def _held_top(self) -> Place | None:
        """The top, moved on to the next entry that was in sight if its own is gone."""
        entries = self._window.entries
        if self.top and self.top.entry not in entries:
            self.top = next((Place(entry) for entry in self._in_sight if entry in entries), None)
        return self.top

    def _downward(self, start: Place) -> Iterator[Line]:
        """The row at `start` and those after it."""
        entries = self._window.entries
        for index in range(entries.index(start.entry), len(entries)):
            entry = entries[index]
            count = entry.part_count(self.layout)
            first_part = min(start.part, count - 1) if entry is start.entry else DIVIDERS
            for part in range(first_part, count):
                rows = self._rows(index, part)
                first_row = start.row if (entry, part) == start[:2] else 0
                for row in range(first_row, len(rows)):
                    yield Line(Place(entry, part, row), rows[row])

    def _upward(self, start: Place | None) -> Iterator[Line]:
        """The rows before `start`, or before the end, nearest first."""
        entries = self._window.entries
        for index in range(entries.index(start.entry) if start else len(entries) - 1, -1, -1):
            entry = entries[index]
            last_part = start.part if start and entry is start.entry else entry.part_count(self.layout) - 1
            for part in range(last_part, DIVIDERS - 1, -1):
                rows = self._rows(index, part)
                end = start.row if start and (entry, part) == start[:2] else len(rows)
                for row in reversed(range(end)):
                    yield Line(Place(entry, part, row), rows[row])

    def _rows(self, index: int, part: int) -> Sequence[Row]:
        entries = self._window.entries
        entry = entries[index]
        if part != DIVIDERS:
            return entry.rows(part, self.layout)
        rows: list[Row] = []
        if day := self._new_day(index):
            rows.append(self._rule(f"{day:%A} {day.day} {day:%B %Y}", "rule", "muted"))
        if entry is self._window.first_unread:
            rows.append(self._rule("new since you left", "accent", "accent"))
        if index and (
            rows or not (entry.is_compact(self.layout) and entries[index - 1].is_compact(self.layout))
        ):
            rows.insert(0, ())
        return rows

    def _new_day(self, index: int) -> date | None:
        entries = self._window.entries
        entry = entries[index]
        if not isinstance(entry, Post) or not (time := entry.time):
            return None
        for earlier in map(entries.__getitem__, reversed(range(index))):
            if isinstance(earlier, Post) and (earlier_time := earlier.time):
                return None if earlier_time.date() == time.date() else time.date()
        return None if self._window.has_older else time.date()

    def _rule(self, label: str, line_role: str, label_role: str) -> Row:
        label = f" {label} "[: self.layout.width]
        spare = self.layout.width - len(label)
        return ("─" * (spare // 2), line_role), (label, label_role), ("─" * (spare - spare // 2), line_role)


def _weight(entries: list[Entry]) -> int:
    return sum(entry.weight for entry in entries)
