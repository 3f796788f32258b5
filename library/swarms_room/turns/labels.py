"""Speaker labels: written before each post in a request, and taken off the front of a reply."""

import json
import re
from collections.abc import Iterable

_PLAIN_NAME = r'[^\W\d_][^\s:"]*(?: [^\s:"]+){0,3}'
_IS_PLAIN = re.compile(_PLAIN_NAME)
_LABEL = re.compile(rf'[\s\u200b-\u200f\u2060\ufeff]{{0,3}}(?:{_PLAIN_NAME}|".{{1,400}}")(?::[ \t]|：)')
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_DECORATIONS = ("{}:", "{}：", "**{}:**", "**{}**:", "[{}]:", '"{}":', "@{}:")


def labelled(name: str, body: str) -> str:
    """`name: body`, in which no later line can be read as the start of another speaker's post.

    Such a line is quoted. A code block that holds one is indented whole, which keeps its meaning.
    """
    label = name if _IS_PLAIN.fullmatch(name) else json.dumps(name, ensure_ascii=False)
    if ":" not in body and "：" not in body:
        return f"{label}: {body}"
    lines = body.splitlines(keepends=True)
    suspects = {
        n for n, line in enumerate(lines) if n and (":" in line or "：" in line) and _LABEL.match(line)
    }
    if suspects:
        for block in _code_blocks(lines):
            if not suspects.isdisjoint(block):
                suspects.difference_update(block)
                lines[block.start : block.stop] = ("    " + lines[n] for n in block)
        for n in suspects:
            lines[n] = "> " + lines[n]
    return f"{label}: {''.join(lines)}"


def holds_label(body: str) -> bool:
    """Whether a line of `body` could be read as the start of somebody's post."""
    return any(map(_LABEL.match, body.splitlines()))


def _code_blocks(lines: list[str]) -> list[range]:
    """The line numbers of each fenced block that is closed."""
    blocks = []
    opening, start = "", 0
    for n, line in enumerate(lines):
        if fence := _FENCE.match(line):
            if not opening:
                opening, start = fence[1], n
            elif fence[1].startswith(opening) and not line[fence.end() :].strip():
                blocks.append(range(start, n + 1))
                opening = ""
    return blocks


class LabelStripper:
    """Models copy the labels that they read. This drops a speaker's label from the front of a reply."""

    def __init__(self, own_name: str, others: Iterable[str]) -> None:
        self._own = self._labels([own_name])
        self._others = self._labels(others)
        self._held: str | None = ""

    def feed(self, chunk: str) -> str:
        """What can be shown of a stream so far. Text that may still turn into a label is held back."""
        if self._held is None:
            return chunk
        self._held += chunk
        text = _without(self._held, self._own + self._others)
        if any(label.startswith(text.lower()) for label in self._own + self._others):
            return ""
        self._held = None
        return text

    def rest(self) -> str:
        """What is still held back when the stream ends."""
        return _without(self._held or "", self._own + self._others)

    def strip(self, reply: str) -> str:
        """The whole reply, cleaned. A list that addresses several speakers keeps its first label."""
        text = _without(reply, self._own)
        addresses_several = any(line.lower().startswith(self._others) for line in text.splitlines()[1:])
        return (text if addresses_several else _without(text, self._own + self._others)).rstrip()

    @staticmethod
    def _labels(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(shape.format(name.lower()) for name in names for shape in _DECORATIONS)


def _without(text: str, labels: tuple[str, ...]) -> str:
    text = text.lstrip()
    while label := next((label for label in labels if text[: len(label)].lower() == label), None):
        text = text[len(label) :].lstrip()
    return text
