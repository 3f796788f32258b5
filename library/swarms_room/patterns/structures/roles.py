"""Agents that a structure brings itself: a director, a planner, a judge, an aggregator."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import InputError
from ...lookalikes import check_not_people, skeleton
from ...messages import check_name
from ...profile import Profile
from ...run import Run
from ..definition import Option


@dataclass(frozen=True, slots=True)
class Role:
    name: str
    duty: str

    def model_option(self, key: str) -> Option:
        return Option(key, f"{self.name} model", "", hint="Blank for the first agent's model.")

    async def cast(
        self,
        run: Run,
        members: Sequence[Profile],
        model_name: str = "",
        *,
        name: str | None = None,
        prompt: str | None = None,
        given: Profile | None = None,
    ) -> Profile:
        """`given`, or an agent made for this role. Our own name for it gives way to one that is taken."""
        if given is not None:
            return await _admitted(run, members, given)

        def named(agent_name: str) -> Profile:
            return _like(members, model_name, agent_name, prompt or f"You are {agent_name}. {self.duty}")

        if name not in (None, self.name):
            return await _admitted(run, members, named(str(name)))
        try:
            return await _admitted(run, members, named(self.name))
        except InputError:
            return await _admitted(run, members, named(f"{self.name} (built in)"))

    def check(self, members: Sequence[Profile], given: object = None, name: str | None = None) -> None:
        """Refuse an agent or a name, chosen for this role, that cannot serve."""
        if isinstance(given, Profile):
            _check_apart(given.agent_name, members)
        elif given is not None:
            raise InputError(f"The {self.name} must be an Agent, not {given!r}.")
        elif name is not None and name != self.name:
            _check_apart(check_name(name, f"name for the {self.name}"), members)


async def _admitted(run: Run, members: Sequence[Profile], agent: Profile) -> Profile:
    _check_apart(agent.agent_name, members)
    check_not_people([agent.agent_name], [run.user_name])  # The run checks names only if it has a channel.
    await run.check_names([agent])
    return agent


def _check_apart(name: str, members: Sequence[Profile]) -> None:
    if any(skeleton(member.agent_name) == skeleton(name) for member in members):
        raise InputError(f"Two agents are named {name!r}. Give each its own agent_name.")


def _like(members: Sequence[Profile], model_name: str, name: str, prompt: str) -> Profile:
    """An agent that reaches its model as a member does. A member's key is for its own model alone."""
    same_model = (member for member in members if model_name in ("", member.endpoint.model_name))
    if (member := next(same_model, None)) is None:
        return Profile(name, system_prompt=prompt, model_name=model_name)
    return Profile(
        name,
        system_prompt=prompt,
        model_name=member.model_name,
        context_length=member.context_length,
        retry_attempts=member.retry_attempts,
        timeout=member.timeout,
        fallback_models=member.fallback_models,
        llm=member.llm,
        llm_base_url=member.llm_base_url,
        llm_api_key=member.llm_api_key,
        llm_args=member.llm_args,
    )
