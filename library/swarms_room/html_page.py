"""A room as one web page that loads nothing, runs nothing, and shows every message as it was typed."""

import re
import time
import zlib
from collections.abc import Iterable, Iterator
from html import escape

from .messages import Message
from .text import printable, printable_line

_HEAD = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
<main>
"""
_HUES = (212, 152, 28, 282, 348, 186, 96, 318, 48, 248)
_STYLE = """
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2128; --faint: #636c76;
  --code: #f0f2f5; --light: 32%; }
@media (prefers-color-scheme: dark) {
  :root { --page: #111418; --card: #1b1f26; --ink: #e2e6eb; --faint: #929ba6; --code: #111418; --light: 72%; }
}
body { max-width: 52rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page); color: var(--ink);
  font: 16px/1.55 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 1.5rem; font-size: 1.6rem; }
article { --speaker: hsl(var(--hue) 65% var(--light)); margin: .6rem 0; padding: .65rem 1rem;
  background: var(--card); border-left: 3px solid var(--speaker); border-radius: 6px; overflow: hidden;
  content-visibility: auto; contain-intrinsic-size: auto 5rem; }
header { display: flex; flex-wrap: wrap; gap: .6rem; align-items: baseline; }
bdi { color: var(--speaker); font-weight: bold; }
small, time, footer { color: var(--faint); font-size: .8rem; }
time { margin-left: auto; }
footer { margin-top: 1.5rem; text-align: center; }
article div { white-space: pre-wrap; unicode-bidi: plaintext; }
code { display: block; margin: .4rem 0; padding: .6rem .8rem; background: var(--code); border-radius: 4px;
  font: .85rem/1.45 ui-monospace, monospace; white-space: pre; overflow-x: auto; }
""" + "".join(f".h{hue} {{ --hue: {hue}; }}\n" for hue in _HUES)

# Fenced code and tables, which only read well in columns.
_FIXED_WIDTH = re.compile(r"^```(?s:.*?)(?:\n```$\n?|\Z)|(?:^\|.*\n?){2,}", re.MULTILINE)


def html_page(messages: Iterable[Message], title: str) -> Iterator[str]:
    yield _HEAD.format(title=_line(title), style=_STYLE)
    count = 0
    for message in messages:
        count += 1
        yield _article(message)
    yield f"</main>\n<footer>{count:,} message{'s' * (count != 1)}</footer>\n</body>\n</html>\n"


def _article(message: Message) -> str:
    name = _line(message.agent_name)
    header = f"<bdi>{name}</bdi>"
    if message.kind == "agent":
        model = message.usage.model if message.usage else None
        facts = ("agent", model, message.run_by and f"run by {message.run_by}")
        header += f"<small>{_line(' · '.join(filter(None, facts)))}</small>"
    if message.time is not None:
        header += time.strftime("<time>%Y-%m-%d %H:%M UTC</time>", time.gmtime(message.time))
    body = _FIXED_WIDTH.sub(r"<code>\g<0></code>", escape(printable(message.content), quote=False))
    hue = _HUES[zlib.crc32(name.encode()) % len(_HUES)]
    return f'<article class="h{hue}"><header>{header}</header><div>{body}</div></article>\n'


def _line(text: str) -> str:
    return escape(printable_line(text))
