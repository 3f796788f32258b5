import json

from tests.app.rooms import fill
from tests.support.app import opened


async def test_what_is_shown_is_what_is_then_sent(db, fake_model):
    fake_model.script("Teal.")
    async with opened(db) as app:
        await app.type("@Writer name a colour\n")
        await app.sees("Teal.")
        sent = fake_model.requests[0]["messages"]
        await app.type("/inspect writer\n")
        await app.reads("Nothing is left out", "system", "Bo: Welcome.", "assistant")
        await app.press("c")
        shown = json.loads(await app.until(lambda: app.app.clipboard))
    assert shown[: len(sent)] == sent
    assert shown[len(sent)] == {"role": "assistant", "content": "Teal."}
    assert len(fake_model.requests) == 1


async def test_what_does_not_fit_is_named_even_with_no_model(db, write_config):
    write_config('[[agents]]\nagent_name = "Ada"\ncontext_length = 2000\n')
    fill(db, *(("Bo", f"post {n} " + "word " * 80) for n in range(200)))
    async with opened(db, size=(80, 24)) as app:
        await app.type("/inspect\n")
        await app.reads("Ada has no model", "Left out, to fit the window: all before the newest")
        await app.press("end")
        await app.reads("post 199")
        await app.press("c")
        assert "Welcome." not in await app.until(lambda: app.app.clipboard)


async def test_with_no_name_it_asks_and_a_wrong_one_gets_the_nearest(db):
    async with opened(db) as app:
        await app.type("/inspect Critc\n")
        await app.reads("Did you mean 'Critic'?")
        await app.type("/inspect\n")
        await app.sees("Inspect an agent")
        await app.type("zz\n")
        await app.reads("Nothing matches")
        await app.fill("cri\n")
        await app.sees("What Critic would be sent", "You are a critic")
