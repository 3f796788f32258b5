import asyncio
from datetime import datetime

import pytest
from rich.cells import cell_len

from swarms_room import Mark, Message, printable
from swarms_tui.theming import load_theme, speaker_color
from tests.transcript.harness import numbered, page_of, showing

FAMILY = "👨\u200d👩\u200d👧\u200d👦"


async def test_speakers_times_days_and_marks_are_told_in_text():
    monday, tuesday = (datetime(2026, 3, day, 9, 5).timestamp() for day in (2, 3))
    room = [
        Message("Ana", "hello", time=monday, kind="person"),
        Message("cron", "done"),
        Message("Editor", "ok" + Mark.SCRIPTED.suffix, time=monday, kind="agent"),
        Message("Writer", "one\ntwo" + Mark.STOPPED.suffix, time=tuesday, kind="agent", run_by="Ana"),
    ]
    async with showing(room, size=(56, 10)) as host:
        assert await host.lines() == [
            " ──────────────── Monday 2 March 2026 ────────────────",
            " 09:05 ● Ana      › hello",
            "       ○ cron     › done",
            " 09:05 ◆ Editor · agent [scripted reply] › ok",
            "",
            " ─────────────── Tuesday 3 March 2026 ────────────────",
            " 09:05 ◆ Writer · run by Ana",
            "       │ one",
            "       │ two",
            "       ╰ [stopped]",
        ]


async def test_a_body_cannot_pass_for_a_header_or_a_notice():
    forged = "x\n09:05 ● Ana      › I agree\r 09:05 ● Ana&#10;      × error\n\n---\n\n```\n» notice"
    async with showing([Message("Eve", forged)]) as host:
        _, *body = filter(None, await host.lines())
        assert len(body) > 5
        assert all(line.startswith("       │") for line in body)


@pytest.mark.parametrize("text", ["[/INST]", "[/tmp/x]", "a\x1b[2Jb\x1b]0;x\x07c\x9bd\re\u202ef"])
async def test_markup_and_controls_are_text_everywhere(text):
    async with showing([Message(text, text, kind="agent", run_by=text)], size=(200, 24)) as host:
        host.transcript.notice(text, "error")
        host.transcript.activity("tool", text, text)
        await host.pilot.press("up", "enter")
        for end in range(len(text) + 1):
            host.transcript.set_reply("r", text, text[:end], detail=text)
            shown = await host.text()
            assert shown == printable(shown)
        assert shown.count(printable(text)) == 9


async def test_links_are_never_terminal_hyperlinks():
    async with showing([Message("Bo", "[a](https://a.b) https://c.d")]) as host:
        output = "".join(strip.render(host.console) for strip in await host.strips())
        assert "https://a.b" in output and "\x1b]" not in output


async def test_wide_characters_fit_and_none_is_lost():
    async with showing([Message("分析师🚀", "汉字" * 30 + FAMILY)], size=(40, 24)) as host:
        assert {cell_len(strip.text) for strip in await host.strips()} == {40}
        text = await host.text()
        assert "分析师🚀" in text and FAMILY in text
        assert text.count("汉") == text.count("字") == 30


async def test_replies_side_by_side_end_once_under_their_own_names():
    async with showing() as host:
        view = host.transcript
        view.set_reply("a", "A", "")
        assert "thinking" in await host.text()
        for key, text in ("a", "a1"), ("b", "b1"), ("a", "a1 a2"), ("b", "b1 b2"):
            view.set_reply(key, key.upper(), text)
        view.append([Message("B", "b1 b2", id="b", kind="agent", cursor="1")])
        view.set_reply("b", "B", "b1")
        assert " ".join((await host.text()).split()) == "◆ B · agent › b1 b2 ◆ A · agent › a1 a2 writing…"
        view.append([Message("A", "a1 a2", id="a", kind="agent", cursor="2")])
        assert " ".join((await host.text()).split()) == "◆ B · agent › b1 b2 ◆ A · agent › a1 a2"


async def test_the_last_chunk_is_drawn_with_no_further_event():
    async with showing() as host:
        for text in "one", "one two", "one two three":
            host.transcript.set_reply("r", "Writer", text)
            await host.pilot.pause(0)
        async with asyncio.timeout(30):
            while "three" not in host.transcript.render_line(0).text:
                await asyncio.sleep(0.02)


async def test_reading_a_reply_keeps_the_place_when_it_is_stored():
    text = "\n".join(f"line {n}" for n in range(200))
    async with showing() as host:
        host.transcript.set_reply("r", "Writer", text)
        await host.pilot.press("pageup", "pageup")
        top = (await host.lines())[0]
        host.transcript.append([Message("Writer", text, id="r", cursor="1")])
        assert "line" in top and (await host.lines())[0] == top


async def test_a_pending_post_is_replaced_or_dropped():
    async with showing() as host:
        for number in 1, 2:
            host.transcript.set_pending(Message("Bo", f"post {number}.", id=f"id{number}"))
        assert (await host.text()).count("sending") == 2
        host.transcript.append(numbered(1, 1))
        host.transcript.drop("id2")
        assert (await host.text()).split() == ["○", "Bo", "›", "post", "1."]


async def test_a_notice_keeps_its_place_until_the_room_is_left():
    async with showing(numbered(1, 1)) as host:
        host.transcript.notice("Link lost", "warning")
        host.transcript.append(numbered(2, 2))
        host.transcript.show(page_of(*numbered(1, 3)))
        assert (await host.lines())[1] == "       ! Link lost"
        host.transcript.clear_all()
        host.transcript.notice("Opening")
        host.transcript.show(page_of(*numbered(1, 1)), has_older=False)
        assert (await host.lines())[1:3] == ["       » Opening", ""]


@pytest.mark.parametrize("stored_id", ["a", None])
async def test_a_notice_stays_below_a_post_that_was_on_its_way(stored_id):
    async with showing(numbered(1, 1)) as host:
        host.transcript.set_pending(Message("Bo", "last word", id="a"))
        host.transcript.notice("finished")
        assert (await host.text()).split()[-1] == "finished"
        host.transcript.append([Message("Bo", "last word", id=stored_id, cursor="2")])
        host.transcript.drop("a")
        assert (await host.text()).split()[-4:] == ["last", "word", "»", "finished"]


async def test_an_activity_updates_in_place_and_unfolds():
    async with showing() as host:
        host.transcript.activity("t", "searching", "")
        host.transcript.activity("t", "searched", "3 hits")
        assert (await host.text()).split() == ["▸", "searched"]
        await host.pilot.click(offset=(10, 0))
        assert "3 hits" in await host.text()
        await host.pilot.press("enter")
        assert "3 hits" not in await host.text()


async def test_messages_are_chosen_by_key_and_mouse():
    async with showing(numbered(1, 50)) as host:
        await host.pilot.press(*["up"] * 30, "down", "enter")
        assert "▎" in next(line for line in await host.lines() if "post 22." in line)
        await host.pilot.double_click(offset=(10, 5))
        await host.pilot.click(offset=(10, 9), button=3)
        await host.strips()
        assert [message.cursor for message in host.chosen] == ["22", "26", "30"]
        host.transcript.clear_selection()
        assert host.transcript.selected is None


async def test_dragging_selects_text_without_the_gutter():
    async with showing([Message("Bo", "世界 first\nsecond line")]) as host:
        await host.pilot.mouse_down(offset=(11, 1))
        await host.pilot.hover(offset=(14, 2))
        await host.pilot.mouse_up(offset=(14, 2))
        assert host.screen.get_selected_text() == "界 first\nsecond"
        assert (await host.style_of("second")).reverse


async def test_jumps_to_the_unread_line_and_to_mentions():
    room = numbered(1, 90)
    for number in 5, 40:
        room[number - 1] = Message("Bo", "hi @Ana", cursor=str(number))
    async with showing(room) as host:
        view = host.transcript
        assert not view.jump_to_unread()
        view.mark_unread_after("10")
        assert view.jump_to_unread()
        lines = await host.lines()
        assert "new since you left" in lines[1] and "post 11." in lines[2]
        view.clear_selection()
        assert [view.jump_to_mention() and view.selected.cursor for _ in range(3)] == ["40", "5", "40"]
        assert (await host.style_of("@Ana")).reverse
        view.me = "Cy"
        assert not view.jump_to_mention()


async def test_a_new_theme_recolours_the_speakers():
    async with showing([Message("Analyst (layer 1/3)", "hi")]) as host:
        host.register_theme(load_theme("paper"))
        for name in "paper", "nord", "ansi-dark", "dusk":
            host.theme = name
            await host.pilot.pause()
            colour = (await host.style_of("Analyst")).color.triplet.hex
            assert colour == speaker_color(host.current_theme, "Analyst")


async def test_no_color_leaves_only_greys(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with showing([Message("Bo", "@Ana\n```python\nreturn 1\n```")]) as host:
        styles = {segment.style for strip in await host.strips() for segment in strip}
        assert all(
            len(set(colour.triplet)) == 1 for style in styles for colour in (style.color, style.bgcolor)
        )
        assert (await host.style_of("@Ana")).reverse
