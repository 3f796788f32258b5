"""Highlighted code as rows. Long lines are wrapped, never cropped."""

from functools import cache, lru_cache

lazy from pygments.lexer import Lexer
lazy from pygments.lexers import get_all_lexers, get_lexer_by_name

from .spans import Row, Span, cells, clean, split_lines, wrap_line

# The first of these that a Pygments token's name starts with gives its role.
_ROLES = {
    "Token.Comment.Preproc": "code-keyword",
    "Token.Comment": "code-comment",
    "Token.Keyword.Type": "code-type",
    "Token.Keyword.Constant": "code-number",
    "Token.Keyword": "code-keyword",
    "Token.Operator.Word": "code-keyword",
    "Token.Literal.String": "code-string",
    "Token.Literal.Number": "code-number",
    "Token.Name.Constant": "code-number",
    "Token.Name.Function": "code-function",
    "Token.Name.Decorator": "code-function",
    "Token.Name.Tag": "code-function",
    "Token.Name.Attribute": "code-type",
    "Token.Name.Builtin": "code-type",
    "Token.Name.Class": "code-type",
    "Token.Name.Exception": "code-type",
    "Token.Generic.Inserted": "success",
    "Token.Generic.Deleted": "error",
    "Token.Generic.Heading": "code-function",
    "Token.Generic.Subheading": "code-function",
    "Token.Generic.Prompt": "code-comment",
}


def code_rows(code: str, info: str, width: int, *, labelled: bool) -> list[Row]:
    language = info.partition(" ")[0]
    rows = []
    if labelled:
        for label in wrap_line(((clean(info) or "code", "code muted italic"),), width - 2):
            rows.append(_fill(((" " * (width - 1 - cells(label)), "code"), *label), width))
    if code:
        for line in split_lines(_highlight(clean(code).removesuffix("\n") + "\n", language))[:-1]:
            for number, row in enumerate(wrap_line(line, width - 2, keep_spaces=True)):
                rows.append(_fill((("↪" if number else " ", "code muted"), *row), width))
    return rows


def _fill(row: Row, width: int) -> Row:
    return (*row, (" " * (width - cells(row)), "code filler"))


def _highlight(code: str, language: str) -> list[Span]:
    lexer = _lexer(language.lower()) if language else None
    if lexer is None:
        return [(code, "code")]
    spans: list[Span] = []
    for _, token, text in lexer.get_tokens_unprocessed(code):
        role = _role(token)
        if spans and (spans[-1][1] == role or text.isspace()):
            spans[-1] = (spans[-1][0] + text, spans[-1][1])
        else:
            spans.append((text, role))
    # A few lexers rewrite or drop text that they do not expect.
    return spans if "".join(text for text, _ in spans) == code else [(code, "code")]


@cache
def _role(token: object) -> str:
    return next((f"code {role}" for name, role in _ROLES.items() if str(token).startswith(name)), "code")


@lru_cache(32)
def _lexer(language: str) -> Lexer | None:
    # Asked for a name that it lacks, Pygments would search every installed package for plugins.
    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None
