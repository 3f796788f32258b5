"""What an agent would be sent, were it mentioned now."""

import json
from functools import partial

from swarms_room import InputError

from ..agents import build_agent, pick_agents
from ..config import AgentConfig
from ..screens.chat import ChatScreen
from ..screens.dialogs import Choice, Picker
from ..screens.reader import Document, Reader
from ..session.session import Session
from ..session.visit import Visit
from .saving import copy


async def inspect(chat: ChatScreen, name: str) -> None:
    session, visit = chat.session, chat.visit
    agents = (
        pick_agents(session.config, [name.removeprefix("@")]) if name else [*session.troupe.agents.values()]
    )
    if not agents:
        raise InputError(f"You have no agents. {chat.keymap.label('agents.edit')} adds one.")
    choices = [Choice(agent, agent.agent_name, agent.description[:40]) for agent in agents]
    if agent := agents[0] if len(agents) == 1 else await chat.ask(Picker("Inspect an agent", choices)):
        load = partial(_request, session, visit, agent)
        if text := await chat.ask(Reader(f"What {agent.agent_name} would be sent", load, "copies as JSON")):
            copy(chat, text)


async def _request(session: Session, visit: Visit, agent: AgentConfig) -> Document:
    # The crew's own object, as the briefing tells an agent from the others by identity.
    awake = (member for member in session.troupe.crew.agents if member.agent_name == agent.agent_name)
    member = next(awake, None) or build_agent(session.config, agent)
    prompt = await visit.room.preview(member)
    model = session.troupe.missing.get(agent.agent_name) or member.endpoint.model_name
    summary = f"{model} · {len(prompt.turns):,} turns · about {prompt.tokens:,} tokens\n" + (
        f"Left out, to fit the window: {prompt.left_out}." if prompt.left_out else "Nothing is left out."
    )
    sections = [(turn["role"], turn["content"]) for turn in prompt.turns]
    as_json = json.dumps(prompt.turns, ensure_ascii=False, indent=2)
    return Document(summary, sections, as_json, is_warning=bool(prompt.left_out))
