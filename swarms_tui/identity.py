"""The name that this person posts under."""

import getpass
from pathlib import Path

from swarms_room import InputError, check_name

lazy from .config_file import ConfigError, config_location, read_table


def my_name(given: str | None = None, config_path: Path | None = None) -> str:
    """The name given, else the config's, else the login name. Reads only that key, to stay fast."""
    if given is not None:
        return check_name(given)
    table = read_table(config_path)
    if "name" in table:
        try:
            return check_name(table["name"])
        except InputError as error:
            raise ConfigError(config_location(config_path), f"name: {error}") from None
    try:
        return check_name(getpass.getuser())
    except KeyError, OSError:
        raise InputError("This account has no login name. Give a name with --as NAME.") from None
