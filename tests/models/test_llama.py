"""Against a real language model."""

import json

import pytest

from swarms_room import ContextOverflow, Mark
from tests.models.asking import ask


async def test_a_real_model_streams_an_answer(model, llama):
    chunks = []
    question = ask(
        llama, llama.model_name, text="What is the capital of France?", temperature=0, max_tokens=16
    )
    reply = await model.complete(question, chunks.append)
    assert "Paris" in reply.text == "".join(chunks)
    assert reply.usage.input_tokens > 10
    assert reply.usage.cost is None


async def test_a_real_reply_is_cut_at_its_limit(model, llama):
    reply = await model.complete(
        ask(llama, llama.model_name, text="Tell a story.", temperature=0, max_tokens=3)
    )
    assert (reply.marks, reply.usage.output_tokens) == ((Mark.LENGTH,), 3)


async def test_a_real_server_enforces_a_schema(model, llama):
    vote = {"vote": {"enum": ["red", "blue"]}}
    schema = {"type": "object", "properties": vote, "required": ["vote"], "additionalProperties": False}
    reply = await model.complete(ask(llama, llama.model_name, temperature=0, schema=schema))
    assert json.loads(reply.text)["vote"] in ("red", "blue")


@pytest.mark.parametrize("on_text", [None, print], ids=["plain", "streamed"])
async def test_a_real_overflow_tells_the_window(model, llama, on_text):
    with pytest.raises(ContextOverflow) as caught:
        await model.complete(ask(llama, llama.model_name, text="word " * 5000), on_text)
    assert caught.value.window == llama.window
