"""Make other people's text safe to write to a terminal."""

import re

# Controls but tab and newline, direction embeddings, overrides and isolates, line separators, surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400


def printable(text: str) -> str:
    """`text` with each character that could steer a terminal replaced by a visible stand-in."""
    return _UNPRINTABLE.sub(_stand_in, text.replace("\r\n", "\n"))


def printable_line(text: str) -> str:
    """`printable`, on one line: for names, titles and errors."""
    return printable(text).replace("\n", "␊").replace("\t", " ")


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"‹U+{code:04X}›"
