"""Markdown within a line: emphasis, code, links and mentions."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

lazy from markdown_it import MarkdownIt
lazy from markdown_it.rules_inline import StateInline
lazy from markdown_it.token import Token

from swarms_room import mentions

from .spans import Row, Span, clean

MAX_NESTING = 20

_URL_CHARACTER = r"[^\s<>()\[\]`\"\u3000-\u303f\uff00-\uff20]"
_URL_REST = rf"(?:{_URL_CHARACTER}|\({_URL_CHARACTER}*+\))+(?<![.,;:!?'*_~])"
URL = re.compile(rf"(?i:https?://|mailto:){_URL_REST}")

_AFTER_SCHEME = re.compile(rf"(?:(?<=http)|(?<=https))://{_URL_REST}")
_MARKUP = re.compile(r"[*_`\[<&\\~]")
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike"}


@cache
def parser() -> MarkdownIt:
    """Loaded on first use, as most chat holds no Markdown at all."""
    markdown = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING}).enable("strikethrough")
    # Without these, a line keeps its break and its indent, and link definitions stay in sight.
    markdown.disable(["newline", "reference"])
    # Lines are parsed one at a time through `inline_tokens`, so that a cache can stand before it.
    markdown.core.ruler.disable("inline")
    markdown.inline.ruler.after("text", "bare_url", _bare_url)
    return markdown


def inline_tokens(source: str) -> list[Token]:
    markdown = parser()
    return markdown.inline.parse(source, markdown, {}, [])


@lru_cache(1024)
def inline_spans(source: str, me: str, role: str = "") -> Row:
    if not _MARKUP.search(source):
        return tuple(_text_spans(source, role, me))
    return tuple(_token_spans(inline_tokens(source), role, me))


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Take the rest of a URL as it is, so that `/__init__.py` in one is not read as emphasis."""
    found = None if silent or state.linkLevel else _AFTER_SCHEME.match(state.src, state.pos, state.posMax)
    if found:
        state.pending += found[0]
        state.pos = found.end()
    return bool(found)


def _token_spans(tokens: Sequence[Token], role: str, me: str) -> Iterator[Span]:
    emphasis: list[str] = []
    link_start = 0
    for position, token in enumerate(tokens):
        roles = " ".join([role, *dict.fromkeys(emphasis)])
        if token.type == "link_open":
            emphasis.append("link")
            link_start = position
        elif token.type == "link_close":
            emphasis.pop()
            label = "".join(inner.content for inner in tokens[link_start:position])
            yield from _target(label, tokens[link_start])
        elif token.type == "image":
            yield clean(f"[image: {token.content}]"), f"{roles} link"
            yield from _target("", token)
        elif token.nesting > 0:
            emphasis.append(_EMPHASIS[token.tag])
        elif token.nesting < 0:
            emphasis.pop()
        elif token.type == "code_inline":
            yield clean(token.content), f"{roles} literal"
        elif token.type == "hardbreak":
            yield "\n", roles
        else:
            yield from _text_spans(token.content, roles, me)


def _target(label: str, link: Token) -> Iterator[Span]:
    target = " ".join(str(link.attrs[name]) for name in ("href", "src", "title") if link.attrs.get(name))
    if target and target not in (label, f"mailto:{label}"):
        yield clean(f" ({target})"), "muted"


def _text_spans(text: str, role: str, me: str) -> Iterator[Span]:
    text = clean(text)
    start = 0
    for found in _notable(me).finditer(text):
        # A little of the text on each side is enough to tell `@qa` from `@qa-lead` or an address.
        if found["url"] or mentions(text[max(found.start() - 1, 0) : found.end() + 2], [me]):
            yield text[start : found.start()], role
            yield found[0], f"{role} link" if found["url"] else f"{role} mention"
            start = found.end()
    yield text[start:], role


@lru_cache(4)
def _notable(me: str) -> re.Pattern[str]:
    mention = f"|@(?i:{re.escape(me)}|all)" if me else ""
    return re.compile(f"(?P<url>{URL.pattern}){mention}")
