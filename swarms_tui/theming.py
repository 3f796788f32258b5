"""Themes: small TOML files, ours and the user's own."""

import re
import tomllib
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from textual.theme import Theme

from swarms_room import InputError, printable_line, unknown_name

from . import paths

DEFAULT_THEME = "dusk"
FORMAT_VERSION = 1
MAX_THEME_BYTES = 64_000

CODE_COLORS = ("keyword", "string", "number", "comment", "function", "type")
_COLORS = (
    *("background", "surface", "panel", "foreground", "muted"),
    *("primary", "secondary", "accent", "success", "warning", "error"),
)
_TOP_KEYS = ("version", "dark", "speakers", "colors", "code")
_DEFAULT_LIGHT_THEME = "paper"
_HEX_COLOR = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")
_ROLE_SUFFIX = re.compile(r"(?<=\S) \([^()]*\)$")


def theme_names() -> list[str]:
    return sorted(_theme_files())


def theme_path(name: str) -> Path:
    """The file that `name` is read from. The user's own comes before ours."""
    files = _theme_files()
    if name not in files:
        raise unknown_name("theme", name, sorted(files))
    return files[name]


def load_theme(name: str) -> Theme:
    return _read(theme_path(name))


def theme_color(theme: Theme, key: str) -> str:
    """A colour such as `muted` or `code-string`. For a theme of Textual's, ours fill the gaps."""
    color: str | None = theme.variables.get(key) or getattr(theme, key, None)
    return color or theme_color(_default(theme.dark), key)


def speaker_color(theme: Theme, name: str) -> str:
    """The same for a name in every room and process. `Analyst (layer 1/3)` gets the colour of `Analyst`."""
    colors = theme_color(theme, "speakers").split()
    speaker = _ROLE_SUFFIX.sub("", name).casefold().encode(errors="replace")
    return colors[zlib.adler32(speaker) % len(colors)]


def _built_in_folder() -> Path:
    installed = Path(__file__).with_name("themes")
    return installed if installed.is_dir() else Path(__file__).parents[1] / "themes"


def _theme_files() -> dict[str, Path]:
    folders = _built_in_folder(), paths.config_dir() / "themes"
    return {path.stem: path for folder in folders for path in folder.glob("[!.]*.toml")}


@cache
def _default(dark: bool) -> Theme:
    return _read(_built_in_folder() / f"{DEFAULT_THEME if dark else _DEFAULT_LIGHT_THEME}.toml")


def _read(path: Path) -> Theme:
    try:
        if not re.fullmatch(r"[A-Za-z0-9_-]+", path.stem):
            raise InputError("a theme's name can have only letters, digits, - and _.")
        if path.stat().st_size > MAX_THEME_BYTES:
            raise InputError(f"a theme can have {MAX_THEME_BYTES:,} bytes.")
        return _theme(path.stem, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        cause = "not UTF-8 text. Save it as UTF-8."
    except OSError as error:
        cause = f"{error.strerror}."
    except RecursionError:
        cause = "nested too deeply."
    except tomllib.TOMLDecodeError as error:
        cause = f"not valid TOML: {error}."
    except ValueError as error:
        cause = str(error)
    raise InputError(printable_line(f"{path}: {cause}"))


def _theme(name: str, data: dict[str, Any]) -> Theme:
    version = data.get("version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(f"version: {version} needs a newer swarms-tui; this one reads {FORMAT_VERSION}.")
    _check_keys(data, _TOP_KEYS)
    if version != FORMAT_VERSION:
        raise InputError(f"version: must be {FORMAT_VERSION}, not {version!r}.")
    if not isinstance(data["dark"], bool):
        raise InputError(f"dark: must be true or false, not {data['dark']!r}.")
    if not isinstance(data["speakers"], list) or not data["speakers"]:
        raise InputError("speakers: must be a list of one or more colours.")
    speakers = [_color("speakers", value) for value in data["speakers"]]
    colors: dict[str, Any] = _color_table(data, "colors", _COLORS)
    muted = colors.pop("muted")
    variables = {
        "muted": muted,
        "text-muted": muted,
        "speakers": " ".join(speakers),
        **{f"code-{key}": value for key, value in _color_table(data, "code", CODE_COLORS).items()},
    }
    return Theme(name, dark=data["dark"], variables=variables, **colors)


def _color_table(data: dict[str, Any], table: str, keys: tuple[str, ...]) -> dict[str, str]:
    if not isinstance(data[table], dict):
        raise InputError(f"{table}: must be a table, such as [{table}].")
    _check_keys(data[table], keys, f"{table}.")
    return {key: _color(f"{table}.{key}", data[table][key]) for key in keys}


def _check_keys(data: dict[str, Any], keys: tuple[str, ...], prefix: str = "") -> None:
    for key in data:
        if key not in keys:
            raise unknown_name("key", prefix + key, [prefix + known for known in keys])
    for key in keys:
        if key not in data:
            raise InputError(f"{prefix}{key}: missing.")


def _color(key: str, value: object) -> str:
    if not isinstance(value, str) or not _HEX_COLOR.fullmatch(value):
        raise InputError(f'{key}: must be a colour such as "#7aa2f7", not {value!r}.')
    return value
