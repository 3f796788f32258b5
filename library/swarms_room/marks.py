"""Closing marks for replies that are not a model's whole answer.

They sit in the text itself, so they survive on every medium and other programs see them too.
"""

from enum import StrEnum


class Mark(StrEnum):
    STOPPED = "stopped"
    LENGTH = "cut off: length limit"
    DROPPED = "cut off: connection lost"
    FILTERED = "cut off: content filter"
    SCRIPTED = "scripted reply"

    @property
    def suffix(self) -> str:
        return f"\n\n*[{self}]*"


def split_marks(content: str) -> tuple[str, list[Mark]]:
    """The text without its closing marks, and those marks in order."""
    marks: list[Mark] = []
    while mark := next((m for m in Mark if m not in marks and content.endswith(m.suffix)), None):
        content = content.removesuffix(mark.suffix)
        marks.insert(0, mark)
    return content, marks
