"""Finding `@Name` in a message, and passing over text that only looks like it."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .messages import Message

EVERYONE = "all"

# Scripts written without spaces, in which a mention may touch the words around it.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"
_AT = re.compile(rf"(?<!{_LETTER})(?<![@/\\.=+-])@(?=\S)")
_GOES_ON = re.compile(rf"[-./@]?{_LETTER}")
_WORD = re.compile(r"\w+(?:[-./@]\w+)*")
_FENCE = re.compile(r"\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,})")
_CODE_OR_LINK = re.compile(r"(?<!`)(`{1,3})(?!`).{1,2000}?(?<!`)\1(?!`)|://\S*")


def mentions(text: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that `text` addresses, in the order of their first mention. `@all` is all of them."""
    names = list(names)
    found: dict[str, None] = {}
    for name, known in _addressed(text, names):
        if known:
            found.update(dict.fromkeys(names if name == EVERYONE and name not in names else [name]))
    return list(found)


def is_addressed(name: str, message: Message) -> bool:
    """Whether someone else's message asks `name` for an answer."""
    own = message.agent_name.casefold() == name.casefold()
    return not (own or message.quiet) and bool(mentions(message.content, [name]))


def unknown_mentions(text: str, names: Iterable[str]) -> list[str]:
    """What `text` addresses that is none of `names`."""
    return list(dict.fromkeys(name for name, known in _addressed(text, list(names)) if not known))


def _addressed(text: str, names: list[str]) -> Iterator[tuple[str, bool]]:
    if "@" not in text:
        return
    longest_first = sorted([*names, EVERYONE], key=len, reverse=True)
    for line in _spoken_lines(text):
        for at in _AT.finditer(line):
            start = at.end()
            for name in longest_first:
                end = start + len(name)
                if line[start:end].casefold() == name.casefold() and not _GOES_ON.match(line, end):
                    yield name, True
                    break
            else:
                if word := _WORD.match(line, start):
                    yield word[0], False


def _spoken_lines(text: str) -> Iterator[str]:
    """The lines that hold an `@`, without code, quotations and links."""
    opening = ""
    for line in text.splitlines():
        fence = _FENCE.match(line)
        if opening:
            if fence and fence[1].startswith(opening) and not line[fence.end() :].strip():
                opening = ""
        elif fence:
            opening = fence[1]
        elif "@" in line and not line.lstrip().startswith(">"):
            yield _CODE_OR_LINK.sub(" ", line)
