import traceback

import pytest

from swarms_room import ContextOverflow, LiteLLMModel, ModelError, ModelUnavailable
from tests.models.asking import ask
from tests.support.fake_model import KEY, Failure
from tests.support.services import free_port


async def failure(model, request):
    with pytest.raises(ModelError) as caught:
        await model.complete(request, [].append)
    assert str(caught.value).isprintable()
    return caught.value


@pytest.mark.parametrize("status", [429, 500, 502, 503, 529])
async def test_passing_trouble_is_unavailable_and_is_tried_once(model, fake_model, status):
    fake_model.script(Failure(status, headers={"Retry-After": "7"}))
    error = await failure(model, ask(fake_model))
    assert (type(error), error.retry_after, len(fake_model.requests)) == (ModelUnavailable, 7, 1)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Failure(400, "bad\n\x1b[2Jrequest"), "was refused: bad ␛[2Jrequest"),
        (Failure(401), "wants a key"),
        (Failure(402), "out of credit"),
        (Failure(403, "not in your region"), "not in your region"),
        (Failure(404), "does not know the model gpt-5.4"),
        (Failure(429, "insufficient_quota"), "out of credit"),
    ],
)
async def test_lasting_trouble_is_named(model, fake_model, answer, words):
    fake_model.script(answer)
    error = await failure(model, ask(fake_model))
    assert type(error) is ModelError
    assert words in str(error)


@pytest.mark.parametrize(
    ("said", "window"),
    [
        ("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.", 8192),
        ("request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it", 4096),
        ("Input tokens exceed the configured limit of 272,000 tokens.", 272_000),
        ("the request exceeds the available context size", None),
    ],
)
async def test_overflow_tells_the_window(model, fake_model, said, window):
    fake_model.script(Failure(400, said))
    error = await failure(model, ask(fake_model))
    assert (type(error), error.window) == (ContextOverflow, window)


async def test_a_server_that_is_down_is_named(model):
    address = f"127.0.0.1:{free_port()}"
    error = await failure(model, ask(f"http://{address}/v1"))
    assert type(error) is ModelUnavailable
    assert f"Cannot reach {address}" in str(error)


async def test_a_server_named_in_the_environment_is_named_too(fake_model, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("OPENAI_API_BASE", f"http://{address}/v1")
    assert f"Cannot reach {address}" in str(await failure(LiteLLMModel(), ask(None)))


async def test_unusable_settings_are_refused_before_any_call(model, fake_model):
    assert "Unknown model 'gtp5'" in str(await failure(model, ask(None, "gtp5")))
    without_scheme = fake_model.base_url.removeprefix("http://")
    assert "must look like http://" in str(await failure(model, ask(without_scheme)))
    with_login = fake_model.base_url.replace("//", "//ana:hunter2@")
    assert str(await failure(model, ask(with_login))).endswith("with no login.")
    assert "Copy it again" in str(await failure(model, ask(fake_model, key="abc\ndef")))
    assert not fake_model.requests


@pytest.mark.parametrize(("name", "provider"), [("gpt-5.4", "OPENAI"), ("claude-sonnet-4-5", "ANTHROPIC")])
async def test_a_missing_key_names_its_variable(fake_model, monkeypatch, name, provider):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv(f"{provider}_API_BASE", fake_model.base_url)
    error = await failure(LiteLLMModel(), ask(None, name))
    assert type(error) is ModelError
    assert f"Set {provider}_API_KEY" in str(error)


async def test_a_wrong_key_names_its_variable(fake_model):
    fake_model.script(Failure(401, f"Incorrect API key provided: {KEY}"))
    assert str(await failure(LiteLLMModel(), ask(None))).endswith("Check OPENAI_API_KEY.")


@pytest.mark.parametrize("status", [400, 401, 403, 404, 429, 500])
@pytest.mark.parametrize("given", [True, False], ids=["given", "from the environment"])
async def test_an_echoed_key_is_in_no_error_or_log(fake_model, monkeypatch, caplog, capfd, status, given):
    key = "plum7secret9value"
    if not given:
        monkeypatch.setenv("OPENAI_API_KEY", key)
    fake_model.script(Failure(status, f"no luck with {key}, also known as plum7***lue"))
    error = await failure(LiteLLMModel(), ask(None, key=key if given else None))
    assert fake_model.headers[0]["authorization"] == f"Bearer {key}"
    assert "plum7" not in "".join(traceback.format_exception(error)) + caplog.text
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["gpt-5.4", "smol", "groq/llama", "claude-sonnet-4-5", "openrouter/a/b"])
async def test_a_key_from_the_environment_never_goes_to_a_base_url(fake_model, monkeypatch, name):
    variables = ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "GROQ_API_KEY", "OPENROUTER_API_KEY"]
    for variable in [*variables, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]:
        monkeypatch.setenv(variable, "private-value")
    fake_model.script(Failure(401))
    await failure(LiteLLMModel(), ask(fake_model, name))
    assert len(fake_model.headers) == 1
    assert "private-value" not in str(fake_model.headers)


async def test_claude_is_asked_to_cache_the_prompt(fake_model):
    await failure(LiteLLMModel(), ask(fake_model, "claude-sonnet-4-5"))
    assert fake_model.requests[0]["system"][0]["cache_control"] == {"type": "ephemeral"}
