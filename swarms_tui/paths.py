"""Where the user's config and data live. `SWARMS_TUI_HOME` puts both in one folder."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "swarms-tui"


def config_dir() -> Path:
    return _home() or platformdirs.user_config_path(APP_NAME, appauthor=False)


def data_dir() -> Path:
    return _home() or platformdirs.user_data_path(APP_NAME, appauthor=False)


def _home() -> Path | None:
    home = os.environ.get("SWARMS_TUI_HOME")
    return Path(home).expanduser().absolute() if home else None
