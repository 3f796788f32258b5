"""The package as pip installs it, away from the checkout."""

import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest

from tests.support.bare_sqlite import bare_post, sql
from tests.support.fake_model import fake_model  # noqa: F401
from tests.support.services import ROOT, eventually
from tests.support.terminal import terminal  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs tmux")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """`swarms-tui` from an sdist, in an environment that borrows only this one's dependencies."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path], cwd=ROOT, check=True
    )
    venv.create(folder := tmp_path / "env", with_pip=True, symlinks=True)
    # A folder that a .pth file names has its own .pth files passed over, and the checkout with them.
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    subprocess.run([folder / "bin" / "pip", "install", *offline, *tmp_path.glob("*.tar.gz")], check=True)
    for package in ("swarms_room", "swarms_tui"):
        assert (packages / package / "py.typed").exists()
    return [str(folder / "bin" / "swarms-tui")]


def test_the_installed_app_has_its_themes_and_runs_a_pattern(command, terminal, fake_model, tmp_path):
    bare_post(db := tmp_path / "chat.db", "Welcome.", speaker="Bo")
    app = terminal(f"sqlite:///{db}", "--theme", "paper", program=command)
    app.sees("Welcome.")
    background = tomllib.loads((ROOT / "themes" / "paper.toml").read_text())["colors"]["background"]
    drawn = "48;2;" + ";".join(map(str, bytes.fromhex(background[1:])))
    eventually(lambda: drawn in app.tmux("capture-pane", "-p", "-e"))
    app.keys("A tagline, please", "F2")
    app.sees("model calls")
    app.keys("Enter")
    eventually(lambda: len(sql(db, "SELECT * FROM messages")) == 4, seconds=90)
    assert sql(db, "SELECT agent_name FROM messages") == [("Bo",), ("Ana",), ("Writer",), ("Editor",)]
    app.sees(sql(db, "SELECT content FROM messages")[-1][0])
    assert len(fake_model.requests) == 2
    app.keys("C-q")
    app.sees("[exit 0]")
