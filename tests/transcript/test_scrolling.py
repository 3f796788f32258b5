import gc
import random
import re

from textual import events

from swarms_room import Message, Page
from swarms_tui.widgets.transcript.body import block_rows
from swarms_tui.widgets.transcript.entries import Post
from swarms_tui.widgets.transcript.window import MAX_MESSAGES
from tests.transcript.harness import numbered, page_of, showing


async def numbers(host):
    return [int(n) for n in re.findall(r"post (\d+)\.", await host.text())]


async def test_a_room_opens_at_its_end_and_follows_it():
    async with showing(numbered(1, 500)) as host:
        assert await numbers(host) == list(range(477, 501))
        host.transcript.append(numbered(499, 502))
        assert await numbers(host) == list(range(479, 503))
        assert [message.cursor for message in host.seen] == ["500", "502"]
        assert host.asked == []


async def test_arrivals_do_not_move_a_reader_who_scrolled_up():
    async with showing(numbered(1, 100)) as host:
        await host.pilot.press(*["shift+up"] * 20)
        top = (await host.lines())[0]
        assert "post 57." in top
        for count in range(50):
            host.transcript.set_reply("r", "Writer", "chunk\n" * count)
        host.transcript.append(numbered(101, 101))
        lines = await host.lines()
        assert lines[0] == top
        assert lines[-1].endswith("1 new")
        assert host.seen[-1].cursor == "100"

        await host.pilot.press("end")
        host.transcript.set_reply("r", "Writer", "chunk\n" * 50 + "the last")
        text = await host.text()
        assert "the last" in text and "new" not in text
        assert host.seen[-1].cursor == "101"


async def test_a_flood_does_not_move_the_reader_and_all_of_it_can_be_reached():
    async with showing(numbered(1, 100)) as host:
        await host.pilot.press("pageup")
        before = await numbers(host)
        host.room += numbered(101, 2000)
        host.transcript.append(host.room[100:])
        assert await numbers(host) == before
        assert "1,900 new" in await host.text()
        await host.pilot.click(offset=(74, 23))
        assert (await numbers(host))[-1] == 2000


async def test_paging_passes_every_message_in_order_and_holds_few():
    async with showing(numbered(1, 1500), size=(40, 100)) as host:
        for key in "pageup", "pagedown":
            met = set()
            for _ in range(17):
                shown = await numbers(host)
                assert shown == list(range(shown[0], shown[0] + 100))
                met.update(shown)
                await host.pilot.press(key)
            assert len(met) == 1500
        gc.collect()
        assert sum(type(thing) is Post for thing in gc.get_objects()) <= MAX_MESSAGES + 100
        assert host.transcript.following


async def test_home_and_end_jump_past_the_window():
    async with showing(numbered(1, 5000)) as host:
        await host.pilot.press("home")
        assert (await numbers(host))[0] == 1
        await host.pilot.press("end")
        assert (await numbers(host))[-1] == 5000


async def test_a_page_is_asked_for_once_until_it_fails():
    async with showing(numbered(1, 500)) as host:
        host.answering = False
        await host.pilot.press(*["pageup"] * 6)
        await host.strips()
        assert host.asked == ["401"]
        host.transcript.paging_failed()
        await host.strips()
        assert host.asked == ["401", "401"]


async def test_a_late_page_for_another_place_leaves_no_gap():
    async with showing(numbered(1, 500)) as host:
        host.answering = False
        await host.pilot.press(*["pageup"] * 6)
        host.transcript.show(page_of(*numbered(1, 3)))
        host.transcript.add_older(host.before(401))
        assert await numbers(host) == [1, 2, 3]


async def test_a_post_that_arrives_while_the_last_page_is_read_is_kept():
    async with showing() as host:
        host.answering = False
        host.transcript.show(page_of(*numbered(1, 3)), at_end=False)
        await host.strips()
        host.transcript.append(numbered(6, 7))
        host.transcript.add_newer(page_of(*numbered(4, 6)))
        assert await numbers(host) == [1, 2, 3, 4, 5, 6, 7]


async def test_a_post_that_arrives_just_after_a_jump_back_is_kept():
    async with showing(numbered(1, 5)) as host:
        host.answering = False
        host.transcript.show(page_of(*numbered(1, 3)), at_end=False)
        await host.strips()
        host.transcript.append(numbered(6, 6))
        host.transcript.add_newer(page_of(*numbered(4, 5)))
        assert await numbers(host) == [1, 2, 3, 4, 5, 6]


async def test_a_cleared_room_starts_again():
    async with showing(numbered(1, 5)) as host:
        host.transcript.empty_text = "Say [bold]hello"
        host.transcript.show(Page([], "0", reset=True))
        assert (await host.lines())[11].strip() == "Say [bold]hello"
        host.transcript.append(numbered(1, 1))
        assert await numbers(host) == [1]


async def test_a_search_hit_is_selected_in_its_context():
    async with showing(numbered(1, 5000)) as host:
        host.transcript.show(host.after(1990), at_end=False, focus="2001", has_older=True)
        shown = await numbers(host)
        assert host.transcript.selected.cursor == "2001"
        assert {2000, 2001, 2002} <= set(shown)


async def test_a_resize_keeps_the_place():
    room = [Message("Bo", f"post {n}. " + "word " * 40, cursor=str(n)) for n in range(1, 101)]
    async with showing(room) as host:
        await host.pilot.press("pageup", "pageup")
        first = (await numbers(host))[0]
        for width in 40, 200, 80:
            await host.pilot.resize_terminal(width, 24)
            assert abs((await numbers(host))[0] - first) <= 1


async def test_a_huge_message_is_laid_out_only_where_it_is_seen():
    text = "".join(f"Paragraph **{n}** of many, with a few more words.\n\n" for n in range(38_000))
    block_rows.cache_clear()
    async with showing([Message("Writer", text, cursor="1")]) as host:
        assert "Paragraph 37999 " in await host.text()
        await host.pilot.press("home")
        assert "Paragraph 0 " in await host.text()
        await host.pilot.click(offset=(79, 12))
        assert re.search(r"Paragraph (19|20)\d{3} ", await host.text())
        assert block_rows.cache_info().misses < 20
        assert not host.transcript.children


async def test_the_wheel_scrolls_and_the_indicator_shows_it():
    async with showing(numbered(1, 100)) as host:
        host.transcript.post_message(
            events.MouseScrollUp(host.transcript, 5, 5, 0, 0, 0, False, False, False)
        )
        assert (await numbers(host))[-1] == 97
        edge = "".join(strip.text[-1] for strip in await host.strips())
        assert "▐" in edge[12:] and "▐" not in edge[:12]


async def test_no_sequence_of_calls_and_sizes_breaks_the_view():
    choose = random.Random(7)
    async with showing(numbered(1, 300)) as host:
        view = host.transcript

        def body():
            return choose.choice(["", "hi @Ana", "世界 " * 90, "```\nx\n" * 40, "a\n\n" * 900])

        def key():
            return f"id{len(host.room) + choose.randrange(4)}"

        def arrive():
            number = len(host.room) + 1
            time = choose.choice([None, 1e9 + number * 4e4, 1e30])
            host.room.append(Message("Bo", body(), id=f"id{number}", time=time, cursor=str(number)))
            view.append(host.room[-1:])

        steps = [
            *(getattr(view, f"action_{binding.action}") for binding in view.BINDINGS),
            *(arrive, arrive, view.jump_to_mention, view.jump_to_unread),
            lambda: view.set_reply(key(), "Writer", body()),
            lambda: view.drop(key()),
            lambda: view.notice(body()),
            lambda: view.activity(key(), body(), body()),
            lambda: view.mark_unread_after(str(choose.randrange(len(host.room)))),
        ]
        for _ in range(60):
            size = choose.choice([1, 5, 12, 40, 120]), choose.choice([1, 2, 30])
            await host.pilot.resize_terminal(*size)
            for _ in range(40):
                choose.choice(steps)()
                if choose.random() < 0.5:
                    assert len(view.screen_rows()) == view.size.height
            for strip in await host.strips():
                assert sum(segment.cell_length for segment in strip) == size[0]
