"""`config.toml`: its keys, reading it, and edits that keep its comments."""

from ..config_file import ConfigError, config_location
from .editing import remove_agent, save_agent, save_cast, set_value
from .loading import agent_config, load_config
from .schema import AgentConfig, AgentMailAccount, Config, Limits, McpServer, SmtpAccount

__all__ = [
    "AgentConfig",
    "AgentMailAccount",
    "Config",
    "ConfigError",
    "Limits",
    "McpServer",
    "SmtpAccount",
    "agent_config",
    "config_location",
    "load_config",
    "remove_agent",
    "save_agent",
    "save_cast",
    "set_value",
]
