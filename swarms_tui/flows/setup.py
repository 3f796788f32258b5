"""Choosing, testing and saving the default model."""

import asyncio
from functools import partial

from swarms_room import InputError, Mark

from ..agents import model_choice
from ..screens.chat import ChatScreen
from ..screens.setup import Setup
from ..session.model_setup import ModelSetting, save_model, sources, try_model
from ..session.session import Session


async def setup(chat: ChatScreen, _: str) -> None:
    session = chat.session
    if Mark.SCRIPTED in session.troupe.model.marks:
        raise InputError("These agents are scripted. For a real model, quit and run swarms-tui on its own.")

    async def save(setting: ModelSetting) -> None:
        session.configure(await asyncio.to_thread(save_model, session.config_path, setting))

    session.troupe.model.warm_up()
    test = partial(try_model, session.troupe.model)
    if not (setting := await chat.ask(Setup(sources(session.config), test, save))):
        return
    if setting.pasted_key:
        chat.notice(f"The key lasts until you quit. For the next launch, export {setting.variable}.")
        await _renew_environment(session)
    ready = [agent.agent_name for agent in session.troupe.crew.agents]
    next_step = (
        f"Try: @{ready[0]} hello" if ready else f"{chat.keymap.label('agents.edit')} lists your agents."
    )
    chat.notice(f"The default model is {setting.model_name}. {next_step}")
    session.troupe.warm_up()


async def _renew_environment(session: Session) -> None:
    """An agent that names no variable relies on the model process, which has the environment of its start."""
    choices = [model_choice(session.config, agent) for agent in session.troupe.agents.values()]
    relied_on = any(not (choice.api_key_env or choice.base_url) for choice in choices)
    if relied_on and not any(visit.room.runs for visit in session.visits.values()):
        await session.troupe.model.close()
