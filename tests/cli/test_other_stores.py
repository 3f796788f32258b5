"""The commands on a real room server, PostgreSQL and mail system."""

import json
from itertools import pairwise

import pytest
import tomlkit

from swarms_tui.addresses import remember_token
from tests.support.commands import cli, cli_json, refusal, started
from tests.support.mail_rig import PASSWORD, MailRig
from tests.support.postgres import postgres, postgres_uri  # noqa: F401
from tests.support.server import Server
from tests.support.services import free_port

RUN = ["--agents", "Writer,Editor", "--task", "Go", "--scripted"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def facts(uri):
    return [(row["agent_name"], row["content"], row["time"]) for row in cli_json("tail", uri)]


def test_a_personal_token_decides_the_name(server, monkeypatch, home):
    room = server.room_url("personal")
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.token("Bo"))
    cli("post", room, "hello")
    assert "This token posts as 'Bo'" in refusal("post", room, "forged", "--as", "Ana", code=2)
    cli("run", "one_to_one", room, *RUN)
    rows = [(row["agent_name"], row.get("run_by")) for row in cli_json("tail", room)]
    assert rows == [("Bo", None), ("Bo", None), ("Writer", "Bo"), ("Editor", "Bo")]
    assert [hit["room"] for hit in cli_json("search", server.url, "hello")] == ["personal"]
    cli("copy", room, "mine.db")
    assert "needs the admin token" in refusal("copy", "mine.db", server.url, code=4)
    assert not home.exists()


@pytest.mark.parametrize("command", ["rooms", "tail", "wait", "export", "post hi", "search hi"])
def test_a_server_that_is_down_or_refuses_us_gets_one_line(server, command, monkeypatch):
    name, *rest = command.split()
    refusal(name, server.url, *rest, code=4)
    monkeypatch.setenv("SWARMS_TUI_TOKEN", "hunter2")
    assert "hunter2" not in refusal(name, server.url, *rest, code=4)
    assert "hunter2" not in refusal(name, f"http://127.0.0.1:{free_port()}", *rest, code=5)


def test_a_run_on_a_server_that_is_down_ends_at_once():
    refusal("run", "one_to_one", f"http://127.0.0.1:{free_port()}", *RUN, code=5)


def test_following_outlasts_a_restart_with_a_remembered_token(server):
    room = server.room_url("followed")
    remember_token(server.url, server.token("Cy"))
    cli("post", room, "before")
    with started("tail", room, "-f", "--json") as process:
        assert json.loads(process.stdout.readline())["content"] == "before"
        server.kill()
        cli("post", f"{server.store_uri}#followed", "meanwhile")
        server.start()
        cli("post", room, "after")
        assert [json.loads(process.stdout.readline())["content"] for _ in range(2)] == ["meanwhile", "after"]


def test_a_room_keeps_its_speakers_and_times_through_a_server_and_postgres(server, postgres_uri, monkeypatch):
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.admin_token)
    cli("run", "one_to_one", "chat.db#moved", *RUN)
    route = ["chat.db#moved", server.room_url("moved"), f"{postgres_uri}#moved", "back.db#moved"]
    for source, target in pairwise(route):
        assert [cli_json("copy", source, target)[0]["copied"] for _ in range(2)] == [3, 0]
        assert facts(target) == facts(route[0])


def test_a_mail_account_of_the_config_starts_a_thread_and_goes_on_in_it(home, monkeypatch):
    with MailRig() as mail:
        account = mail.account(mail.new_user("ana")) | {"password_env": "WORK_PASSWORD"}
        home.mkdir()
        (home / "config.toml").write_text(tomlkit.dumps({"accounts": {"work": account}}))
        assert "WORK_PASSWORD" in refusal("rooms", "smtp://work", code=2)
        monkeypatch.setenv("WORK_PASSWORD", PASSWORD)
        thread = cli("post", f"smtp://work?to={mail.new_user('bo')}&subject=Plans", "first").stdout.strip()
        cli("post", thread, "second", "--as", "CI")
        rows = [(row["agent_name"], row["content"]) for row in cli_json("tail", thread)]
        assert rows == [("ana", "first"), ("CI", "second")]
        assert [(room["uri"], room["title"]) for room in cli_json("rooms", "smtp://work")] == [
            (thread, "Plans")
        ]
