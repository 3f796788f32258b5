"""A transcript's text: each message is a `## @name` line and the body below it.

Two things in a body are escaped. A line that would pass for a header gains a backslash. A carriage
return, which would be read as a line ending, becomes `&#13;`, and a literal `&#13;` gains a zero.
"""

import re

from ...messages import Row

HEADER = re.compile(r"^## @(.+?)[ \t]*$", re.MULTILINE)

# Splits where `HEADER` does, but starts with a literal and never backtracks, so it is far quicker.
_SECTION = re.compile(r"\n## @(.+)")
_LIKE_A_HEADER = re.compile(r"^(?=\\*## @)", re.MULTILINE)
_ESCAPED_HEADER = re.compile(r"^\\(?=\\*## @)", re.MULTILINE)
_LIKE_A_RETURN = re.compile(r"&#(?=0*13;)")
_ESCAPED_RETURN = re.compile(r"&#0(?=0*13;)")


def format_message(agent_name: str, content: str) -> str:
    """One message as it is appended to a transcript. No name or text can make it read as two."""
    return f"\n## @{' '.join(agent_name.splitlines()).strip() or '?'}\n\n{escape(content)}\n"


def parse_messages(text: str) -> list[Row]:
    """The messages of a transcript. What lies above the first header is passed over."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    parts = _SECTION.split("\n" + text)
    return [
        {"agent_name": name.strip() or "?", "content": _unescape(body.strip())}
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
    ]


def escape(content: str) -> str:
    body = _LIKE_A_RETURN.sub("&#0", content.strip()).replace("\r", "&#13;")
    return _LIKE_A_HEADER.sub(r"\\", body)


def _unescape(body: str) -> str:
    if "\\## @" in body:
        body = _ESCAPED_HEADER.sub("", body)
    if "&#" in body:
        body = _ESCAPED_RETURN.sub("&#", body.replace("&#13;", "\r"))
    return body
