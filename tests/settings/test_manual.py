"""The manual's tables hold everything that the code does."""

import re
from pathlib import Path

from swarms_tui.cli.commands import COMMANDS
from swarms_tui.cli.exits import Exit
from swarms_tui.config import (
    AgentConfig,
    AgentMailAccount,
    Config,
    Limits,
    McpServer,
    SmtpAccount,
    load_config,
)
from swarms_tui.providers import PROVIDERS

DOCS = Path(__file__).parents[2] / "docs"
CONFIG_PAGE = (DOCS / "config.md").read_text("utf-8")


def test_every_key_limit_and_provider_is_described():
    for section in (Config, AgentConfig, Limits, SmtpAccount, AgentMailAccount, McpServer):
        assert [key for key in section.model_fields if not re.search(rf"`\[*{key}\b", CONFIG_PAGE)] == []
    for key, default in Limits():
        assert f"| `{key}` | {default:,} |" in CONFIG_PAGE
    for provider in PROVIDERS:
        assert f"| `{provider.key_envs[0]}` | `{provider.default_model}` |" in CONFIG_PAGE


def test_the_example_config_loads(tmp_path):
    (tmp_path / "config.toml").write_text(re.search("```toml\n(.*?)```", CONFIG_PAGE, re.DOTALL)[1])
    assert load_config(tmp_path / "config.toml").casts == {"pair": ["Writer", "Local"]}


def test_every_command_and_exit_code_is_described():
    page = (DOCS / "commands.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"| `{name}" not in page] == []
    assert [code for code in Exit if f"| {code} |" not in page] == []
