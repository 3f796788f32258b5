import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest
import trustme
from click.testing import CliRunner

from swarms_room import ChannelRefused, FormatError, open_store
from swarms_room.server import Token, Tokens
from swarms_tui.cli import main
from tests.support.server import COMMAND, Server

SAMPLE = Path(__file__).parents[1] / "formats" / "server-records-1.json"


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def join(command):
    """The store that a printed join command opens."""
    variable, program, url, *_ = shlex.split(command)
    assert program == "swarms-tui"
    return open_store(url, token=variable.removeprefix("SWARMS_TUI_TOKEN="))


def test_the_first_serve_invites_its_operator_to_a_store_of_its_own(home):
    with subprocess.Popen([*COMMAND, "serve", "--port", "0", "--as", "Ana"], stdout=subprocess.PIPE) as serve:
        try:
            banner = [serve.stdout.readline().decode() for _ in range(4)]
            assert " at http://127.0.0.1:" in banner[0]
            with join(banner[2]) as ana, join(run("token", "add", "Bo").stdout) as bo:
                assert (ana.whoami(), bo.whoami()) == ("Ana", "Bo")
        finally:
            serve.terminate()
    assert serve.returncode == 0
    assert [path.name for path in home.glob("*.db")] == ["server.db"]
    assert os.name != "posix" or home.stat().st_mode & 0o077 == 0


def test_a_later_serve_makes_no_token_even_if_all_were_revoked(server):
    assert "SWARMS_TUI_TOKEN=swt_" in server.banner
    server.revoke("Olga")
    server.stop()
    assert "swt_" not in server.start().banner


def test_the_operator_is_invited_even_if_others_were_first(tmp_path):
    run("token", "add", "Bo", "--store", tmp_path / "served.db")
    with Server(tmp_path) as server, join(server.banner.splitlines()[2]) as operator:
        assert operator.whoami() == "Olga"


def test_tokens_are_added_listed_and_revoked(tmp_path):
    store = ["--store", tmp_path / "team.db"]
    limits = ["--read-only", "--room", "a b", "--room", "c", "--expires", "2h"]
    guest = json.loads(
        run("token", "add", "Guest", *limits, "--url", "https://x.example", "--json", *store).stdout
    )
    assert guest["join"] == f"SWARMS_TUI_TOKEN={guest['token']} swarms-tui https://x.example --room 'a b'"
    assert guest["expires"] == pytest.approx(time.time() + 7200, abs=300)
    for _ in range(2):
        run("token", "add", "Bo", *store)
    listing = run("token", "list", *store).stdout
    assert listing.splitlines()[0].split("\t")[:4] == [guest["id"], "Guest", "read-only", "a b, c"]
    assert (len(listing.splitlines()), "swt_" in listing) == (3, False)
    assert run("token", "revoke", "Bo", *store).stdout.count("Revoked") == 2
    assert run("token", "revoke", guest["id"], *store).exit_code == 0
    assert run("token", "list", *store).stdout == ""


def test_a_store_without_records_has_its_tokens_in_the_data_folder(tmp_path, home):
    folder = tmp_path / "transcripts"
    folder.mkdir()
    with Server(tmp_path, folder), join(run("token", "add", "Bo", "--store", folder).stdout) as bo:
        assert bo.whoami() == "Bo"
    assert list(folder.iterdir()) == []
    assert len(list(home.glob("server-tokens-*.db"))) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["token", "add", "B0"], "looks like 'Bo'"),
        (["token", "add", "\u200b"], "no visible character"),
        (["token", "add", "Cy", "--expires", "soon"], "such as 90m"),
        (["token", "add", "Cy", "--url", "host"], "must start with http"),
        (["token", "revoke", "Boo"], "Did you mean 'Bo'"),
        (["token", "revoke", "swt_secret"], "Unknown token holder"),
        (["token", "list", "--store", "http://127.0.0.1:1"], "not a server's address"),
        (["serve", "--tls-cert", __file__], "not a PEM certificate"),
        (["serve", "--tls-key", __file__], "needs --tls-cert"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    run("token", "add", "Bo")
    result = run(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
    assert "secret" not in result.stderr


def test_listing_creates_nothing(tmp_path):
    assert run("token", "list").exit_code == 0
    assert run("token", "list", "--store", tmp_path / "typo.db").exit_code == 3
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_gets_one_line_and_does_not_spend_the_operators_token(shared):
    result = subprocess.run([*COMMAND, "serve", "--port", str(shared.port)], capture_output=True, text=True)
    assert result.returncode == 2
    assert re.fullmatch(r"swarms-tui: Cannot listen on .*in use\n", result.stderr)
    assert run("token", "list").stdout == ""


def test_tls_is_served_from_files_and_verified_by_the_client(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    with Server(tmp_path, None, "--tls-cert", tmp_path / "server.pem") as server:
        with pytest.raises(ChannelRefused, match="not trusted"):
            server.open().rooms()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        pages = server.join("Ana").follow(timeout=30)
        server.join("Bo").post("Bo", "over TLS")
        assert [message.content for message in next(pages).messages] == ["over TLS"]
        pages.close()


@pytest.fixture
def sample(tmp_path):
    with open_store(tmp_path / "sample.db") as store:
        for key, value in json.loads(SAMPLE.read_text()).items():
            store.records.add(key, value)
        yield store


def test_the_first_releases_records_are_read_whole(sample):
    tokens = Tokens(sample)
    assert tokens.all() == [
        Token("0a1b2c3d", "Ana", 1800000000.0),
        Token("4e5f6a7b", "Guest", 1800000001.0, True, ("support",), 1900000000.0),
    ]
    assert sorted(tokens.members().people.values()) == ["Ana", "Guest"]
    assert tokens.address() == "http://127.0.0.1:8765"


def test_tokens_from_a_newer_release_are_refused_untouched(sample):
    sample.records.add("token:newer", '{"version": 2}')
    before = sample.records.all()
    with pytest.raises(FormatError, match="newer release"):
        Tokens(sample).add("Bo")
    assert sample.records.all() == before
