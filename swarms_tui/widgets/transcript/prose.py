"""Paragraphs, headings, lists and quotes as rows. Blank lines and list numbers stay as they were typed."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .code import code_rows
from .inline import MAX_NESTING, inline_spans, parser
from .spans import Row, Span, cells, clean, wrap

if TYPE_CHECKING:
    from markdown_it.token import Token

_STRUCTURE = re.compile(r"^(?:[ \t>#+=*_-]|\d+[.)])|\n\n\n", re.MULTILINE)
_NARROWEST = 8
_BULLETS = "•◦"
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_QUOTE_BAR: Span = ("▎ ", "muted")


@dataclass
class _Margin:
    """What a quote or list item puts before its next row, and before those after it."""

    next: Span
    rest: Span


def plain_rows(text: str, width: int) -> list[Row]:
    return wrap([(clean(text), "")], width)


def prose_rows(source: str, width: int, me: str) -> list[Row]:
    source = source.rstrip()
    if not _STRUCTURE.search(source):
        paragraphs = [wrap(inline_spans(text, me), width) for text in source.split("\n\n")]
        return [row for rows in paragraphs for row in ((), *rows)][1:]
    tokens = parser().parse(source)
    # The parser drops what is nested deeper than its limit, and nothing may go unseen.
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        return plain_rows(source, width)
    return _Writer(source, width, me).write(tokens) or plain_rows(source, width)


class _Writer:
    def __init__(self, source: str, width: int, me: str) -> None:
        self._lines = source.split("\n")
        self._width = width
        self._me = me
        self._rows: list[Row] = []
        self._margins: list[_Margin] = []
        self._line = 0

    def write(self, tokens: list[Token]) -> list[Row]:
        """The rows, or none if the nesting leaves no room for text."""
        for previous, token in zip([None, *tokens], tokens, strict=False):
            self._keep_blank_line(token)
            room = self._width - cells(margin.rest for margin in self._margins)
            if self._margins and room < _NARROWEST:
                return []
            match token.type:
                case "blockquote_open":
                    self._margins.append(_Margin(_QUOTE_BAR, _QUOTE_BAR))
                case "list_item_open":
                    self._open_item(token)
                case "blockquote_close" | "list_item_close":
                    if previous and previous.nesting > 0:
                        self._add([()])
                    self._margins.pop()
                case "inline" if previous:
                    self._add(wrap(self._spans(token.content, previous), room))
                case "fence" | "code_block":
                    self._add(code_rows(token.content, token.info.strip(), room, labelled=bool(token.info)))
                case "hr":
                    self._add([(("╌" * min(room, 24), "muted"),)])
        return self._rows

    def _open_item(self, token: Token) -> None:
        marker = token.info + token.markup if token.info else _BULLETS[len(self._margins) % len(_BULLETS)]
        self._margins.append(_Margin((f"{marker} ", "marker"), (" " * (len(marker) + 1), "")))

    def _spans(self, source: str, opening: Token) -> Row:
        if opening.type == "heading_open":
            role = "bold underline" if opening.tag in ("h1", "h2") else "bold"
            return inline_spans(source or opening.markup, self._me, role)
        if self._margins and source[:4] in _TASKS:
            source = _TASKS[source[:4]] + source[4:]
        quoted = any(margin.rest == _QUOTE_BAR for margin in self._margins)
        return inline_spans(source, self._me, "italic" if quoted else "")

    def _keep_blank_line(self, token: Token) -> None:
        if token.map and token.map[0] > self._line:
            self._line = token.map[0]
            if self._rows and not self._lines[self._line - 1].strip("> \t"):
                self._rows.append(tuple(margin.rest for margin in self._margins))

    def _add(self, rows: list[Row]) -> None:
        for row in rows:
            self._rows.append((*(margin.next for margin in self._margins), *row))
            for margin in self._margins:
                margin.next = margin.rest
