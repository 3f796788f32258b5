"""An agent with a tool searches your rooms: `python examples/ask_the_archive.py chat.db QUESTION`."""

import sys

from swarms_room import Agent, open_store

uri, question = sys.argv[1:]


def search(words: str) -> list[str]:
    """The newest messages, from any room, that hold all of these words. Use one or two words."""
    with open_store(uri) as store:
        return [f"#{room} {hit.agent_name}: {hit.content}" for room, hit in store.search(words, limit=10)]


archivist = Agent(
    "Archivist",
    system_prompt="You are Archivist. Search before you answer, and say who wrote what you found.",
    model_name="gpt-5.4",
    tools=[search],
    streaming_on=True,
)
archivist.run(question)
