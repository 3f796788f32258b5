"""Both models that stand on litellm, against the fake server."""

import asyncio
import json

import pytest

from swarms_room import Endpoint, LiteLLMModel, Mark, ModelError, ModelInfo, ModelUnavailable
from tests.models.asking import ask, until
from tests.support.fake_model import CUT, Failure, Hold, Reply

SCHEMA = {"type": "object", "properties": {"vote": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}]


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def on_text(request):
    return [].append if request.param else None


async def test_a_reply_has_its_text_usage_and_cost(model, fake_model, on_text):
    fake_model.script(Reply("héllo ", "世界", usage=(1000, 100)))
    request = ask(fake_model, temperature=0.5, extra={"seed": 7})
    reply = await model.complete(request, on_text)
    info = await model.info(request.endpoint)
    assert (reply.text, reply.marks) == ("héllo 世界", ())
    assert (reply.usage.model, reply.usage.input_tokens, reply.usage.output_tokens) == ("gpt-5.4", 1000, 100)
    assert reply.usage.cost == pytest.approx(1000 * info.input_price + 100 * info.output_price)
    [body] = fake_model.requests
    assert (body["messages"], body["temperature"], body["seed"]) == (request.messages, 0.5, 7)


async def test_text_arrives_before_the_reply_ends(model, fake_model):
    hold, chunks = Hold(), []
    fake_model.script(Reply("one", " two", hold, " three"))
    call = asyncio.create_task(model.complete(ask(fake_model), chunks.append))
    await until(lambda: "".join(chunks) == "one two")
    hold.release()
    assert (await call).text == "".join(chunks) == "one two three"


@pytest.mark.parametrize("name", ["openai/smol", "smol", "someone/smol-7b"])
async def test_a_local_model_needs_no_key_and_has_no_known_price(model, fake_model, name):
    request = ask(fake_model, name)
    reply = await model.complete(request)
    assert (reply.text, reply.usage.cost) == ("Writer says 1", None)
    assert fake_model.requests[0]["model"] == name.removeprefix("openai/")
    assert await model.info(request.endpoint) == ModelInfo()


async def test_info_gives_the_window_and_never_a_price_of_zero(model):
    assert (await model.info(Endpoint("gpt-4o"))).window == 128_000
    assert (await model.info(Endpoint("anthropic/claude-invented-9"))).input_price is None
    assert await model.info(Endpoint("nonsense")) == ModelInfo()


@pytest.mark.parametrize(("reason", "mark"), [("length", Mark.LENGTH), ("content_filter", Mark.FILTERED)])
async def test_a_cut_reply_is_marked(model, fake_model, on_text, reason, mark):
    fake_model.script(Reply("Once upon", finish_reason=reason))
    assert (await model.complete(ask(fake_model), on_text)).marks == (mark,)


async def test_an_empty_reply_is_left_for_the_caller_to_judge(model, fake_model, on_text):
    fake_model.script(Reply())
    assert (await model.complete(ask(fake_model), on_text)).text == ""


async def test_tool_calls_come_back_whole(model, fake_model, on_text):
    fake_model.script(Reply(tool_calls=[("add", {"a": 1}), ("add", {"a": 2})]))
    reply = await model.complete(ask(fake_model, tools=TOOLS), on_text)
    calls = [(call.id, call.name, json.loads(call.arguments)) for call in reply.tool_calls]
    assert calls == [("call_0", "add", {"a": 1}), ("call_1", "add", {"a": 2})]
    assert fake_model.requests[0]["tools"] == TOOLS


async def test_a_refused_schema_is_left_out_once(model, fake_model, on_text):
    fake_model.script(Failure(400, "unknown field"), "{}", Failure(400), Failure(400))
    assert (await model.complete(ask(fake_model, "smol", schema=SCHEMA), on_text)).text == "{}"
    first, second = fake_model.requests
    assert first["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "response_format" not in second
    with pytest.raises(ModelError, match="refused"):
        await model.complete(ask(fake_model, "smol", schema=SCHEMA), on_text)
    assert len(fake_model.requests) == 4


async def test_a_provider_gets_a_schema_only_for_a_model_that_takes_one(fake_model):
    for name in ("gpt-4o", "gpt-3.5-turbo"):
        await LiteLLMModel().complete(ask(None, name, schema=SCHEMA))
    assert ["response_format" in body for body in fake_model.requests] == [True, False]


async def test_a_reasoning_model_gets_no_temperature(model, fake_model):
    await model.complete(ask(fake_model, "gpt-5", temperature=0.5))
    assert ["temperature" in body for body in fake_model.requests] == [False]


async def test_a_server_has_to_refuse_temperature_only_once(model, fake_model):
    fake_model.script(Failure(400, "Unsupported value: 'temperature'"))
    for _ in range(2):
        await model.complete(ask(fake_model, "new-reasoner", temperature=0.5))
    assert ["temperature" in body for body in fake_model.requests] == [True, False, False]


async def test_the_token_limit_takes_the_name_that_the_server_asks_for(model, fake_model):
    fake_model.script(Failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."))
    await model.complete(ask(fake_model, "smol", max_tokens=9))
    assert fake_model.requests[1]["max_completion_tokens"] == 9


async def test_cancelling_closes_the_connection(model, fake_model, on_text):
    hold = Hold()
    fake_model.script(Reply("one", hold))
    call = asyncio.create_task(model.complete(ask(fake_model), on_text))
    await until(hold.reached.is_set)
    call.cancel()
    await until(hold.closed_by_client.is_set)
    assert (await model.complete(ask(fake_model))).text == "Writer says 1"


async def test_an_error_in_on_text_is_the_callers_own_and_closes_the_connection(model, fake_model):
    hold = Hold()
    fake_model.script(Reply("one", hold))
    with pytest.raises(KeyError):
        await model.complete(ask(fake_model), {}.__getitem__)
    await until(hold.closed_by_client.is_set)


async def test_text_before_a_cut_is_delivered(model, fake_model):
    hold, chunks = Hold(), []
    fake_model.script(Reply("one", hold, CUT))
    call = asyncio.create_task(model.complete(ask(fake_model), chunks.append))
    await until(lambda: chunks == ["one"])
    hold.release()
    with pytest.raises(ModelUnavailable, match=r"connection to 127.0.0.1:\d+ was lost"):
        await call


async def test_silence_ends_a_call(model, fake_model, on_text):
    fake_model.script(Reply("one", Hold()))
    with pytest.raises(ModelUnavailable, match=r"silent for 0\.3 s"):
        await model.complete(ask(fake_model, timeout=0.3), on_text)


async def test_a_hundred_calls_run_at_once_and_keep_their_own_text(model, fake_model):
    hold = Hold()
    fake_model.reply = lambda body: Reply("I am ", hold, body["messages"][-1]["content"])
    chunks = [[] for _ in range(100)]
    calls = asyncio.gather(
        *(model.complete(ask(fake_model, text=str(n)), chunks[n].append) for n in range(100))
    )
    await until(lambda: fake_model.peak_concurrency == 100)
    hold.release()
    expected = [f"I am {n}" for n in range(100)]
    assert [reply.text for reply in await calls] == ["".join(texts) for texts in chunks] == expected
