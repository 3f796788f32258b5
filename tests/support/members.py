"""People in a room, without the app."""

import asyncio
import time

from swarms_room import Agent, Arrived, Completion, Crew, Model, Notice, Room, Usage


class Member:
    def __init__(self, store, name, room="default", **settings):
        self.news = []
        self.room = Room(store, room, name, self.news.append, **settings)

    def heard(self, kind):
        return [news for news in self.news if isinstance(news, kind)]

    @property
    def seen(self):
        """The room as this member has been told it, as (speaker, text)."""
        rows = []
        for arrived in self.heard(Arrived):
            if arrived.page.reset:
                rows.clear()
            rows += [(message.agent_name, message.content) for message in arrived.page.messages]
        return rows

    @property
    def notices(self):
        return [notice.text for notice in self.heard(Notice)]

    async def idle(self):
        await until(lambda: not self.room.pending and not self.room.runs)


class Puppet(Model):
    """Answers with `say(request)`: text, or a list of chunks and events to wait for."""

    def __init__(self, say):
        self.say = say
        self.requests = []

    async def complete(self, request, on_text=None):
        self.requests.append(request)
        said = self.say(request)
        steps = [said] if isinstance(said, str) else said
        for step in steps:
            if not isinstance(step, str):
                await step.wait()
            elif on_text:
                on_text(step)
        return Completion("".join(step for step in steps if isinstance(step, str)), Usage(None, 10, 10))


def crew(model, *names, **settings):
    return Crew([Agent(name) for name in names], model, **settings)


async def until(check, seconds=30):
    """Return the first true value of `check()`. The deadline is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {check}"
        await asyncio.sleep(0.01)
    return value
