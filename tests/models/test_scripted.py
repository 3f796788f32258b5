from typing import Literal

import pytest
from pydantic import BaseModel, Field

from swarms_room import Endpoint, InputError, Mark, Request, ScriptedModel


def request(name="Writer", text="Ana: @Writer name a bakery", **options):
    return Request(Endpoint("any"), [{"role": "user", "content": text}], agent_name=name, **options)


async def texts(model, *names):
    return [(await model.complete(request(name))).text for name in names]


async def test_a_list_is_used_in_turn_and_starts_again():
    assert await texts(ScriptedModel(["one", "two"]), "A", "B", "A") == ["one", "two", "one"]


async def test_a_mapping_gives_each_agent_its_own_lines_and_makes_up_the_rest():
    *scripted, made_up = await texts(ScriptedModel({"A": ["a1", "a2"], "B": "b"}), "A", "B", "A", "B", "C")
    assert scripted == ["a1", "b", "a2", "b"]
    assert "name a bakery" in made_up


async def test_a_function_sees_the_request():
    assert await texts(ScriptedModel(lambda asked: asked.agent_name.upper()), "ana") == ["ANA"]


async def test_a_reply_that_is_not_text_is_refused():
    with pytest.raises(InputError, match="must be text, not dict"):
        await ScriptedModel([{"vote": "red"}]).complete(request())


async def test_replies_stream_by_words_and_are_marked():
    chunks = []
    reply = await ScriptedModel(" one  two\n", delay=0).complete(request(), chunks.append)
    assert chunks == [" one", "  two", "\n"]
    assert reply.marks == (Mark.SCRIPTED,)


async def test_made_up_replies_vary_and_mention_nobody():
    replies = await texts(ScriptedModel(), *["Writer"] * 5)
    assert len(set(replies)) == 5
    assert not any("@" in reply for reply in replies)


class Step(BaseModel):
    worker: Literal["Writer", "Editor"]
    then: Step | None
    parts: list[Step]


class Plan(BaseModel):
    steps: list[Step] = Field(min_length=3, max_length=4)
    score: float = Field(gt=0, lt=1)
    rank: int = Field(gt=6, lt=8)
    debt: int = Field(le=-10)
    code: str = Field(min_length=2, max_length=3)
    essay: str = Field(min_length=80)
    pair: tuple[int, bool]
    tags: set[str]
    notes: dict[str, int]
    rounds: int = 42


async def test_a_made_up_reply_fits_the_schema():
    model = ScriptedModel()
    for _ in range(20):
        reply = await model.complete(request(schema=Plan.model_json_schema()))
        assert Plan.model_validate_json(reply.text, strict=True).rounds == 42
