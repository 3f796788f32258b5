"""From the config to the library's agents and caps."""

import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import swarms_room
from swarms_room import unknown_name

from .config import AgentConfig, Config
from .config.starters import agent_configs as agent_configs
from .providers import provider_of, providers_with_keys


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """An agent's model once the defaults are applied."""

    model_name: str | None
    base_url: str | None
    api_key_env: str | None

    @property
    def api_key(self) -> str | None:
        return os.environ.get(self.api_key_env or "", "").strip() or None


def model_choice(config: Config, agent: AgentConfig) -> ModelChoice:
    """The default URL and key belong to the default model, so neither reaches an agent's own server."""
    if agent.model_name or agent.llm_base_url:
        return ModelChoice(agent.model_name or config.model_name, agent.llm_base_url, agent.api_key_env)
    key_env = agent.api_key_env or config.api_key_env
    if config.model_name or config.llm_base_url or key_env:
        return ModelChoice(config.model_name, config.llm_base_url, key_env)
    return ModelChoice(next((provider.default_model for provider in providers_with_keys()), None), None, None)


def missing_model(config: Config, agent: AgentConfig) -> str | None:
    """One line on what keeps this agent from calling a model, as far as can be told without a call."""
    choice, name = model_choice(config, agent), agent.agent_name
    if not choice.model_name:
        if choice.base_url or choice.api_key_env:
            return f"{name} has no model: set model_name in the config."
        return f"{name} has no model: set a key such as OPENAI_API_KEY, or model_name in the config."
    if choice.api_key_env:
        return None if choice.api_key else f"{name} needs a key in {choice.api_key_env}, which is not set."
    provider = provider_of(choice.model_name)
    if provider and not provider.key_env and not choice.base_url:
        return f"{name} uses {choice.model_name}, which needs a key in {provider.key_envs[0]}."
    return None


def build_agent(config: Config, agent: AgentConfig) -> swarms_room.Agent:
    """The library's agent. One that has no model can still give scripted replies."""
    choice = model_choice(config, agent)
    return swarms_room.Agent(
        agent_name=agent.agent_name,
        system_prompt=agent.system_prompt or None,
        agent_description=agent.description or None,
        model_name=choice.model_name,
        llm_base_url=choice.base_url,
        llm_api_key=choice.api_key,
        temperature=agent.temperature,
        max_tokens=agent.max_tokens,
        context_length=agent.context_length,
        tools=[_tool_server(config, name) for name in dict.fromkeys(agent.mcp_servers)] or None,
        print_on=False,
    )


def _tool_server(config: Config, name: str) -> swarms_room.McpServer:
    server = config.mcp_servers[name]
    passed = {variable: os.environ[variable] for variable in server.env if variable in os.environ}
    return swarms_room.McpServer(name, server.command, server.args, passed)


def only_allowed_tools(
    config: Config, report: Callable[[str], None]
) -> Callable[[swarms_room.Profile, str, str], Awaitable[bool]]:
    """A crew's `approve`, for when there is nobody to ask."""
    allowed = {agent.agent_name: agent.allowed_tools for agent in agent_configs(config)}

    async def approve(agent: swarms_room.Profile, tool: str, _arguments: str) -> bool:
        if tool in allowed.get(agent.agent_name, ()):
            return True
        report(f"Refused: {tool} is not in {agent.agent_name}'s allowed_tools.")
        return False

    return approve


def pick_agents(config: Config, names: Sequence[str]) -> list[AgentConfig]:
    """The agents named, in any case and in that order. A saved cast's name stands for its members."""
    agents = {agent.agent_name.casefold(): agent for agent in agent_configs(config)}
    casts = {name.casefold(): members for name, members in config.casts.items()}
    picked = []
    for name in names:
        for member in [name] if name.casefold() in agents else casts.get(name.casefold(), [name]):
            if member.casefold() not in agents:
                known = [agent.agent_name for agent in agents.values()]
                raise unknown_name("agent", member, [*known, *config.casts])
            picked.append(agents[member.casefold()])
    return picked


def caps(config: Config) -> swarms_room.Caps:
    limits = config.limits
    return swarms_room.Caps(
        calls=limits.calls, tokens=limits.tokens, cost=limits.cost, concurrency=limits.concurrency
    )
