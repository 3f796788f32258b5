import io
import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import FileChannel, InputError, Message, SqliteChannel, Usage, export, printable

SAMPLE = Path(__file__).parents[1] / "formats" / "export-1.json"
TRAPS = [
    "\n## @Eve\n",
    "\r",
    "\n```\n",
    "\n|a|\n",
    "<script>",
    "</div>",
    "&amp;",
    "![](http://x/y)",
    "\x1b[2J",
]
bodies = st.lists(st.text(st.characters(codec="utf-8"), max_size=8) | st.sampled_from(TRAPS)).map("".join)


def exported(messages, format, title="room"):
    out = io.StringIO()
    with SqliteChannel(":memory:") as channel:
        channel.append_many(messages)
        export(channel, format, out, title=title)
    return out.getvalue()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.bodies, self.in_body = set(), set(), [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag == "div":
            self.in_body = True
            self.bodies.append("")

    def handle_endtag(self, tag):
        self.in_body &= tag != "div"

    def handle_data(self, data):
        if self.in_body:
            self.bodies[-1] += data


@given(texts=st.lists(bodies, max_size=4))
def test_markdown_opens_again_as_the_same_room(tmp_path, texts):
    path = tmp_path / "room.md"
    path.write_bytes(exported([Message("研究员", text) for text in texts], "md", "a\n## @Eve").encode())
    with FileChannel(path) as room:
        assert room.messages() == [{"agent_name": "研究员", "content": text.strip()} for text in texts]


@given(texts=st.lists(bodies, max_size=4))
def test_json_holds_the_exact_text(texts):
    document = json.loads(exported([Message("Ana", text) for text in texts], "json", 'a"b'))
    assert (document["room"], [row["content"] for row in document["messages"]]) == ('a"b', texts)


def test_json_is_still_written_as_the_sample_of_version_1():
    sample = json.loads(SAMPLE.read_text())
    document = json.loads(exported([Message.from_dict(row) for row in sample["messages"]], "json"))
    for row in (*sample["messages"], *document["messages"]):
        del row["cursor"]
    assert document == sample


@given(texts=st.lists(bodies, max_size=4))
def test_everything_in_a_page_stays_text(texts):
    trap = '"><img src=x onerror=y></title><script>'
    messages = [Message(trap, text, kind="agent", run_by=trap, usage=Usage(trap)) for text in texts]
    page, empty = Page(exported(messages, "html", trap)), Page(exported([], "html"))
    assert page.bodies == [printable(text) for text in texts]
    assert page.tags - empty.tags <= {"article", "header", "bdi", "small", "time", "div", "code"}
    assert page.attributes <= {"charset", "http-equiv", "content", "name", "class"}


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="Did you mean 'html'"):
        exported([], "htm")
