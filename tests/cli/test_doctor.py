from tests.support.commands import cli, cli_json
from tests.support.fake_model import Failure, fake_model  # noqa: F401
from tests.support.services import free_port


def troubles(findings):
    return {(found["status"], found["topic"]): found for found in findings if found["status"] != "ok"}


def test_a_fresh_home_only_lacks_a_model_and_stays_empty(home):
    assert list(troubles(cli_json("doctor"))) == [("warning", "model")]
    assert not home.exists()


def test_each_problem_comes_with_advice_and_no_secret(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    monkeypatch.setenv("SWARMS_TUI_TOKEN", "hunter2")
    home.mkdir()
    (home / "config.toml").write_text(
        'model_name = "claude-sonnet-5"\napi_key_env = "MY_KEY"\n'
        '[accounts.bot]\ninbox_id = "b@example.org"\n'
        '[mcp_servers.files]\ncommand = "no-such-program hunter2"\nargs = ["hunter2"]\n'
    )
    findings = cli_json("doctor", f"http://127.0.0.1:{free_port()}/?key=hunter2", code=1)
    found = troubles(findings)
    assert list(found) == [("problem", topic) for topic in ("model", "mail", "tools", "store")]
    assert all(finding["advice"] for finding in found.values())
    assert "hunter2" not in str(findings)


def test_a_broken_config_or_state_does_not_hide_the_rest(home):
    cli("post", home / "rooms.db", "hello")
    (home / "config.toml").write_text("nmae = 1")
    (home / "state.db").write_text("not a database" * 20)
    output = cli("doctor", code=1).stdout
    assert all(
        text in output for text in ("Did you mean 'name'?", "state.db is damaged", "rooms.db has 1 room.")
    )


def test_a_model_is_called_only_when_asked_and_once_for_all_its_agents(fake_model):
    cli("doctor")
    assert fake_model.requests == []
    assert "Writer, Editor, Critic answers." in cli("doctor", "--call-models").stdout
    assert len(fake_model.requests) == 1
    fake_model.script(Failure(401, "bad key"))
    assert list(troubles(cli_json("doctor", "--call-models", code=1))) == [("problem", "model")]
