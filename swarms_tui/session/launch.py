"""A run that is being set up: what the launcher's form holds, and the plan that it makes."""

from itertools import groupby

from swarms_room import Agent, InputError, Message, Option, Pattern, Plan, printable

from ..agents import build_agent, pick_agents
from .session import Session


class Launch:
    def __init__(self, session: Session, pattern: Pattern, task: str, last_post: Message | None) -> None:
        """With no `task`, it is `last_post`, which the room holds already."""
        self._session = session
        self._last_post = None if task.strip() else last_post
        self.task = self._last_post.content if self._last_post else task
        self.choose(pattern)

    @property
    def names(self) -> list[str]:
        """What a cast can be made of: agents, and saved casts."""
        return [*self._session.troupe.agents, *self._session.config.casts]

    def choose(self, pattern: Pattern) -> None:
        """Start from the pattern's last cast, or else from the agents in the config's order."""
        agents = self._session.troupe.agents
        last = self._session.memory.values.get(f"cast:{pattern.name}")
        usual = last if last and set(last) <= agents.keys() else list(agents)[: pattern.most_agents]
        self.pattern = pattern
        self.cast = ", ".join(usual)
        self.options: dict[str, str] = {}
        """Those that the person has changed, as typed."""

    def value(self, option: Option) -> str:
        if option.key in self.options:
            return self.options[option.key]
        if option.suggest:
            return option.suggest(self._cast_names())
        return str(option.default).lower() if isinstance(option.default, bool) else str(option.default)

    def agents(self) -> list[Agent]:
        config = self._session.config
        typed = [name.strip() for name in self.cast.split(",") if name.strip()]
        return [build_agent(config, agent) for agent in pick_agents(config, typed)]

    def roles(self) -> tuple[list[tuple[str, list[str]]], list[str]]:
        """Each role with those who have it, and the agents left out."""
        names = self._cast_names()
        places = groupby(enumerate(names), key=lambda pair: self.pattern.role_at(pair[0]))
        cast = [(role, [name for _, name in group]) for role, group in places]
        return cast, [name for name in self._session.troupe.agents if name not in names]

    def plan(self) -> Plan:
        """Raises `InputError` with the first thing that is wrong."""
        task = self.task.strip()
        tasks = (
            [line.strip() for line in task.splitlines() if line.strip()] if self.pattern.many_tasks else task
        )
        options = {option.key: self.value(option) for option in self.pattern.options}
        return self.pattern.plan(self.agents(), tasks, options)

    def posted_task(self) -> Message | None:
        """The room's own message, if the task is still that."""
        post = self._last_post
        return post if post and printable(post.content).strip() == printable(self.task).strip() else None

    def missing_model(self, plan: Plan) -> str | None:
        missing = self._session.troupe.missing
        return next((missing[agent.agent_name] for agent in plan.agents if agent.agent_name in missing), None)

    def describe_calls(self, plan: Plan) -> str:
        cap = self._session.troupe.crew.caps.calls
        if (calls := plan.calls()) is None:
            return f"At most {cap:,} model calls" if cap else "An unknown number of model calls"
        fewest, most = calls
        text = f"{most:,} model call{'s' * (most != 1)}"
        text = text if fewest == most else f"{fewest:,} to {text}"
        return f"{text}, stopping at the cap of {cap:,}" if cap and most > cap else text

    def _cast_names(self) -> list[str]:
        try:
            return [agent.agent_name for agent in self.agents()]
        except InputError:
            return []
