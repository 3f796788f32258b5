"""What a turn would read and what a run would cost, worked out before anything is spent."""

from ..channels.awaitable import AwaitableChannel
from ..models.base import ModelInfo
from ..patterns.definition import Plan
from ..profile import Profile
from ..run import default_model
from ..turns.history import ChannelHistory, estimate_tokens
from ..turns.prompt import Brief, Prompt, build_prompt
from ..turns.turn import reply_room, window_of
from .crew import Crew

_USUAL_REPLY_TOKENS = 500


async def preview(agent: Profile, crew: Crew, channel: AwaitableChannel) -> Prompt:
    system = "\n\n".join(filter(None, (agent.system_prompt, crew.briefing(agent))))
    tokens = _input_room(agent, await _info(agent, crew))
    return await build_prompt(agent.agent_name, system, Brief(ChannelHistory(channel)), tokens)


async def estimate(plan: Plan, crew: Crew, channel: AwaitableChannel) -> float | None:
    """As if each call read the room and half of the run's own replies, and gave a reply of usual length."""
    if (calls := plan.calls()) is None:
        return None
    most, history, prices = calls[1], ChannelHistory(channel), []
    for agent in plan.agents:
        info = await _info(agent, crew)
        if not (info.input_price and info.output_price):
            return None
        room = _input_room(agent, info)
        reply = min(agent.max_tokens or _USUAL_REPLY_TOKENS, _USUAL_REPLY_TOKENS)
        read = sum(entry.tokens for entry in (await history.newest(room)).entries)
        read += estimate_tokens(f"{agent.system_prompt}{plan.task}") + reply * (most - 1) // 2
        prices.append(min(read, room) * info.input_price + reply * info.output_price)
    return most * sum(prices) / len(prices)


async def _info(agent: Profile, crew: Crew) -> ModelInfo:
    return await (agent.llm or crew.model or default_model()).info(agent.endpoint)


def _input_room(agent: Profile, info: ModelInfo) -> int:
    window = window_of(agent, info)
    return window - reply_room(agent, window)
