"""The agents of a config that lists none."""

from .schema import AgentConfig, Config

_STARTERS = {
    "Writer": (
        "Drafts whatever is asked for.",
        "You are a writer in a group chat. Draft what is asked for, plainly and no longer than it needs "
        "to be. When you get feedback, answer with the improved draft.",
    ),
    "Editor": (
        "Tightens a draft and fixes its faults.",
        "You are an editor in a group chat. Take the latest draft and make it clearer, shorter and "
        "correct, keeping its voice. Give the edited text, then one line on what you changed.",
    ),
    "Critic": (
        "Finds the weak points.",
        "You are a critic in a group chat. Name the three most serious weaknesses of the latest "
        "proposal at most, each with a concrete fix. If it is good, say so and stop.",
    ),
}


def agent_configs(config: Config) -> list[AgentConfig]:
    """The config's agents in order, else the starters. `agents = []` means none at all."""
    if "agents" in config.model_fields_set:
        return list(config.agents)
    return [
        AgentConfig(agent_name=name, description=description, system_prompt=prompt)
        for name, (description, prompt) in _STARTERS.items()
    ]
