"""The parts of a message that a reader may want on their own."""

import re
from collections.abc import Iterator

from swarms_room import printable, split_marks

from .blocks import REACH, Blocks, dedent
from .inline import URL, inline_tokens, parser
from .prose import prose_rows
from .tables import table_rows

_SAFE_SCHEME = re.compile(r"https?://|mailto:", re.IGNORECASE)
_MAY_LINK = re.compile(r"://|mailto:|<\S+@", re.IGNORECASE)
_MAY_HOLD_CODE = re.compile(r"```|~~~|    |\t")


def unformatted(content: str) -> str:
    """The words of `content` as the transcript shows them, on one line."""
    pieces = []
    for block in Blocks(split_marks(content)[0]).items:
        if block.kind in ("code", "plain"):
            pieces.append(block.text)
        else:
            rows = (
                table_rows(block, REACH, "") if block.kind == "table" else prose_rows(block.text, REACH, "")
            )
            pieces += ["".join(_ungridded(*span) for span in row) for row in rows]
    return " ".join(" ".join(pieces).split())


def _ungridded(text: str, role: str) -> str:
    return text if role != "rule" else " · " * ("│" in text)


def code_blocks(content: str) -> list[str]:
    """The text of each code block in `content`, as it was written."""
    found: list[list[str]] = []
    for block in Blocks(content).items:
        text = dedent(block.text, len(block.lead))
        if block.kind == "code" and block.continued:
            found[-1].append(text)
        elif block.kind == "code":
            found.append([text])
        elif block.kind == "prose" and _MAY_HOLD_CODE.search(text):
            found += [[token.content] for token in parser().parse(text) if token.tag == "code"]
    return ["".join(pieces).removesuffix("\n") for pieces in found]


def links(content: str) -> list[str]:
    """Each distinct http, https and mailto link in `content`, with unsafe characters percent-encoded."""
    targets: list[str] = []
    for block in Blocks(content).items:
        if block.kind == "code":
            targets += URL.findall(printable(block.text))
        elif _MAY_LINK.search(block.text):
            targets += _targets(printable(block.text))
    safe = (target for target in targets if _SAFE_SCHEME.match(target))
    return list(dict.fromkeys(parser().normalizeLink(target) for target in safe))


def _targets(source: str) -> Iterator[str]:
    in_link = False
    for token in inline_tokens(source):
        if token.tag == "a":
            in_link = token.nesting > 0
        if target := token.attrs.get("href") or token.attrs.get("src"):
            yield str(target)
        elif not in_link:
            yield from URL.findall(token.content)
