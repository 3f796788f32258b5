"""What the structures' classes share: from their fields to a plan, a run and its output."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from ...bridge import run_sync, tell_caller
from ...channels.awaitable import check_channel
from ...channels.base import CommsChannel
from ...errors import InputError
from ...events import Event
from ...images import Image, load_images
from ...messages import Message, check_name
from ...output import OutputType, check_output_type
from ...profile import Profile
from ...run import Run, log
from ...turns.budget import Caps, checked_caps
from ...turns.chunks import OnChunk
from ..calling import flatten
from ..definition import Pattern, Plan

ANY_TASK = "any task"
"""Stands in for the task when a structure is checked ahead of a run."""


@dataclass(eq=False)
class Structure:
    """A subclass names its `pattern`, and has a field for each of that pattern's options."""

    pattern: ClassVar[Pattern]

    agents: Sequence[Profile] = ()
    _: KW_ONLY
    name: str = ""
    description: str = ""
    max_loops: int = 1
    output_type: OutputType = "dict"
    channel: CommsChannel | None = None
    user_name: str = "User"
    max_workers: int | None = None
    """Model calls under way at once. It overrides `caps.concurrency`."""
    caps: Caps | None = None
    on_event: Callable[[Event], object] | None = None

    def __post_init__(self) -> None:
        self.agents = flatten(self.agents)
        self.name = self.name or type(self).__name__
        self._check_settings()
        self._check_ahead()
        self._take_channel()

    def run(
        self,
        task: str,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        *,
        streaming_callback: OnChunk | None = None,
    ) -> Any:
        """Run it on `task`, and return the rows of this run in the shape of `output_type`."""
        return run_sync(self.arun(task, img, imgs, streaming_callback=streaming_callback))

    async def arun(
        self,
        task: str,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        *,
        streaming_callback: OnChunk | None = None,
    ) -> Any:
        """`run`, for async code."""
        plan = self._plan(task)
        run = self._new_run(streaming_callback, load_images(img, imgs))
        await plan.execute(run)
        return run.output(self.output_type)

    def _plan(self, task: str, **extras: Any) -> Plan:
        values = {option.key: getattr(self, option.key) for option in self.pattern.options}
        options = {key: value for key, value in values.items() if value is not None}
        return self.pattern.plan(self.agents, task, options, **self._extras(), **extras)

    def _extras(self) -> dict[str, Any]:
        """What the routine takes beyond its options."""
        return {}

    def _check_ahead(self) -> None:
        """Refuse at construction what no task could make right."""
        self._plan(ANY_TASK)

    def _check_settings(self) -> None:
        check_channel(self.channel)
        check_output_type(self.output_type)
        check_name(self.user_name, "user_name")
        checked_caps(self.caps)
        if self.max_workers is not None and not (isinstance(self.max_workers, int) and self.max_workers > 0):
            raise InputError(f"max_workers must be a whole number from 1, not {self.max_workers!r}.")

    def _take_channel(self) -> None:
        if self.channel is None:
            return
        for agent in (*self.agents, *self._extras().values()):
            if isinstance(agent, Profile) and agent.channel is not None:
                agent.channel = None
                log.warning("%s owns the channel, so %s's channel is detached.", self.name, agent.agent_name)

    def _new_run(
        self, on_chunk: OnChunk | None, images: Sequence[str], posted_task: Message | None = None
    ) -> Run:
        self._check_settings()
        self._take_channel()
        caps, on_event = checked_caps(self.caps), self.on_event
        return Run(
            self.channel,
            user_name=self.user_name,
            caps=replace(caps, concurrency=self.max_workers or caps.concurrency),
            on_event=(lambda event: tell_caller(lambda: on_event(event))) if on_event else None,
            on_chunk=on_chunk,
            stream=bool(on_event),
            posted_task=posted_task,
            images=images,
        )
