"""Adding, editing, muting and removing agents."""

from ..screens.agents import AgentList
from ..screens.chat import ChatScreen
from ..session.roster import Roster


async def agents(chat: ChatScreen, _: str) -> None:
    await chat.ask(AgentList(Roster(chat.session)))
