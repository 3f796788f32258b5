"""The shapes in which a history can be returned."""

import json
from collections.abc import Callable
from typing import Any, Literal

lazy import yaml

from .errors import unknown_name

OutputType = Literal[
    "dict",
    "dictionary",
    "list",
    "str",
    "string",
    "all",
    "final",
    "last",
    "json",
    "yaml",
    "dict-all-except-first",
    "str-all-except-first",
    "dict-final",
    "list-final",
]

Rows = list[dict[str, Any]]


def _as_text(rows: Rows) -> str:
    return "\n\n".join(f"{row['role']}: {row['content']}" for row in rows)


def _as_json(rows: Rows) -> str:
    return json.dumps(rows, default=str)


def _as_yaml(rows: Rows) -> str:
    return yaml.safe_dump(json.loads(_as_json(rows)), sort_keys=False)


def _final(rows: Rows) -> Any:
    return rows[-1]["content"] if rows else ""


_SHAPES: dict[str, Callable[[Rows], Any]] = {
    "dict": list,
    "dictionary": list,
    "list": list,
    "str": _as_text,
    "string": _as_text,
    "all": _as_text,
    "final": _final,
    "last": _final,
    "json": _as_json,
    "yaml": _as_yaml,
    "dict-all-except-first": lambda rows: rows[1:],
    "str-all-except-first": lambda rows: "\n".join(str(row["content"]) for row in rows[1:]),
    "dict-final": lambda rows: rows[-1] if rows else {},
    "list-final": lambda rows: [row["content"] for row in rows[-1:]],
}


def check_output_type(output_type: str) -> None:
    if output_type not in _SHAPES:
        raise unknown_name("output_type", str(output_type), _SHAPES)


def format_rows(rows: Rows, output_type: str) -> Any:
    """`rows` of `role` and `content` in the shape that `output_type` names."""
    check_output_type(output_type)
    return _SHAPES[output_type](rows)
