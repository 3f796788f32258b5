"""What must hold at the end. Each check gives its figures, and what it found wrong."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

from swarms_room import Message

# From the second quarter of the run, when caches have filled, to the last.
_MOST_GROWTH = {"megabytes": 10, "files": 6, "threads": 6}


class Sample(NamedTuple):
    megabytes: float
    files: int
    threads: int


@dataclass(frozen=True)
class Finding:
    check: str
    figures: str
    faults: list[str] = field(default_factory=list)


def lost(room: str, acknowledged: Collection[str], messages: Sequence[Message]) -> Finding:
    missing = sorted(set(acknowledged) - {message.content for message in messages})
    return Finding(f"{room}: no post is lost", f"{len(acknowledged):,} acknowledged", missing)


def doubled(room: str, messages: Sequence[Message]) -> Finding:
    """Each post has a text of its own, but for a host's notices, which differ by what they answer."""
    faults = _repeated(
        f"{m.content} ({m.reply_to})" if m.agent_name == "swarms-tui" else m.content.partition(" with")[0]
        for m in messages
    )
    return Finding(f"{room}: no post is doubled", f"{len(messages):,} stored", faults)


def answered_once(room: str, messages: Sequence[Message], agents: Collection[str]) -> Finding:
    mentions = {m.key for m in messages if m.content.partition(" ")[0].removeprefix("@") in agents}
    answers = [f"{m.agent_name} to {m.reply_to}" for m in messages if m.reply_to in mentions]
    faults = _repeated(answers) + ([] if answers else ["none was answered"])
    figures = f"{len(mentions):,} mentions, {len(answers):,} answers"
    return Finding(f"{room}: no mention is answered twice", figures, faults)


def followed(check: str, heard: Sequence[str], expected: Sequence[str]) -> Finding:
    faults = [f"missed {text!r}" for text in Counter(expected) - Counter(heard)]
    faults += [f"extra {text!r}" for text in Counter(heard) - Counter(expected)]
    if not faults and list(heard) != list(expected):
        faults = ["out of order"]
    return Finding(check, f"{len(heard):,} messages", faults)


def flat(name: str, samples: Sequence[Sample]) -> Finding:
    quarter = max(1, len(samples) // 4)
    figures, faults = [], []
    for unit, most in _MOST_GROWTH.items():
        values = [getattr(sample, unit) for sample in samples]
        early, late = statistics.median(values[quarter : 2 * quarter]), statistics.median(values[-quarter:])
        figures.append(f"{early:.0f} to {late:.0f} {unit}")
        if late - early > most:
            faults.append(f"grew by {late - early:.0f} {unit}")
    return Finding(f"{name} stays flat", ", ".join(figures), faults)


def left_behind(started: Collection[psutil.Process]) -> Finding:
    psutil.wait_procs([process for process in started if is_alive(process)], timeout=15)
    faults = [" ".join(process.cmdline()) for process in started if is_alive(process)]
    return Finding("No process is left behind", f"{len(started):,} seen", faults)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _repeated(items: Iterable[str]) -> list[str]:
    return [f"{item!r} {count} times" for item, count in Counter(items).items() if count > 1]
