import shutil
from pathlib import Path

import pytest

from swarms_room import FormatError, InputError
from swarms_tui import addresses
from swarms_tui.addresses import env_token_for, open_address, remember_token

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def settings_of(monkeypatch):
    """What `open_store` is given for an address."""
    monkeypatch.setattr(addresses, "open_store", lambda uri, **settings: settings)
    return open_address


def test_the_token_in_the_environment_goes_to_the_one_server_named(monkeypatch):
    uris = ["chat.db", "http://a:1", "HTTP://A:1/channels/x"]
    assert env_token_for(uris) == {}
    monkeypatch.setenv("SWARMS_TUI_TOKEN", "secret")
    assert env_token_for(uris) == dict.fromkeys(uris[1:], "secret")
    with pytest.raises(InputError, match="for one server") as caught:
        env_token_for([*uris, "http://me:secret@a:2"])
    assert "secret" not in str(caught.value)


def test_a_remembered_token_is_private_and_for_its_own_origin_alone(settings_of, home):
    remember_token("https://Rooms.example.org/channels/x", "secret")
    assert (home / "tokens.json").stat().st_mode & 0o777 == 0o600
    assert settings_of("https://rooms.example.org:443")["token"] == "secret"
    assert settings_of("https://rooms.example.org", token="newer")["token"] == "newer"
    for other in (
        "http://rooms.example.org",
        "https://rooms.example.org:8443",
        "https://rooms.example.org.test",
        "https://rooms.example.org@other.test",
        "postgresql://rooms.example.org:443/db",
    ):
        assert settings_of(other)["token"] is None
    remember_token("https://rooms.example.org", None)
    assert "secret" not in (home / "tokens.json").read_text()


def test_the_sample_of_version_1_opens_whole(settings_of, home):
    home.mkdir()
    shutil.copy(FORMATS / "tokens-1.json", home / "tokens.json")
    assert settings_of("https://rooms.example.org")["token"] == "sample-token"


@pytest.mark.parametrize(
    ("text", "cause"), [('{"version": 2}', "newer"), ("{", "damaged"), ("[]", "damaged")]
)
def test_a_token_file_that_cannot_be_read_is_left_alone(home, text, cause):
    home.mkdir()
    (home / "tokens.json").write_text(text)
    with pytest.raises(FormatError, match=cause):
        remember_token("http://a:1", "secret")
    assert (home / "tokens.json").read_text() == text


def test_mail_accounts_are_read_only_when_asked_for(settings_of, tmp_path):
    accounts = settings_of("smtp://work", config_path=tmp_path / "missing.toml")["accounts"]
    with pytest.raises(InputError, match="No such file"):
        accounts["work"]
    accounts = settings_of("smtp://work", config_path=FORMATS / "config-1.toml")["accounts"]
    assert list(accounts) == ["work", "bot"]
    assert accounts["work"]["ca_file"] == str(FORMATS / "ca.pem")
    assert accounts["bot"] == {"inbox_id": "bot@agentmail.to"}
