"""Each limit that the manual states, at its value and one past it, under caps on memory and time.

The figures are written out, not imported: they are the manual's promise.
"""

import functools
import json
import sys
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest

from swarms_room import (
    Agent,
    ChannelUnavailable,
    InputError,
    LimitError,
    Signal,
    SmtpChannel,
    get_pattern,
    mentions,
    new_id,
    open_channel,
    open_store,
)
from swarms_room.channels.file.format import parse_messages
from swarms_room.images import load_images
from swarms_room.patterns.structures.flow import parse_edges, parse_flow
from swarms_room.server import limits
from swarms_tui.config import load_config
from swarms_tui.state import State
from swarms_tui.theming import load_theme
from swarms_tui.widgets.transcript.blocks import Blocks
from swarms_tui.widgets.transcript.body import block_rows
from tests.support.bare_sqlite import bare_post, texts
from tests.support.children import in_child
from tests.support.commands import cli, refusal
from tests.support.server import Server
from tests.support.services import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets limits as Linux does")

MORE_BYTES = 600_000_000
CPU_SECONDS = 60


def cap(process):
    most = process.memory_info().data + MORE_BYTES
    process.rlimit(psutil.RLIMIT_DATA, (most, most))
    process.rlimit(psutil.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def capped(test):
    @functools.wraps(test)
    def in_a_capped_child(**fixtures):
        in_child(lambda: cap(psutil.Process()), lambda: test(**fixtures))

    return in_a_capped_child


def holds_at(limit, attempt, error=LimitError):
    """`attempt(limit)` works, and one more is refused in words that give the limit."""
    attempt(limit)
    with pytest.raises(error, match=f"{limit:,}"):
        attempt(limit + 1)


@contextmanager
def capped_server(folder, *options):
    with Server(folder, None, *options) as server:
        cap(psutil.Process(server.process.pid))
        yield server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with capped_server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def room():
    return new_id()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize("store", ["chat.db", "rooms/", "memory://", "server"])
@capped
def test_a_message_and_a_name(store, server, room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    opened = server.open() if store == "server" else open_store(store)
    channel = opened.channel(room)
    holds_at(2_000_000, lambda size: channel.post("Ana", "🚀" * size))
    holds_at(200, lambda size: channel.post("🚀" * size, "hello"))
    holds_at(200, lambda size: opened.channel("r" * size).post("Ana", "hello"))
    assert texts(channel) == ["🚀" * 2_000_000, "hello"]


@capped
def test_a_message_on_stdin(tmp_path):
    cli("post", tmp_path / "chat.db", "-", stdin="\ufeff" + "🚀" * 2_000_000 + "\r\n")
    for text in ("x" * 2_000_001, "x" * 9_000_000):
        assert "2,000,000" in refusal("post", tmp_path / "chat.db", "-", stdin=text, code=2)
    assert texts(open_channel(tmp_path / "chat.db")) == ["🚀" * 2_000_000]


@capped
def test_a_rooms_file_name(tmp_path):
    store = open_store(tmp_path)
    holds_at(255, lambda size: store.channel("é" * 100 + "x" * (size - 203)).post("Ana", "hello"))


@capped
def test_a_config_and_a_theme(home):
    (home / "themes").mkdir(parents=True)

    def config(size):
        (home / "config.toml").write_text('name = "Ana"\n'.ljust(size, "#"))
        assert load_config(None).name == "Ana"

    def theme(size):
        (home / "themes" / "mine.toml").write_text((ROOT / "themes/dusk.toml").read_text().ljust(size, "#"))
        load_theme("mine")

    holds_at(4_000_000, config, InputError)
    holds_at(64_000, theme, InputError)


@pytest.mark.parametrize("value", ["[" * 5000 + "]" * 5000, "{a=" * 5000 + "1" + "}" * 5000], ids=["[", "{"])
@capped
def test_deep_nesting_in_a_config_a_theme_or_a_token_file_is_refused(value, home, server):
    (home / "themes").mkdir(parents=True)
    for name in ("config.toml", "themes/mine.toml"):
        (home / name).write_text(f"name = {value}")
    (home / "tokens.json").write_text(value)
    for read in (lambda: load_config(None), lambda: load_theme("mine")):
        with pytest.raises(InputError, match="nested too deeply"):
            read()
    assert "tokens.json is damaged" in refusal("rooms", server.url, code=1)


@capped
def test_an_image(tmp_path):
    def image(size):
        (tmp_path / "a.png").write_bytes(bytes(size))
        load_images(tmp_path / "a.png")

    holds_at(20_000_000, image)


@capped
def test_a_cast_a_flow_and_a_graph():
    def cast(size):
        get_pattern("broadcast").plan([Agent(f"A{number}") for number in range(size)], "Go.")

    def edges(count):
        parse_edges("A," * 99 + "A -> " + "B," * 999 + "B" + "; A -> B" * (count - 100_000), "AB")

    holds_at(1000, cast, InputError)
    holds_at(100_000, lambda size: parse_flow("->".join("A" * size)))
    holds_at(100_000, edges)


@capped
def test_recipients_of_a_mail_room():
    def addressed(count):
        to = [f"person{number}@example.org" for number in range(count)]
        SmtpChannel("ana@example.org", to, "smtp.invalid", "imap.invalid", password="x")

    holds_at(50, addressed)


async def test_remembered_inputs():
    async with await State.open(":memory:") as state:
        for number in range(501):
            await state.inputs.add(str(number))
        assert await state.inputs.all() == [str(number) for number in range(1, 501)]


@capped
def test_markdown_nested_past_its_limit_is_shown_as_typed():
    def shown(depth):
        [block] = Blocks(">" * depth + " word").items
        return "".join(text for row in block_rows(block, 200, "Ana") for text, _ in row)

    assert shown(17) == "▎ " * 17 + "word"
    assert shown(18) == ">" * 18 + " word"


@pytest.mark.parametrize(
    "piece", ["`", "` ", "@", "@a.", "- ", "|", "|-\n", "\n## @", "\\", "&#0", " ", "\n", '"']
)
@capped
def test_the_longest_message_of_one_piece_takes_no_parser_past_the_caps(piece):
    """Time that grew with the square of the length would be hours."""
    text = ("@Ada " + piece * 2_000_000)[:1_999_999] + "x"
    assert mentions(text, ["Ada"]) == ["Ada"]
    assert Blocks(text).items[-1].text.endswith("x")
    assert parse_messages(f"## @Ana\n{text}")[0]["content"].startswith("@Ada")


@capped
def test_a_requests_body(server, room):
    def post(size):
        body = json.dumps({"agent_name": "Ana", "content": "hello"}).ljust(size)
        return httpx.post(server.room_url(room), content=body, headers=bearer(server.admin_token), timeout=60)

    assert [post(size).status_code for size in (25_000_000, 25_000_001)] == [200, 413]


@capped
def test_messages_in_one_request_and_an_id(server, room):
    def post(count, id=None):
        body = [{"agent_name": "Ana", "content": "hello", "id": id}] * count
        url = f"{server.room_url(room)}/messages"
        return httpx.post(url, json=body, headers=bearer(server.admin_token), timeout=60).status_code

    assert [post(1000), post(1001), post(1, "x" * 200), post(1, "x" * 201)] == [200, 413, 200, 413]
    assert len(server.open().channel(room).messages()) == 1001


@capped
def test_a_page_and_search_hits(server, room):
    def get(call, **query):
        url = f"{server.room_url(room)}/{call}"
        return httpx.get(url, params=query, headers=bearer(server.admin_token), timeout=60).json()

    bare_post(server.store_uri, *["hello"] * 5001, room=room)
    assert [len(get("messages", limit=limit)["messages"]) for limit in (5000, 5001)] == [5000, 5000]
    assert [len(get("search", words="hello", limit=limit)) for limit in (1000, 1001)] == [1000, 1000]
    bare_post(server.store_uri, "x", *["x" * 2_000_000] * 2, room=room)
    assert [len(row["content"]) for row in get("messages")["messages"]] == [2_000_000] * 2


@capped
def test_signals(server, room):
    live = server.join("Ana", room).live
    holds_at(1000, lambda size: live.put(Signal("k" * size, "here", "Ana"), 600))
    holds_at(1000, lambda size: live.put(Signal("typing", "typing", "Ana", text="x" * size), 600))
    live.put(Signal("lasting", "here", "Ana"), 31 * 86400)
    with pytest.raises(InputError):
        live.put(Signal("lasting", "here", "Ana"), 31 * 86400 + 1)
    for number in range(497):
        live.put(Signal(str(number), "here", "Ana"), 600)
    with pytest.raises(ChannelUnavailable, match="500 signals"):
        live.put(Signal("one more", "here", "Ana"), 600)


@capped
def test_the_text_of_one_persons_signals(server, room):
    live = server.join("Ana", room).live
    holds_at(2_000_000, lambda size: live.put(Signal("0", "reply", "Ana", text="x" * size), 600))
    for key in "123":
        live.put(Signal(key, "reply", "Ana", text="x" * 2_000_000), 600)
    with pytest.raises(ChannelUnavailable, match="8,000,000"):
        live.put(Signal("4", "reply", "Ana", text="x"), 600)


def test_open_streams_with_ten_times_as_many_for_the_admin(tmp_path):
    with capped_server(tmp_path, "--max-streams", 2) as server, ExitStack() as streams:
        client = streams.enter_context(httpx.Client(timeout=60))
        for token, most in ((server.token("Ana"), 2), (server.admin_token, 20)):
            opening = functools.partial(client.stream, "GET", f"{server.url}/events", headers=bearer(token))
            statuses = [streams.enter_context(opening()).status_code for _ in range(most + 1)]
            assert statuses == [200] * most + [429]


def test_the_rate_of_requests_allows_a_burst_of_five_seconds(monkeypatch):
    monkeypatch.setattr(limits.time, "monotonic", lambda: 0.0)
    allowance = limits.Allowance(limits.Limits(), share=1)
    for _ in range(5000):
        allowance.count_request()
    with pytest.raises(ChannelUnavailable, match="1000 requests a second"):
        allowance.count_request()
    monkeypatch.setattr(limits.time, "monotonic", lambda: 1.0)
    for _ in range(1000):
        allowance.count_request()
    with pytest.raises(ChannelUnavailable):
        allowance.count_request()
