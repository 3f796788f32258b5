import asyncio
import signal
import subprocess
import sys

import pytest

from swarms_room import Message, open_channel, open_store
from tests.automation.coder import joined
from tests.automation.media import on
from tests.support.commands import refusal, started
from tests.support.members import until
from tests.support.services import eventually

EVERYWHERE = on("sqlite", "file", "http", "postgres")


def texts(messages):
    return [message["content"] for message in messages]


@EVERYWHERE
async def test_a_coding_agent_takes_part(place):
    old = place.say("@Coder an old request about herons")
    async with joined(place.uri, place.env) as coder:
        assert [room["name"] for room in (await coder("list_rooms"))["rooms"]] == ["team"]
        assert await coder.mention(timeout=0) is None

        for text in ("`@Coder` in code", "@Coder first", "@Coder-2 not you", "@all second"):
            place.say(text)
        assert [await coder.mention(), await coder.mention()] == ["@Coder first", "@all second"]
        waiting = asyncio.create_task(coder.mention())
        posted = await coder("post", text="Note to @Coder: a HERON 世界")
        place.say("@Coder third")
        assert await waiting == "@Coder third"
        assert place.texts_of("Coder") == ["Note to @Coder: a HERON 世界"]

        assert texts((await coder("read", after=posted["cursor"]))["messages"]) == ["@Coder third"]
        assert await coder.mention(after="0") == old.content
        assert [hit["agent_name"] for hit in (await coder("search", words="heron"))["hits"]] == [
            "Coder",
            "Ana",
        ]
        assert texts((await coder("search", words="heron", speaker="ana"))["hits"]) == [old.content]


@EVERYWHERE
async def test_it_shows_as_present_until_it_leaves(place):
    async def others_become(expected):
        async with asyncio.timeout(30):
            while (await reviewer("who_is_here"))["here"] != expected:
                await asyncio.sleep(0.05)

    async with joined(place.uri, place.env, "Reviewer") as reviewer:
        async with joined(place.uri, place.env):
            await others_become([{"name": "Coder", "kind": "agent", "client": "mcp", "run_by": "Olga"}])
        await others_become([])


@on("sqlite", "file", "http")
async def test_paging_gives_all_of_a_room_in_replies_that_fit(place):
    long = "".join(f'{number} 世界 "\x01"\n' for number in range(4000)) + "needle"
    posts = [f"{number} " + "word " * 300 + "end" for number in range(40)]
    posts.insert(20, long)
    place.channel.append_many([Message("Ana", text) for text in posts])
    async with joined(place.uri, place.env) as coder:
        forwards, page = [], {"cursor": 0, "more": True}
        while page["more"]:
            page = await coder("read", after=page["cursor"], limit=100)
            forwards += page["messages"]

        page = await coder("read")
        backwards = page["messages"]
        while page["more"]:
            page = await coder("read", before=backwards[0]["cursor"])
            backwards = page["messages"] + backwards
        assert backwards == forwards

        piece = forwards[20]
        while "next_offset" in piece:
            piece = await coder("read_message", cursor=piece["cursor"], offset=piece["next_offset"])
            forwards[20]["content"] += piece["content"]
        assert texts(forwards) == posts
        assert (await coder("read_message", cursor=forwards[0]["cursor"]))["content"] == posts[0]

        hits, page = [], {"next_skip": 0}
        while "next_skip" in page:
            page = await coder("search", words="word", skip=page["next_skip"], limit=100)
            hits += page["hits"]
        assert [int(text.split()[0]) for text in texts(hits)] == list(range(39, -1, -1))
        assert texts((await coder("search", words="needle"))["hits"])[0].endswith("needle")


@on("sqlite", "file", "http")
async def test_the_address_of_a_room_reaches_no_other(place):
    with open_store(place.store_uri, token=place.env.get("SWARMS_TUI_TOKEN")) as store:
        store.channel("private").post("Olga", "a secret")
        async with joined(place.uri, place.env) as coder:
            calls = {"read": {}, "read_message": {"cursor": "1"}, "post": {"text": "hi"}}
            calls |= {"wait_for_mention": {}, "search": {"words": "secret"}, "who_is_here": {}}
            for tool, arguments in calls.items():
                assert "Only the room 'team'" in await coder.error(tool, room="private", **arguments)
            assert await coder("search", words="secret") == {"hits": []}
            assert await coder("list_rooms") == {"rooms": [{"name": "team"}]}
        assert len(store.channel("private").messages()) == 1


@on("sqlite", "file", "http")
async def test_the_address_of_a_store_reaches_its_rooms_and_no_further(place, tmp_path):
    outside = tmp_path / "outside.md"
    open_channel(outside).post("Ana", "a secret")
    place.say("plans")
    async with joined(place.store_uri, place.env) as coder:
        for number in range(25):
            await coder("post", room=f"room{number}", text="plans")
        first = await coder("list_rooms", limit=20)
        assert len((await coder("list_rooms", skip=first["next_skip"]))["rooms"]) == 6
        assert len({hit["room"] for hit in (await coder("search", words="plans", limit=100))["hits"]}) == 26
        assert texts((await coder("read", room="room0"))["messages"]) == ["plans"]
        for room in (str(outside), "../outside.md", outside.as_uri()):
            assert "secret" not in str(await coder.client.call_tool("read", {"room": room}))


async def test_bad_arguments_are_explained_and_the_session_goes_on(place):
    async with joined(place.uri) as coder:
        assert "empty" in await coder.error("post", text=" \n")
        assert "2,000,000" in await coder.error("post", text="x" * 2_000_001)
        assert "not both" in await coder.error("read", after="0", before="0")
        assert "limit" in await coder.error("read", limit=0)
        assert "No message has" in await coder.error("read_message", cursor="nonsense")
        assert "does not hold" in await coder.error("wait_for_mention", after="nonsense")
        assert "some words" in await coder.error("search", words=" ")
        await coder("post", text='{"still": "text"}')
        assert (await coder("read", after="nonsense"))["reset"]
    [stored] = place.channel.page().messages
    assert (stored.content, stored.kind, stored.run_by) == ('{"still": "text"}', "agent", "Olga")


@on("sqlite", "file")
async def test_a_mention_outlasts_a_clear_and_a_wait_that_was_given_up(place):
    place.say("Hello")
    async with joined(place.uri) as coder:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(coder.mention(), 0.3)
        forgotten = asyncio.create_task(coder.mention(timeout=3600))
        while not forgotten.done():
            await coder.mention(timeout=0)
        assert forgotten.result() is None
        place.channel.clear()
        place.say("@Coder afresh")
        assert await coder.mention() == "@Coder afresh"


@on("sqlite", "file", "http")
async def test_two_coding_agents_stop_at_the_hop_limit(place, write_config):
    write_config("limits.hops = 2")
    async with joined(place.uri, place.env, "A") as a, joined(place.uri, place.env, "B") as b:
        place.say("@A begin")
        for coder, other in ((a, "B"), (b, "A"), (a, "B")):
            assert await coder.mention()
            posted = await coder("post", text=f"@{other} thanks")
        assert "hop limit" in posted["note"]
        place.say("@B go on")
        assert await b.mention() == "@B go on"
        assert "note" not in await b("post", text="@A thanks")


@on("http")
async def test_it_outlasts_a_restart_of_the_server(place, server):
    async with joined(place.uri, place.env) as coder:
        waiting = asyncio.create_task(coder.mention())
        server.kill()
        assert str(server.port) in await coder.error("post", text="Anyone?")
        await asyncio.to_thread(server.start)
        place.say("@Coder back")
        assert await waiting == "@Coder back"


@on("http")
async def test_a_token_of_its_own_names_it_and_sets_its_rights(place, server):
    async with joined(place.uri, {"SWARMS_TUI_TOKEN": server.token("Coder")}) as coder:
        await coder("post", text="Hello")
        await until(lambda: [here.person for here in place.channel.live.read()] == ["Coder"])
    async with joined(place.uri, {"SWARMS_TUI_TOKEN": server.token("Bo", read_only=True)}, "Owl") as owl:
        assert "read" in await owl.error("post", text="Hello")
        assert [message["agent_name"] for message in (await owl("read"))["messages"]] == ["Coder"]


async def test_a_client_of_the_older_protocol_is_served(place):
    async with joined(place.uri, mode="legacy") as coder:
        tools = (await coder.client.list_tools()).tools
        assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["post"]
        assert (await coder("read"))["messages"] == []


@pytest.mark.parametrize(("ending", "code"), [(None, 0), (signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_it_leaves_the_room_quietly_however_it_is_ended(place, ending, code):
    with started("mcp", place.uri, "--as", "Coder", stdin=subprocess.PIPE) as process:
        assert "Serving MCP" in process.stderr.readline()
        eventually(place.channel.live.read)
        process.send_signal(ending) if ending else process.stdin.close()
        assert (process.wait(30), process.stdout.read(), process.stderr.read()) == (code, "", "")
    assert place.channel.live.read() == []


def test_a_bad_start_gets_one_line(place, server):
    place.say("Hello")
    assert "--as" in refusal("mcp", place.uri, code=2)
    assert "'Ana', a person here" in refusal("mcp", place.uri, "--as", "ana", code=2)
    assert "token" in refusal("mcp", server.url, "--as", "Coder", code=4)


def test_without_the_extra_it_names_the_command_that_installs_it(tmp_path):
    program = "import sys; sys.modules['mcp'] = None; from swarms_tui.cli import main; main()"
    command = [sys.executable, "-c", program, "mcp", tmp_path / "chat.db", "--as", "Coder"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert 'pip install ".[mcp]"' in done.stderr
