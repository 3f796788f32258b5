"""A run that a member of a room has started."""

import asyncio
from dataclasses import dataclass

from ..events import RunEnded
from ..patterns.definition import Plan
from ..run import Run


@dataclass(eq=False)
class RoomRun:
    """One of our runs. `ended` is set once it is over, however it ended."""

    run: Run
    pattern: str
    plan: Plan | None
    task: asyncio.Task[None]
    ended: RunEnded | None = None

    async def wait(self) -> RunEnded:
        await asyncio.wait([self.task])
        assert self.ended
        return self.ended
