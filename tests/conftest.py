import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Parallel workers inherit COLUMNS and LINES from readline, and these would override a terminal's real size.
UNSET = {"SWARMS_TUI_TOKEN", "NO_COLOR", "COLUMNS", "LINES"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own config and data folder, and none of the developer's keys."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")) or name in UNSET:
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    monkeypatch.setenv("SWARMS_TUI_HOME", str(folder))
    return folder
