"""Messages as lines of output.

Only a message's first line starts at the margin, so no text can pass for another speaker's.
"""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterable
from typing import Any

import click

from swarms_room import Message, printable, printable_line

INDENT = "    "

_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")


def write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def json_line(data: dict[str, Any]) -> str:
    """All ASCII, so it holds nothing that a terminal would obey."""
    return json.dumps(data) + "\n"


def print_messages(messages: Iterable[Message], as_json: bool) -> None:
    sys.stdout.writelines(message_line(message, as_json) for message in messages)
    sys.stdout.flush()


def message_line(message: Message, as_json: bool, room: str | None = None) -> str:
    if as_json:
        return json_line(message.to_dict() | ({} if room is None else {"room": room}))
    place = [clock(message.time), "" if room is None else f"#{_quoted_if_odd(room)}"]
    margin = "".join(f"{styled(part, dim=True)} " for part in place if part)
    return f"{margin}{speaker(message.agent_name, message.run_by)}{indented(message.content)}\n"


def speaker(name: str, run_by: str | None = None) -> str:
    colour = _COLOURS[zlib.crc32(name.encode(errors="replace")) % len(_COLOURS)]
    runner = styled(f" (run by {_quoted_if_odd(run_by)})", dim=True) if run_by else ""
    return f"{styled(_quoted_if_odd(name), fg=colour, bold=True)}{runner}: "


def indented(text: str) -> str:
    return printable(text).replace("\n", "\n" + INDENT)


def clock(seconds: float | None) -> str:
    return "" if seconds is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def styled(text: str, **style: Any) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else click.style(text, **style)


def _quoted_if_odd(name: str) -> str:
    """A name such as `Ana: yes` must not read as a speaker and the start of her text."""
    line = printable_line(name)
    odd = ":" in line or '"' in line or not line[:1].strip()
    return json.dumps(line, ensure_ascii=False) if odd else line
