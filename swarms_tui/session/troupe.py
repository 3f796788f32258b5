"""The agents of the config, ready to run, and the model process behind them."""

from collections.abc import Awaitable, Callable, Container, Sequence

lazy from swarms_room import Crew, HelperModel, Model, Notice, Profile, mentions, unknown_mentions

from ..agents import agent_configs, build_agent, caps, missing_model
from ..config import Config


class Troupe:
    def __init__(self, config: Config, model: Model | None = None) -> None:
        """With `model`, it answers for every agent, and none needs a model of its own."""
        self._own_model = model is not None
        self.model = model or HelperModel()
        self.crew = Crew(model=self.model, approve=self._approve)
        """Shared by every joined room, so a change of config reaches them all."""
        self.ask_person: Callable[[str, str, str], Awaitable[bool]] | None = None
        """Given an agent's name, a tool and its arguments."""
        self.configure(config)

    def configure(self, config: Config) -> None:
        self.config = config
        self.agents = {agent.agent_name: agent for agent in agent_configs(config)}
        self.missing = {
            name: reason
            for name, agent in self.agents.items()
            if not self._own_model and (reason := missing_model(config, agent))
        }
        """Why each agent that cannot call a model cannot."""
        awake = [agent for name, agent in self.agents.items() if not agent.muted and name not in self.missing]
        self.crew.agents = [build_agent(config, agent) for agent in awake]
        self.crew.caps = caps(config)
        self.crew.hops = config.limits.hops

    @property
    def has_model(self) -> bool:
        return len(self.missing) < len(self.agents)

    def warm_up(self) -> None:
        if self.has_model:
            self.model.warm_up()

    def hints(self, text: str, others: Sequence[str], hosted: Container[str]) -> list[Notice]:
        """Why a mention in a post of ours will go unanswered. `others` are names known in the room."""
        hints = []
        for name in mentions(text, self.agents):
            if name in hosted:
                continue
            if name in self.missing:
                hints.append(Notice(f"{self.missing[name]} /setup helps with that.", "warning"))
            elif self.agents[name].muted and f"@{name}".casefold() in text.casefold():
                hints.append(Notice(f"{name} is muted. /agents unmutes it."))
        if unknown := unknown_mentions(text, [*self.agents, *others]):
            known = ", ".join(f"@{name}" for name in self.agents) or "none"
            hints.append(Notice(f"No agent of yours is called @{unknown[0]}. Yours: {known}."))
        return hints[:3]

    async def _approve(self, agent: Profile, tool: str, arguments: str) -> bool:
        configured = self.agents.get(agent.agent_name)
        if configured and tool in configured.allowed_tools:
            return True
        return self.ask_person is not None and await self.ask_person(agent.agent_name, tool, arguments)
