"""Tool calls wait here for the person who runs the agent."""

import asyncio

from ..screens.chat import ChatScreen
lazy from ..screens.approval import Approval

_QUIET_SECONDS = 0.7


class Approvals:
    def __init__(self, chat: ChatScreen) -> None:
        self._chat = chat
        self._one_at_a_time = asyncio.Lock()
        self._allowed: set[tuple[str, str]] = set()

    async def ask(self, agent_name: str, tool: str, arguments: str) -> bool:
        async with self._one_at_a_time:
            if (agent_name, tool) in self._allowed:
                return True
            await self._pause_in_typing()
            dialog = Approval(agent_name, tool, arguments)
            try:
                answer = await self._chat.ask(dialog)
            finally:
                dialog.answer(None)  # The run may have been stopped meanwhile.
        if answer == "always":
            self._allowed.add((agent_name, tool))
        return answer in ("once", "always")

    async def _pause_in_typing(self) -> None:
        """The dialog takes the keys, so it waits until they are meant for nothing else."""
        chat = self._chat
        while True:
            text = chat.composer.text
            await asyncio.sleep(_QUIET_SECONDS)
            if text == chat.composer.text and chat.app.screen is chat:
                return
