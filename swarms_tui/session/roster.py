"""Adding, changing and removing agents. Each change is saved, and takes effect, at once."""

import asyncio
from collections.abc import Mapping

from swarms_room import InputError, skeleton

from ..agents import model_choice
from ..config import AgentConfig, agent_config, remove_agent, save_agent
from .session import Session

_NUMBERS = {"temperature": float, "max_tokens": int}
_TEXTS = ("agent_name", "description", "system_prompt")


class Roster:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def agents(self) -> Mapping[str, AgentConfig]:
        return self._session.troupe.agents

    def model_of(self, agent: AgentConfig) -> str | None:
        return model_choice(self._session.config, agent).model_name

    def lack(self, name: str) -> str | None:
        """Why this agent cannot call a model."""
        return self._session.troupe.missing.get(name)

    async def save(self, before: AgentConfig | None, typed: Mapping[str, str]) -> str:
        """Apply a form's edits, and return the agent's name. An error about one key starts with that key."""
        kept = before.model_dump() if before else {"agent_name": ""}
        values = kept | {key: _parsed(key, text.strip()) for key, text in typed.items()}
        if not values["agent_name"]:
            raise InputError("agent_name: An agent needs one.")
        agent = agent_config(**values)
        replacing = before.agent_name if before else None
        if agent.agent_name != replacing:
            self._check_name(agent.agent_name, replacing)
        await self._save(agent, replacing)
        return agent.agent_name

    async def set_muted(self, agent: AgentConfig, muted: bool) -> None:
        await self._save(agent.model_copy(update={"muted": muted}), agent.agent_name)

    async def remove(self, name: str) -> None:
        self._session.configure(await asyncio.to_thread(remove_agent, self._session.config_path, name))

    async def _save(self, agent: AgentConfig, replacing: str | None) -> None:
        path = self._session.config_path
        self._session.configure(await asyncio.to_thread(save_agent, path, agent, replacing))

    def _check_name(self, name: str, replacing: str | None) -> None:
        session = self._session
        if "," in name:
            raise InputError("agent_name: A comma parts the names in a cast, so a name cannot hold one.")
        known = session.speakers(session.current) if session.current else {}
        people = [other for other, who in known.items() if who in ("person", "here", "you")]
        taken = {other: "another agent" for other in self.agents if other != replacing}
        taken |= dict.fromkeys([session.me, *people], "a person here")
        for other, who in taken.items():
            if skeleton(other) == skeleton(name):
                raise InputError(f"agent_name: {name} could be taken for {other}, {who}.")


def _parsed(key: str, text: str) -> object:
    if key in _TEXTS:
        return text
    try:
        return _NUMBERS.get(key, str)(text) if text else None
    except ValueError:
        raise InputError(f"{key}: Give a {'whole ' * (_NUMBERS[key] is int)}number.") from None
