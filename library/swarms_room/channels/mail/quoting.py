"""The new text of a reply, without the history that it quotes.

quotequail knows the wording of a few languages. Beyond those, quotes are known by their shape.
"""

import re
from itertools import takewhile

import quotequail
lazy from bs4 import BeautifulSoup
lazy from markdownify import MarkdownConverter

CUT_NOTE = "\n\n[The rest of this mail is too long to show.]"

_LONGEST_HTML = 1_000_000
_MOST_TAGS = 5000
_LONGEST_INTRO = 400
_LINES_SEARCHED = 2000
_MOST_WRAPS = 3

_DATE = re.compile(r"\b\d{1,2}[./-]\d{1,2}[./-]\d{2}|(?<!\d)(19|2\d)\d\d(?!\d)")
_TIME = re.compile(r"\d[:.h]\d\d")
_ADDRESS = re.compile(r"\w@\w")
_NAMED_ADDRESS = re.compile(r"[<\[]\S{1,72}@\S{1,120}[>\]]")
_FIELD = re.compile(r"\**(?:[^\W\d]|[^\x00-\x7f])[^:：\d]{0,24}[:：]")
_RULE = re.compile(r"[-_*—]{3,}|-{2,}[^-]+-{2,}")


def new_text(text: str, subject: str) -> str:
    """What the writer added: above, below or between quoted lines."""
    lines = _without_quoted_lines(re.split(r"\r\n?|\n", text))
    lines = lines[: _start_of_copied_headers(lines, subject)]
    lines = lines[: _start_of_unmarked_quote(lines)]
    if "-- " in lines:  # the signature's separator
        lines = lines[: lines.index("-- ")]
    return "\n".join(lines).strip()


def html_to_text(html: str) -> str:
    """Markdown, in which a `<blockquote>` has become quoted lines."""
    # The converter's time grows faster than the page, and anyone can send us one.
    head = "<".join(html[:_LONGEST_HTML].split("<", _MOST_TAGS)[:_MOST_TAGS])
    page = BeautifulSoup(f"<div>{head}", "lxml")
    for unseen in page(["title", "img"]):
        unseen.extract()
    converter = MarkdownConverter(escape_asterisks=False, escape_underscores=False, heading_style="atx")
    try:
        return converter.convert_soup(page) + (CUT_NOTE if len(head) < len(html) else "")
    except RecursionError:
        return "[This mail is nested too deeply to show. Open it in a mail client.]"


def _without_quoted_lines(lines: list[str]) -> list[str]:
    kept: list[str] = []
    fenced = after_quote = False
    for number, line in enumerate(lines):
        if line.startswith("```"):
            fenced = not fenced
        if line.startswith(">") and not fenced:
            if not after_quote and number < _LINES_SEARCHED:
                _drop_blank_end(kept)
                del kept[len(kept) - _attribution_length(kept[-_MOST_WRAPS:]) :]
                _drop_blank_end(kept)
                kept.append("")
            after_quote = True
        elif line.strip() or not after_quote:
            kept.append(line)
            after_quote = False
    return kept


def _drop_blank_end(lines: list[str]) -> None:
    while lines and not lines[-1].strip():
        lines.pop()


def _attribution_length(lines: list[str]) -> int:
    """How many of the last lines say who wrote the quote below them, and when."""
    if not lines or not lines[-1].rstrip().endswith((":", "：")):
        return 0
    for count in range(1, len(lines) + 1):
        text = " ".join(line.strip() for line in lines[-count:])
        if not lines[-count].strip() or len(text) > _LONGEST_INTRO:
            break
        dated = _DATE.search(lines[-count]) and (_TIME.search(text) or _ADDRESS.search(text))
        if dated or _known_intro([text]) == 0:
            return count
    return 1 if _NAMED_ADDRESS.search(lines[-1][:_LONGEST_INTRO]) else 0


def _start_of_copied_headers(lines: list[str], subject: str) -> int:
    """Where a block like Outlook's From, Sent, To and Subject starts, with any rule above it."""
    for start in range(min(len(lines), _LINES_SEARCHED)):
        fields = takewhile(_FIELD.match, lines[start : start + 7])
        if _are_mail_headers([field[:_LONGEST_INTRO] for field in fields], subject):
            above = lines[:start]
            _drop_blank_end(above)
            return len(above) - 1 if above and _RULE.fullmatch(above[-1].strip()) else start
    return len(lines)


def _are_mail_headers(fields: list[str], subject: str) -> bool:
    """People write lists of fields too, so two signs of a mail must agree. The sender comes first."""
    if len(fields) < 3:
        return False
    dated = any(_is_moment(field) for field in fields[1:4])
    titled = len(fields) > 3 and any(_topic(field) == _topic(subject) != "" for field in fields[2:])
    if _ADDRESS.search(fields[0]):
        addressed = len(fields) > 3 and not _ADDRESS.search(fields[1]) and bool(_ADDRESS.search(fields[2]))
        return dated or titled or addressed or (len(fields) > 3 and bool(_NAMED_ADDRESS.search(fields[0])))
    return _is_moment(fields[1]) and titled


def _topic(subject: str) -> str:
    """A subject without labels such as "Re:"."""
    return re.split("[:：]", subject)[-1].strip("* \t")


def _is_moment(text: str) -> bool:
    return bool(_DATE.search(text) and _TIME.search(text))


def _start_of_unmarked_quote(lines: list[str]) -> int:
    """Where history starts that has an introduction but no `>` marks."""
    start = 0
    while (found := _known_intro(lines[start:_LINES_SEARCHED])) is not None:
        start += found
        # "On Monday she wrote:" and a bare rule may well be the writer's own.
        if lines[start].startswith("---") or _DATE.search(lines[start]):
            return start
        start += 1
    return len(lines)


def _known_intro(lines: list[str]) -> int | None:
    """The number of the first line on which quotequail sees a quote introduced."""
    text = "\n".join(["", *(line[:_LONGEST_INTRO] for line in lines)])
    (_, above), *quoted = quotequail.quote(text, limit=len(lines) + 2, quote_intro_line=True)
    return int(above.count("\n")) if quoted else None
