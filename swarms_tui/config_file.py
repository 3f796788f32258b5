"""Finding and parsing `config.toml`. Checking it needs pydantic, and is in `config`."""

import tomllib
from pathlib import Path
from typing import Any

from swarms_room import InputError

from .paths import config_dir

CONFIG_VERSION = 1
MAX_CONFIG_BYTES = 4_000_000


class ConfigError(InputError):
    """The config cannot be used. The message names the file, and never repeats a value from it."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")


def config_location(given: Path | None = None) -> Path:
    return config_dir() / "config.toml" if given is None else Path(given).expanduser()


def read_text(given: Path | None) -> str:
    """The config's text. The user's own file may be missing; one that they named may not."""
    path = config_location(given)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise ConfigError(path, f"a config can have {MAX_CONFIG_BYTES:,} bytes; this one has more.")
        return data.decode("utf-8-sig")
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and path == config_location():
            return ""
        raise ConfigError(path, f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(path, "it is not UTF-8 text. Save it as UTF-8.") from None


def parse(text: str, path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(path, f"it is not valid TOML: {error}.") from None
    except RecursionError:
        raise ConfigError(path, "its lists or tables are nested too deeply.") from None
    version = table.get("version")
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise ConfigError(path, f"version {version} is for a newer swarms-tui. Upgrade to use this file.")
    return table


def read_table(given: Path | None) -> dict[str, Any]:
    return parse(read_text(given), config_location(given))
