"""Hosted agents and coding agents, as a person in the app meets them."""

import re

from tests.automation.coder import joined
from tests.automation.media import on
from tests.support.app import opened


@on("sqlite", "file")
async def test_the_app_shows_and_completes_agents_that_others_keep(place, host, write_config):
    place.say("Hello")
    running = host("B")
    write_config("")
    async with joined(place.uri), opened(place.uri) as app:
        await app.sees("3 here")
        await app.until(
            lambda: re.search(r"◆ B +host", app.screen) and re.search(r"◆ Coder +mcp", app.screen)
        )
        await app.type("@Cod")
        await app.sees("run by Olga")
        await app.press("tab")
        await app.type("and @B, hello\n")
        await app.until(lambda: "B says 1" in app.screen, 120)
        assert place.texts_of("Ana")[-1] == "@Coder and @B, hello"
        assert "No agent of yours" not in app.screen
        running.stop()
        await app.sees("2 here")


async def test_a_host_answers_for_an_agent_that_has_no_model_in_the_app(place, host, monkeypatch):
    place.say("Hello")
    host("A")
    monkeypatch.delenv("OPENAI_API_KEY")
    async with opened(place.uri) as app:
        await app.sees("2 here")
        await app.type("@A hello\n")
        await app.until(lambda: "A says 1" in app.screen, 120)
        assert "has no model" not in app.screen
