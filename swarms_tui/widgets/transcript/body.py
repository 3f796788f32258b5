"""The rows of one block, whatever its kind."""

from functools import lru_cache

from swarms_room import printable

from .blocks import Block, dedent
from .code import code_rows
from .prose import plain_rows, prose_rows
from .spans import Row, hang
from .tables import table_rows


@lru_cache(256)
def block_rows(block: Block, width: int, me: str) -> tuple[Row, ...]:
    lead = block.lead[max(len(block.lead) - width // 2, 0) :]
    text = dedent(block.text, len(block.lead))
    room = width - len(lead)
    match block.kind:
        case "prose":
            rows = prose_rows(printable(text), room, me)
        case "code":
            rows = code_rows(text, block.info, room, labelled=not block.continued)
        case "table":
            rows = table_rows(block, room, me)
        case "plain":
            rows = plain_rows(text.removesuffix("\n"), room)
    if lead:
        rows = hang(rows, ((lead, "marker"),), ((" " * len(lead), ""),))
    return ((), *rows) if block.gap else tuple(rows)
