import asyncio

from swarms_room import Endpoint, Request
from tests.support.services import eventually


def ask(server, model_name="gpt-5.4", key=None, text="Hello", name="Writer", **options):
    """A request to `server`, which is a base URL or has one."""
    endpoint = Endpoint(model_name, getattr(server, "base_url", server), key)
    turns = [{"role": "system", "content": f"You are {name}."}, {"role": "user", "content": text}]
    return Request(endpoint, turns, **options)


async def until(check):
    return await asyncio.to_thread(eventually, check, 120)
