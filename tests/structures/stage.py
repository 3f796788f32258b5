"""A model in this process that keeps its requests, and small things that the tests share."""

import asyncio
import inspect
import json
from collections import Counter

from swarms_room import Agent, Completion, Model, ModelError, Usage

DOWN = ModelError("the provider said no")


class Stage(Model):
    """`lines` maps an agent's name to a reply, or a list of them whose last repeats.

    A reply is text, a dict for JSON, an error, `None` for `<name> says <k>`, or a function of the request.
    """

    def __init__(self, lines=None, **more):
        self.lines = {**(lines or {}), **more}
        self.requests = []
        self.active = self.peak = 0
        self._turns = Counter()

    def agents(self, names, **settings):
        return [Agent(name, llm=self, **settings) for name in names]

    def read_by(self, name):
        """The text of each request that went to `name`."""
        mine = [request for request in self.requests if request.agent_name == name]
        return ["\n".join(turn["content"] for turn in request.messages) for request in mine]

    async def complete(self, request, on_text=None):
        self.requests.append(request)
        name = request.agent_name
        self._turns[name] += 1
        turn, line = self._turns[name], self.lines.get(name)
        if isinstance(line, list):
            line = line[min(turn, len(line)) - 1]
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            await asyncio.sleep(0)
            line = line(request) if callable(line) else line
            line = await line if inspect.isawaitable(line) else line
        finally:
            self.active -= 1
        if isinstance(line, Exception):
            raise line
        text = json.dumps(line) if isinstance(line, dict) else f"{name} says {turn}" if line is None else line
        if on_text:
            on_text(text)
        return Completion(text, Usage("stage", 300, 100))


async def hang(request):
    await asyncio.Event().wait()


def speakers(rows):
    return [row.get("role") or row["agent_name"] for row in rows]


def orders(*given):
    """Each is an agent's name, its task, and the names that it depends on."""
    listed = [{"agent_name": name, "task": task, "depends_on": needs} for name, task, *needs in given]
    return {"plan": "Split it.", "orders": listed}


def tasks(*given):
    """Each is a title, a priority, and the titles that it depends on."""
    listed = [
        {"title": title, "description": f"Do {title}.", "priority": priority, "depends_on_titles": needs}
        for title, priority, *needs in given
    ]
    return {"plan": "Split it.", "tasks": listed}


def verdict(is_complete, **more):
    return {"is_complete": is_complete, "overall_quality": 8, "summary": "Fair work.", **more}


def bid(score, message="A point."):
    return {"score": score, "message": message}
