import asyncio
import os

from swarms_room import Agent, Completion, Model, Run, Usage, get_pattern


def agent(name="A", **settings):
    return Agent(name, **{"system_prompt": f"You are {name}.", "model_name": "gpt-5.4", **settings})


def agents(names, **settings):
    return [agent(name, **settings) for name in names]


def unlisted_model():
    """A name of its own, as a window that a provider has shown is remembered for the process."""
    return f"openai/local-{os.urandom(4).hex()}"


def said(rows):
    return [f"{row.get('role') or row['agent_name']}: {row['content']}" for row in rows]


def turns(body):
    return [(turn["role"], turn["content"]) for turn in body["messages"] if turn["role"] != "system"]


def of_type(events, kind):
    return [event for event in events if isinstance(event, kind)]


def start(name, cast, tasks, channel=None, options=None, **settings):
    """Run a pattern as the app does. Returns the asyncio task and the list that its events go to."""
    events = []
    run = Run(channel, on_event=events.append, stream=True, **settings)
    plan = get_pattern(name).plan(cast, tasks, options)
    return asyncio.create_task(plan.execute(run, always_post_task=True)), events


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


class Recorder(Model):
    """Answers in this process with the given chunks, and keeps the requests."""

    def __init__(self, *chunks):
        self.chunks = chunks or ("Noted.",)
        self.requests = []

    async def complete(self, request, on_text=None):
        self.requests.append(request.messages)
        for chunk in self.chunks if on_text else ():
            on_text(chunk)
        return Completion("".join(self.chunks), Usage())
