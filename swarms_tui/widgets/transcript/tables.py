"""Pipe tables as rows. Cells wrap, and a table with too many columns becomes a list of records."""

import re
from functools import lru_cache
from itertools import zip_longest

from .blocks import Block
from .inline import inline_spans
from .spans import Row, cells, wrap

_PIPE = re.compile(r"(?<!\\)\|")
_DIVIDER = (" │ ", "rule")
_NARROWEST_COLUMN = 6

Record = tuple[Row, ...]


def table_rows(block: Block, width: int, me: str) -> list[Row]:
    titles, ruler, *first_lines = (block.head or block.text).rstrip("\n").split("\n")
    header = _record(titles, me, "bold")
    first_records = [_record(line, me) for line in first_lines]
    own_lines = block.text.rstrip("\n").split("\n")
    records = [_record(line, me) for line in own_lines] if block.continued else first_records

    widths = _column_widths([header, *first_records, *records], width)
    if widths is None:
        return _as_list(header, records, width)
    alignments = _fields(ruler)
    rows: list[Row] = []
    if not block.continued:
        rows += _record_rows(header, widths, alignments)
        rows.append((("─┼─".join("─" * size for size in widths), "rule"),))
    for record in records:
        rows += _record_rows(record, widths, alignments)
    return rows


def _fields(line: str) -> tuple[str, ...]:
    fields = _PIPE.split(line.strip().removeprefix("|"))
    if len(fields) > 1 and not fields[-1]:
        fields.pop()
    return tuple(field.strip().replace("\\|", "|") for field in fields)


@lru_cache(512)
def _record(line: str, me: str, role: str = "") -> Record:
    return tuple(inline_spans(field, me, role) for field in _fields(line))


def _column_widths(records: list[Record], width: int) -> tuple[int, ...] | None:
    """Narrow columns get all that they need, and the wide ones share the rest."""
    room = width - len(_DIVIDER[0]) * (max(map(len, records)) - 1)
    if room <= 0:
        return None
    wanted = [max(2, *map(cells, column)) for column in zip_longest(*records, fillvalue=())]
    if sum(min(size, _NARROWEST_COLUMN) for size in wanted) > room:
        return None
    widths = wanted.copy()
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return tuple(widths)


@lru_cache(256)
def _record_rows(record: Record, widths: tuple[int, ...], alignments: tuple[str, ...]) -> tuple[Row, ...]:
    columns = [wrap(cell, size) for cell, size in zip(record, widths, strict=False)]
    rows = []
    for pieces in zip_longest(*columns, fillvalue=()):
        row: Row = ()
        for column, size in enumerate(widths):
            piece = pieces[column] if column < len(pieces) else ()
            alignment = alignments[column] if column < len(alignments) else ""
            row += (_DIVIDER, *_align(piece, size, alignment))
        rows.append(row[1:])
    return tuple(rows)


def _align(piece: Row, size: int, alignment: str) -> Row:
    spare = size - cells(piece)
    left = 0
    if alignment.endswith(":"):
        left = spare // 2 if alignment.startswith(":") else spare
    return ((" " * left, ""), *piece, (" " * (spare - left), ""))


def _as_list(header: Record, records: list[Record], width: int) -> list[Row]:
    rows: list[Row] = []
    for number, record in enumerate(records or [()]):
        # Only the first record lists the titles that it has no cell for.
        for title, cell in zip_longest(header[: len(record)] if number else header, record, fillvalue=()):
            rows += wrap((*title, (": ", "muted"), *cell), width)
        rows.append((("─" * min(width, 12), "rule"),))
    return rows
