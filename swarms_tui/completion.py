"""What the composer offers for the text before its cursor."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from .keys import SLASH_COMMANDS

_MENTION = re.compile(r"(?:^|[\s(])(@[^@\n]{0,40})$")
_MOST = 50


@dataclass(frozen=True, slots=True)
class Suggestion:
    typed: str
    """The end of the text, which `value` replaces."""
    value: str
    hint: str = ""


def suggest(
    before: str, names: Callable[[], Mapping[str, str]], arguments: Callable[[str], Iterable[str]]
) -> list[Suggestion]:
    """`names` gives those who can be mentioned, with a hint; `arguments`, a slash command's values."""
    if before.startswith("/") and "\n" not in before:
        word, space, typed = before.partition(" ")
        if space:
            return _matching(typed, dict.fromkeys(arguments(word[1:].lower()), ""))
        commands = {f"/{s}": f"{c.argument}  {c.title}".strip() for s, c in SLASH_COMMANDS.items()}
        return _matching(word, commands)
    if mention := _MENTION.search(before[-50:]):
        return _matching(mention[1], {f"@{name}": hint for name, hint in names().items()})
    return []


def _matching(typed: str, options: Mapping[str, str]) -> list[Suggestion]:
    start = typed.casefold()
    found = [
        Suggestion(typed, value, hint)
        for value, hint in options.items()
        if value.casefold().startswith(start)
    ]
    return found[:_MOST]
