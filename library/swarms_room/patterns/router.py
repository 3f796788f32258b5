"""`SwarmRouter`: any pattern of the registry, chosen by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, ModelError, unknown_name
from ..images import Image, load_images
from ..output import Rows
from ..run import log
from ..turns.chunks import OnChunk
from .definition import Pattern, Plan
from .registry import get_pattern
from .structures.base import ANY_TASK, Structure


@dataclass(eq=False, kw_only=True)
class SwarmRouter(Structure):
    swarm_type: str = "SequentialWorkflow"
    rearrange_flow: str | None = None
    model_name: str | None = None
    """The model of the built-in roles: director, planner, judge, consensus."""
    fallback_swarms: Sequence[str] | None = None
    """Tried in order when a model fails the pattern before."""
    options: Mapping[str, object] | None = None
    """Further options by name. Each goes to those of the patterns that have it."""
    user_name: str = ""
    """By default `User`, and `user` for MajorityVoting."""

    def __post_init__(self) -> None:
        is_vote = get_pattern(self.swarm_type).name == "MajorityVoting"
        self.user_name = self.user_name or ("user" if is_vote else "User")
        super().__post_init__()

    async def arun(
        self,
        task: str,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        *,
        streaming_callback: OnChunk | None = None,
    ) -> Any:
        """`run`, for async code. The rows are those of the pattern that finished."""
        plans, images = self._plans(task), load_images(img, imgs)
        failures = []
        rows: Rows = []
        posted_task = None
        for plan in plans:
            run = self._new_run(streaming_callback, images, posted_task)
            try:
                await plan.execute(run)
                return run.output(self.output_type)
            except ModelError as error:
                if len(plans) == 1:
                    raise
                log.warning("%s failed: %s", plan.pattern.name, error)
                failures.append(f"{plan.pattern.name}: {error}")
                rows += error.rows
                posted_task = run.task if self.channel is not None else None
        failure = ModelError(f"Every pattern failed. {' '.join(failures)}")
        failure.rows = rows
        raise failure

    def _check_ahead(self) -> None:
        self._plans(ANY_TASK)

    def _plans(self, task: str) -> list[Plan]:
        if isinstance(self.fallback_swarms, str):
            raise InputError("Give fallback_swarms as a list of names.")
        patterns = [get_pattern(name) for name in (self.swarm_type, *(self.fallback_swarms or ()))]
        known = {option.key: None for pattern in patterns for option in pattern.options}
        for key in self.options or ():
            if key not in known:
                raise unknown_name(f"option of {patterns[0].name}", key, known)
        if self.max_loops != 1 and "max_loops" not in known:
            raise InputError(f"{patterns[0].name} has no max_loops.")
        return [self._plan_for(pattern, task) for pattern in patterns]

    def _plan_for(self, pattern: Pattern, task: str) -> Plan:
        keys = [option.key for option in pattern.options]
        agents, extras = list(self.agents), {}
        values: dict[str, object] = {"max_loops": self.max_loops, "flow": self.rearrange_flow}
        values |= {key: self.model_name for key in keys if key.endswith("_model_name")}
        if pattern.name == "MixtureOfAgents":
            if len(agents) < 2:
                raise InputError("MixtureOfAgents needs at least 2 agents here, because the last aggregates.")
            extras["aggregator_agent"] = agents.pop()
            values |= {"layers": self.max_loops, "max_loops": 1}
        elif pattern.name == "GroupChat" and isinstance(self.max_loops, int):
            values["max_loops"] = self.max_loops + 1  # There the task counts as a message.
        values |= self.options or {}
        options = {key: values[key] for key in keys if values.get(key) is not None}
        return pattern.plan(agents, task, options, **extras)
