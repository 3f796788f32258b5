"""From a file or a form to checked settings, or to one line that names the key and the cause."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from swarms_room import InputError

from ..config_file import ConfigError, config_location, read_table
from .schema import ACCOUNT_TAGS, AgentConfig, Config

_IN_TOML_TERMS = {
    "missing": "This key is required",
    "model_type": "It should be a table",
    "dict_type": "It should be a table",
    "string_type": "It should be text in quotes",
    "string_too_short": "It cannot be empty",
    "too_short": "It cannot be empty",
    "bool_type": "It should be true or false, without quotes",
    "int_type": "It should be a whole number, without quotes",
    "float_type": "It should be a number, without quotes",
    "list_type": "It should be a list: [...] for values, or a [[double-bracketed]] heading for tables",
}


def load_config(path: Path | None = None) -> Config:
    """The config at `path`, or the user's own, which need not exist. Raises `ConfigError`."""
    return checked(read_table(path), config_location(path))


def checked(table: dict[str, Any], path: Path) -> Config:
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise ConfigError(path, _explain(error)) from None


def agent_config(**values: Any) -> AgentConfig:
    """An agent from a form's values. Raises `InputError`."""
    try:
        return AgentConfig(**values)
    except ValidationError as error:
        raise InputError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    first, *others = error.errors()
    cause = _IN_TOML_TERMS.get(first["type"], first["msg"]).removeprefix("Value error, ")
    if not cause.endswith((".", "?")):
        cause += "."
    if others:
        cause += f" ({len(others)} more after this.)"
    key = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part}"
        for part in first["loc"]
        if part not in (*ACCOUNT_TAGS, "[key]")
    )
    return f"{key.removeprefix('.')}: {cause}" if key else cause
