"""Every Python example in the manual runs, and every link between its pages leads somewhere."""

import re
import subprocess
import sys

import pytest

from tests.support.fake_model import fake_model  # noqa: F401
from tests.support.services import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
