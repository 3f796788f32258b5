"""Agents that each answer a task alone: side by side, and posted in the order given."""

import asyncio
from collections.abc import Iterable

from ..errors import ModelError
from ..messages import Message
from ..profile import Profile
from ..run import Run, task_message
from ..turns.history import ChannelHistory
from ..turns.prompt import Brief
from ..turns.turn import Reply


async def answer_alone(run: Run, jobs: Iterable[tuple[Profile, str]]) -> list[Message | ModelError]:
    """Each job's post, or why there is none. An agent starts its next job once its last is posted."""
    results: list[Message | ModelError] = []
    under_way: dict[int, asyncio.Task[Reply]] = {}

    async def post_oldest() -> None:
        oldest = next(iter(under_way))
        try:
            results.append(await run.say(await under_way[oldest]))
        except ModelError as error:
            results.append(error)
        del under_way[oldest]

    try:
        for agent, task in jobs:
            # Agents that brought the same channel read one another there, so they take turns too.
            lane = id(agent.channel if run.own_channel(agent) else agent)
            while lane in under_way:
                await post_oldest()
            under_way[lane] = asyncio.create_task(_ask(run, agent, task))
        while under_way:
            await post_oldest()
    except asyncio.CancelledError:
        for turn in under_way.values():
            turn.cancel()
        raise
    finally:
        # After a cap, the calls under way finish, and the run posts their replies as it ends.
        await asyncio.gather(*under_way.values(), return_exceptions=True)
    return results


async def _ask(run: Run, agent: Profile, task: str) -> Reply:
    if channel := run.own_channel(agent):
        asked = task_message(agent.user_name, task)
        await channel.append_once(asked)
        return await run.ask(agent, reads=Brief(ChannelHistory(channel), asked, repeat_task=True))
    return await run.ask(agent, task, reads=())
