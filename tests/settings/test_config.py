import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarms_room import InputError
from swarms_tui.agents import agent_configs
from swarms_tui.config import (
    AgentConfig,
    AgentMailAccount,
    ConfigError,
    agent_config,
    load_config,
    remove_agent,
    save_agent,
    save_cast,
    set_value,
)
from swarms_tui.identity import my_name

SAMPLE = Path(__file__).parents[1] / "formats" / "config-1.toml"
SECRET = "gsk_Hunter2Hunter2"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(SAMPLE, tmp_path / "config.toml"))


def names(config):
    return [agent.agent_name for agent in agent_configs(config)]


def test_the_sample_of_version_1_opens_whole():
    config = load_config(SAMPLE)
    assert (config.name, config.theme, config.notify, config.kitty_keys) == (
        "Ana",
        "paper",
        "terminal",
        False,
    )
    assert config.keys == {"room.search": "ctrl+s"}
    assert (config.limits.hops, config.limits.cost, config.limits.hourly_cost) == (2, None, 2.5)
    assert config.agents[0].system_prompt == "You write short taglines.\nKeep them honest."
    assert (config.agents[1].muted, config.agents[1].allowed_tools) == (True, ["read_file"])
    assert config.casts == {"pair": ["Writer", "研究员"]}
    assert config.accounts["work"].smtp_port == 465
    assert isinstance(config.accounts["bot"], AgentMailAccount)
    assert config.mcp_servers["files"].env == ["FILES_TOKEN"]


def test_without_a_file_there_are_starters_and_every_limit_is_on(home):
    config = load_config()
    assert names(config) == ["Writer", "Editor", "Critic"]
    assert all(value for _, value in config.limits)
    assert not home.exists()


def test_a_file_saved_on_windows_means_the_same_and_keeps_its_line_ends(path):
    path.write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    assert load_config(path) == load_config(SAMPLE)
    assert my_name(None, path) == "Ana"
    assert set_value(path, "limits.calls", 7).agents == load_config(SAMPLE).agents
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('modelname = "x"', "Unknown key 'modelname'. Did you mean 'model_name'?"),
        ("[limits]\ncalls = 0", "limits.calls: Input should be greater than 0."),
        ("[limits]\ncalls = true", "limits.calls: It should be a whole number"),
        ("[limits]\ncost = nan", "limits.cost: Input should be a finite number."),
        ('notify = "loud"', "notify: Input should be 'bell', 'terminal' or 'off'."),
        ('name = " "', "name: A name must be text that is not blank"),
        ("[[agents]]\nmuted = true", "agents[1].agent_name: This key is required."),
        ('[agents]\nagent_name = "A"', "agents: It should be a list"),
        ('[[agents]]\nagent_name = "All"', "agents[1].agent_name: @all addresses every agent"),
        ('agents = [{agent_name = "A"}, {agent_name = "a"}]', "agents[2].agent_name: 'a' is already another"),
        ('name = "A"\n[[agents]]\nagent_name = "A"', "'A' is already your own name."),
        ('[[agents]]\nagent_name = "A"\nmcp_servers = ["x"]', "mcp_servers: Unknown MCP server 'x'."),
        (
            '[accounts.w]\nfrom_address = "a@b"\nsmtp_host = "h"',
            "accounts.w.imap_host: This key is required.",
        ),
        ('llm_base_url = "localhost:8080"', "llm_base_url: Give a whole URL"),
        ("name = Ana", "it is not valid TOML: Invalid value (at line 1, column 8)."),
        ("version = 2\nnew_key = 1", "version 2 is for a newer swarms-tui."),
        ("a = " + "[" * 2000, "nested too deeply"),
        ("#" * 4_000_001, "a config can have 4,000,000 bytes"),
        (f'api_key = "{SECRET}"', "Did you mean 'api_key_env'?"),
        (f'api_key_env = "{SECRET}"', "api_key_env: Give the name of an environment variable"),
        (f"api_key_env = {SECRET}", "not valid TOML"),
        (f'llm_base_url = "https://me:{SECRET}@host/v1"', "llm_base_url: A URL cannot hold a secret."),
        (f'[accounts.w]\npassword = "{SECRET}"', "accounts.w: Unknown key 'password'. Did you mean"),
        (
            f'[mcp_servers.x]\ncommand = "x"\nenv = ["KEY={SECRET}"]',
            "mcp_servers.x.env[1]: Give only the name",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_the_file_the_key_and_the_cause_but_no_secret(path, text, expected):
    path.write_text(text)
    with pytest.raises(ConfigError) as caught:
        load_config(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert expected in message
    assert SECRET not in message
    assert "\n" not in message


def test_a_named_file_must_exist_and_be_utf_8(path):
    with pytest.raises(ConfigError, match="No such file"):
        load_config(path.with_name("other.toml"))
    path.write_text('name = "Zoë"', "utf-16")
    with pytest.raises(ConfigError, match="not UTF-8"):
        load_config(path)


def test_edits_change_only_what_they_must(path):
    writer = load_config(path).agents[0]
    save_agent(path, writer.model_copy(update={"agent_name": "Poet"}), replacing="Writer")
    set_value(path, ("keys", "room.search"), "f7")
    expected = SAMPLE.read_text().replace('"Writer"', '"Poet"').replace("ctrl+s", "f7")
    assert path.read_text() == expected


def test_a_value_set_back_to_its_default_leaves_the_file(path):
    config = save_agent(path, AgentConfig(agent_name="研究员"), replacing="研究员")
    assert config.agents[1] == AgentConfig(agent_name="研究员")
    assert set_value(path, "theme", None).theme is None
    assert "muted" not in path.read_text()


def test_editing_a_starter_writes_out_all_three():
    editor = agent_configs(load_config())[1]
    config = save_agent(None, editor.model_copy(update={"muted": True}), replacing="Editor")
    assert [(agent.agent_name, agent.muted) for agent in config.agents] == [
        ("Writer", False),
        ("Editor", True),
        ("Critic", False),
    ]
    assert set_value(None, "name", "Ana").name == "Ana"


def test_removed_agents_leave_their_casts_and_the_starters_stay_away(path):
    assert remove_agent(path, "Writer").casts == {"pair": ["研究员"]}
    config = remove_agent(path, "研究员")
    assert (names(config), config.casts) == ([], {})
    assert names(save_agent(path, AgentConfig(agent_name="New"))) == ["New"]


@pytest.mark.parametrize("order", ["ABC", "CBA", "BCA"])
def test_removing_an_agent_keeps_the_comments_below_it(path, order):
    path.write_text(
        "".join(f'# About {name}\n[[agents]]\nagent_name = "{name}"\n\n' for name in "ABC") + "# End\n"
    )
    for name in order:
        remove_agent(path, name)
        assert all(comment in path.read_text() for comment in ("# About B\n", "# About C\n", "# End\n"))


def test_agents_written_inline_can_be_edited(path):
    path.write_text('agents = [{agent_name = "A"}]\n')
    save_agent(path, AgentConfig(agent_name="B", system_prompt="two\nlines"))
    assert names(remove_agent(path, "A")) == ["B"]


def test_a_refused_edit_changes_nothing(path):
    with pytest.raises(ConfigError, match="already another agent's name"):
        save_agent(path, AgentConfig(agent_name="writer"))
    with pytest.raises(InputError, match="Did you mean 'Writer'"):
        remove_agent(path, "Writr")
    with pytest.raises(InputError, match=r"^temperature: Input should be less than or equal to 2\.$"):
        agent_config(agent_name="A", temperature=3)
    assert path.read_bytes() == SAMPLE.read_bytes()


def test_an_edit_keeps_a_link_and_the_permissions(path):
    path.chmod(0o640)
    link = path.with_name("link.toml")
    link.symlink_to(path)
    save_cast(link, "v1.0 team", ["Writer"])
    assert link.is_symlink()
    assert load_config(path).casts["v1.0 team"] == ["Writer"]
    assert path.stat().st_mode & 0o777 == 0o640
    assert sorted(file.name for file in path.parent.iterdir()) == ["config.toml", "home", "link.toml"]


def test_edits_at_the_same_time_all_land(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: save_cast(path, f"cast{n}", ["Writer"]), range(8)))
    assert len(load_config(path).casts) == 9


@settings(max_examples=40)
@given(prompt=st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\\r\n\x1b#")))
def test_any_prompt_is_saved_exactly(tmp_path, prompt):
    path = tmp_path / "config.toml"
    path.write_text("agents = []\n")
    assert (
        save_agent(path, AgentConfig(agent_name="A", system_prompt=prompt)).agents[0].system_prompt == prompt
    )


def test_my_name_is_the_given_one_then_the_configs_then_the_login(path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "login")
    assert [my_name("Bo", path), my_name(None, path), my_name()] == ["Bo", "Ana", "login"]
    path.write_text("name = 7")
    with pytest.raises(ConfigError, match="name: A name must be text"):
        my_name(None, path)
