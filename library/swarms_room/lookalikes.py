"""Tell when two names would be taken for one another."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

lazy from disarm import skeleton_key

from .errors import InputError

PEOPLE_LOOKBACK = 200
"""Whoever wrote one of a room's newest so many messages counts as a person in it."""

# Latin, Greek and Cyrillic accents only: in other scripts a mark can be what makes the word.
# U+17B4 and U+17B5 are marks that draw nothing.
_ACCENTS_AND_GAPS = re.compile(r"[\u0300-\u036f\u17b4\u17b5\s]")


@lru_cache(maxsize=4096)
def skeleton(name: str) -> str:
    """A key, not for display, that is equal for names that a reader could confuse.

    It ignores case, width, accents, spaces and invisible characters, and folds the look-alikes of
    Unicode's confusables data (UTS #39), such as Cyrillic for Latin letters, or "1" for "l".
    """
    bare = _without_accents(name)
    key = _without_accents(skeleton_key(bare, digit_policy="tr39"))
    # "I" looks like "l", and case does not count, so "i" has to join them.
    return key.replace("i", "l").replace("m", "rn")


def check_not_people(agent_names: Iterable[str], people: Iterable[str]) -> None:
    """Refuse an agent that could be taken for a person."""
    by_look = {skeleton(name): name for name in people}
    for name in agent_names:
        if person := by_look.get(skeleton(name)):
            raise InputError(f"The agent {name!r} has the name of {person!r}, a person here.")


def _without_accents(text: str) -> str:
    return _ACCENTS_AND_GAPS.sub("", unicodedata.normalize("NFD", text))
