"""Count ballots in code, where their answers can be compared."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from ...events import VotesCounted

LONGEST_VOTE = 80

_VOTE_LINE = re.compile(r"[\s#>*_-]{0,8}(?:my |final )?(?:vote|answer)[*_ ]{0,3}[:：](.*)", re.IGNORECASE)
_WRAPPING = " \t*_`\"'“”‘’"
_ABSTENTIONS = ("abstain", "i abstain")


def vote_in(ballot: str) -> str | None:
    """What a ballot votes for: its last `Vote:` line, or all of it if it is one short line."""
    lines = [line for line in ballot.splitlines() if line.strip()]
    stated = [match[1] for line in lines if (match := _VOTE_LINE.match(line))]
    if not stated and len(lines) != 1:
        return None
    # Signs and inner stops stay, so that -1 is not 1, nor C# C.
    vote = (stated or lines)[-1].lstrip(_WRAPPING).rstrip(_WRAPPING + ".!。")
    return vote if 0 < len(vote) <= LONGEST_VOTE else None


def tally(ballots: Mapping[str, str | None]) -> VotesCounted:
    """`ballots` has each voter's text, or `None` for one that gave none."""
    shown: dict[str, str | None] = {}
    camps: defaultdict[str, list[str]] = defaultdict(list)
    uncounted = []
    for voter, ballot in ballots.items():
        vote = vote_in(ballot) if ballot else None
        if not ballot or (vote and _folded(vote) in _ABSTENTIONS):
            shown[voter] = None
        elif vote is None:
            shown[voter] = ballot
            uncounted.append(voter)
        else:
            shown[voter] = vote
            camps[_folded(vote)].append(voter)
    ranked = sorted(camps.values(), key=len, reverse=True)
    counts = {str(shown[voters[0]]): len(voters) for voters in ranked}
    winners = _winners(counts, len(uncounted))
    parts = [_result(winners, counts)]
    if counts:
        parts.append("Votes: " + "; ".join(f"“{vote}” {count}" for vote, count in counts.items()) + ".")
    if uncounted:
        parts.append(f"Not comparable: {', '.join(uncounted)}.")
    if abstained := [voter for voter, vote in shown.items() if vote is None]:
        parts.append(f"Abstained: {', '.join(abstained)}.")
    return VotesCounted(shown, winners, " ".join(parts))


def _winners(counts: dict[str, int], uncounted: int) -> tuple[str, ...]:
    first, second, *_ = *counts.values(), 0, 0
    if uncounted and first - second <= uncounted:  # Those ballots could change the result.
        return ()
    return tuple(vote for vote, count in counts.items() if count == first)


def _result(winners: tuple[str, ...], counts: dict[str, int]) -> str:
    if len(winners) > 1:
        return "A tie between " + " and ".join(f"“{vote}”" for vote in winners) + "."
    if winners:
        return f"“{winners[0]}” has the most votes."
    return "The count settles nothing." if counts else "There are no votes to count."


def _folded(vote: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", vote).casefold().split())
