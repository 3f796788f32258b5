"""What a pattern declares. The library, the router, the launcher and `run` all read it from here."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, unknown_name
from ..messages import Message, check_message
from ..profile import Profile
lazy from ..run import Run

MOST_AGENTS = 1000

type Routine = Callable[..., Awaitable[Any]]
"""`async def routine(run, agents, task, **options)`. With `many_tasks` it gets a list of tasks."""

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True, slots=True)
class Option:
    """A setting that a form or a command line can ask for. It has the type of its default."""

    key: str
    label: str
    default: bool | int | float | str
    hint: str = ""
    least: float = -math.inf
    most: float = math.inf
    choices: tuple[str, ...] = ()
    suggest: Callable[[Sequence[str]], str] | None = None
    """A value to start from, given the names of the cast: a flow, or edges."""

    def parse(self, value: object) -> Any:
        """`value`, which may be as a person typed it, as this option's type."""
        if isinstance(self.default, str):
            if self.choices and value not in self.choices:
                raise unknown_name(self.key, str(value), self.choices)
            return str(value)
        if isinstance(self.default, bool):
            if str(value).lower() not in _TRUTHS:
                raise InputError(f"{self.key} must be true or false, not {value!r}.")
            return _TRUTHS[str(value).lower()]
        kind = type(self.default)
        try:
            number = kind(str(value))
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise InputError(f"{self.key} must be {wanted}, not {value!r}.") from None
        if not self.least <= number <= self.most:
            bound = f"at most {self.most:g}" if number > self.most else f"at least {self.least:g}"
            raise InputError(f"{self.key} must be {bound}, not {value}.")
        return number


LOOPS = Option("max_loops", "Loops", 1, least=1, most=10_000)


@dataclass(frozen=True, slots=True)
class Pattern:
    name: str
    routine: Routine
    summary: str = ""
    """One line on when to use it."""
    reads: str = ""
    """One line on who reads the room."""
    diagram: str = ""
    roles: tuple[str, ...] = ("agent",)
    """The role of each place in the cast. The last one repeats."""
    least_agents: int = 1
    most_agents: int = MOST_AGENTS
    options: tuple[Option, ...] = ()
    many_tasks: bool = False
    posts_task: bool = True
    """Whether the routine calls `say_task`. If not, a shared room posts the task for it."""
    calls: Callable[[Plan], tuple[int, int]] | None = None
    """The fewest and most model calls, retries aside."""
    stages: Callable[[Plan], list[list[str]]] | None = None
    """The cast's names in the order in which work flows, for drawing a run. Unless given, one stage."""
    check: Callable[[Plan], object] | None = None
    """Raises `InputError` for a plan that cannot run."""

    def role_at(self, place: int) -> str:
        return self.roles[min(place, len(self.roles) - 1)]

    def plan(
        self,
        agents: Sequence[Profile],
        tasks: str | Sequence[str],
        options: Mapping[str, object] | None = None,
        **extras: Any,
    ) -> Plan:
        """Check everything that can be checked before a post or a model call.

        `extras` reach the routine unchecked: things that only Python can give, such as a director.
        """
        known = {option.key: option for option in self.options}
        values = {key: option.default for key, option in known.items()}
        for key, value in (options or {}).items():
            if key not in known:
                raise unknown_name(f"option of {self.name}", key, known)
            values[key] = known[key].parse(value)
        plan = Plan(self, self._checked_cast(agents), self._checked_tasks(tasks), values, extras)
        if self.check:
            self.check(plan)
        return plan

    def _checked_cast(self, agents: Sequence[Profile]) -> list[Profile]:
        for place, agent in enumerate(agents):
            if not isinstance(agent, Profile):
                raise InputError(f"{self.name} needs an Agent as its {self.role_at(place)}, not {agent!r}.")
        least, most = self.least_agents, self.most_agents
        if not least <= len(agents) <= most:
            bound = "exactly" if least == most else "at least" if len(agents) < least else "at most"
            count = least if len(agents) < least else most
            raise InputError(
                f"{self.name} needs {bound} {count:,} agent{'s' * (count != 1)}, not {len(agents):,}."
            )
        for name, count in Counter(agent.agent_name.casefold() for agent in agents).items():
            if count > 1:
                twin = next(agent.agent_name for agent in agents if agent.agent_name.casefold() == name)
                raise InputError(f"Two agents are named {twin!r}. Give each its own agent_name.")
        return list(agents)

    def _checked_tasks(self, tasks: str | Sequence[str]) -> list[str]:
        listed = list(tasks) if isinstance(tasks, Iterable) and not isinstance(tasks, str) else [tasks]
        if not listed or not all(isinstance(task, str) and task.strip() for task in listed):
            raise InputError("The task is empty." if len(listed) < 2 else "One of the tasks is empty.")
        if len(listed) > 1 and not self.many_tasks:
            raise InputError(f"{self.name} takes one task, not {len(listed)}.")
        for task in listed:
            check_message(Message("User", task))
        return listed


@dataclass(frozen=True, slots=True)
class Plan:
    """A pattern with its cast, tasks and options: checked, and ready to run."""

    pattern: Pattern
    agents: list[Profile]
    tasks: list[str]
    options: dict[str, Any]
    extras: dict[str, Any] = field(default_factory=dict)

    @property
    def task(self) -> str:
        """All the tasks as one text."""
        return "\n".join(self.tasks)

    def calls(self) -> tuple[int, int] | None:
        """The fewest and most model calls, retries aside."""
        if not self.pattern.calls:
            return None
        fewest, most = self.pattern.calls(self)
        tool_rounds = max((agent.max_tool_rounds for agent in self.agents if agent.tools), default=0)
        return fewest, most * (1 + tool_rounds)

    def stages(self) -> list[list[str]]:
        return self.pattern.stages(self) if self.pattern.stages else [[a.agent_name for a in self.agents]]

    async def execute(self, run: Run, *, always_post_task: bool = False) -> Any:
        """Run it, and return what the routine returns."""

        async def routine() -> Any:
            if always_post_task and not self.pattern.posts_task:
                await run.say_task(self.task)
            tasks = self.tasks if self.pattern.many_tasks else self.tasks[0]
            return await self.pattern.routine(run, self.agents, tasks, **self.options, **self.extras)

        return await run.perform(self.pattern.name, self.agents, self.task, routine)


def pattern(name: str | None = None, **declared: Any) -> Callable[[Routine], Pattern]:
    """Declare a routine as a pattern. Its name and the first line of its docstring are the defaults."""

    def declare(routine: Routine) -> Pattern:
        summary = (routine.__doc__ or "").strip().partition("\n")[0]
        return Pattern(name or routine.__name__, routine, **{"summary": summary, **declared})

    return declare


def one_round(agents: Sequence[Profile]) -> int:
    """The calls that it takes for each of `agents` to answer once."""
    return sum(agent.max_loops for agent in agents)


def one_by_one(plan: Plan) -> list[list[str]]:
    return [[agent.agent_name] for agent in plan.agents]


def first_then_rest(plan: Plan) -> list[list[str]]:
    first, *rest = (agent.agent_name for agent in plan.agents)
    return [[first], rest] if rest else [[first]]


def exactly(calls: int) -> tuple[int, int]:
    return calls, calls
