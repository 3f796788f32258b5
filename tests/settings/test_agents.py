import importlib.util
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from swarms_room import InputError, ModelError, ModelUnavailable
from swarms_tui.agents import agent_configs, build_agent, caps, missing_model, pick_agents
from swarms_tui.config import AgentConfig, Config, Limits
from swarms_tui.providers import PROVIDERS, list_models, provider_of
from tests.support.services import free_port

PLAIN = AgentConfig(agent_name="A")
LOCAL = "http://127.0.0.1:8080/v1"


@pytest.fixture(autouse=True)
def no_other_credentials(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)


def test_litellm_knows_the_price_of_each_default_model():
    folder = Path(importlib.util.find_spec("litellm").origin).parent
    known = json.loads((folder / "model_prices_and_context_window_backup.json").read_bytes())
    for provider in PROVIDERS:
        assert known[provider.default_model]["mode"] == "chat"
        assert known[provider.default_model]["output_cost_per_token"] > 0
        assert provider_of(provider.default_model) == provider


def test_starters_use_whichever_provider_has_a_key(monkeypatch):
    config = Config()
    writer = agent_configs(config)[0]
    monkeypatch.setenv("OPENAI_API_KEY", "")
    assert "Writer has no model" in missing_model(config, writer)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret")
    assert missing_model(config, writer) is None
    assert build_agent(config, writer).model_name.startswith("claude")


def test_the_default_url_and_key_go_only_with_the_default_model(monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret\n")
    config = Config(model_name="openai/smol", llm_base_url=LOCAL, api_key_env="MY_KEY")

    def endpoint(**own):
        agent = build_agent(config, AgentConfig(agent_name="A", **own))
        assert "secret" not in repr(agent)
        return agent.model_name, agent.llm_base_url, agent.llm_api_key

    assert endpoint() == ("openai/smol", LOCAL, "secret")
    assert endpoint(model_name="gpt-5.4") == ("gpt-5.4", None, None)
    assert endpoint(llm_base_url="http://other/v1") == ("openai/smol", "http://other/v1", None)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"model_name": "gpt-5.4"}, "A uses gpt-5.4, which needs a key in OPENAI_API_KEY."),
        ({"model_name": "x/y", "api_key_env": "MY_KEY"}, "A needs a key in MY_KEY, which is not set."),
        ({"llm_base_url": LOCAL}, "A has no model: set model_name in the config."),
        ({"model_name": "openai/smol", "llm_base_url": LOCAL}, None),
        ({"model_name": "ollama/llama3"}, None),
    ],
)
def test_what_is_missing_is_said_in_one_line(config, expected):
    assert missing_model(Config(**config), PLAIN) == expected


def test_agents_are_picked_by_name_or_by_cast():
    config = Config(casts={"review": ["Critic", "Editor"]})
    picked = pick_agents(config, ["writer", "review"])
    assert [agent.agent_name for agent in picked] == ["Writer", "Critic", "Editor"]
    with pytest.raises(InputError, match="Did you mean 'review'"):
        pick_agents(config, ["reveiw"])


def test_caps_come_from_the_limits():
    found = caps(Config(limits=Limits(calls=3, tokens=False, cost=0.5, concurrency=2)))
    assert (found.calls, found.tokens, found.cost, found.concurrency) == (3, None, 0.5, 2)


def test_a_local_server_is_asked_for_its_models(tmp_path):
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1" / "models").write_text('{"data": [{"id": "smol:135m"}]}')
    (tmp_path / "models").write_text("<html>")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            assert list_models(f"{url}/v1/") == ["openai/smol:135m"]
            with pytest.raises(ModelError, match="no list of models"):
                list_models(url)
            with pytest.raises(ModelError, match="answered 404"):
                list_models(f"{url}/v2")
        finally:
            server.shutdown()
    with pytest.raises(ModelUnavailable, match="Is the server running"):
        list_models(f"http://127.0.0.1:{free_port()}/v1")
