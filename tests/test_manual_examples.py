"""Every Python example in the manual runs, and every link between its pages leads somewhere."""

import re
import subprocess
import sys

import pytest

from tests.support.fake_model import fake_model  # noqa: F401
from tests.support.services import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL]
EXAMPLE = re.compile(r"^(<!-- not run: .+ -->\n)?```python\n((?s:.*?))^```", re.MULTILINE)


def examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, fake_model, tmp_path):
    """Each has a folder and names of its own. They share a process, as importing litellm is slow."""
    lines = ["import os, runpy"]
    for number, (excuse, code) in enumerate(examples(page)):
        compile(code, page.name, "exec")
        if not excuse:
            folder = tmp_path / str(number)
            folder.mkdir()
            (folder / "example.py").write_text(code, encoding="utf-8")
            lines.append(f"os.chdir({str(folder)!r}); runpy.run_path('example.py', run_name='__main__')")
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.+)", prose(target), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []
