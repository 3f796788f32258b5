"""Each mention gets one answer, whatever happens to the hosts."""

import json
import os
import subprocess

import pytest

from swarms_room import Agent, Crew, LiteLLMModel, open_store
from swarms_tui.machine_live import MachineLive
from tests.automation.hosts import AGENTS, hosting, soon
from tests.automation.media import on
from tests.support.commands import cli, refusal
from tests.support.fake_model import Failure, Hold, Reply, text_of
from tests.support.members import Member, until
from tests.support.services import swarms_python

EVERYWHERE = on("sqlite", "file", "http", "postgres")
WITH_LEASES = on("sqlite", "http", "postgres")


def answered(place, count, name="A"):
    soon(lambda: len(place.texts_of(name)) >= count)


def replied_to(place, name="A"):
    return sorted(message.reply_to for message in place.channel.scan() if message.agent_name == name)


@WITH_LEASES
def test_two_hosts_answer_each_mention_once(place, host, fake_model, request):
    theirs = {"SWARMS_TUI_TOKEN": request.getfixturevalue("server").token("Bo")} if place.env else None
    place.say("@A this is history")
    hosts = host("A,B"), host("A,B", "--as", "Bo", env=theirs)
    asked = [place.say(f"@all question {number}").key for number in range(10)]
    answered(place, 10)
    answered(place, 10, "B")
    for each in hosts:
        each.stop()
    assert replied_to(place) == replied_to(place, "B") == sorted(asked)
    assert len(fake_model.requests) == 20


@EVERYWHERE
async def test_a_host_and_the_posters_own_app_answer_once_between_them(place, host, fake_model):
    running, machine = host(), MachineLive()
    crew = Crew([Agent("A", model_name="gpt-5.4")], LiteLLMModel())
    with open_store(place.store_uri, token=place.env.get("SWARMS_TUI_TOKEN")) as store:
        spare = machine.channel(store.room_uri("team"))
        # It does not show as present, so the host gives it no head start.
        olga = Member(store, "Olga", "team", crew=crew, spare_live=spare)
        async with olga.room:
            for number in range(8):
                olga.room.post(f"@A question {number}")
            await olga.idle()
            place.say("@A and one for the host alone")
            await until(lambda: len(place.texts_of("A")) >= 9 and "A says" in running.output, 120)
    running.stop()
    machine.close()
    assert len(place.texts_of("A")) == len(fake_model.requests) == 9


@WITH_LEASES
def test_a_second_host_takes_over_from_one_that_dies_in_mid_answer(place, host, fake_model):
    fake_model.script(Reply("Half an", hold := Hold()))
    first = host()
    asked = place.say("@A question")
    soon(hold.reached.is_set)
    second = host()
    first.kill()
    answered(place, 1)
    second.stop()
    assert (place.texts_of("A"), replied_to(place)) == (["A says 1"], [asked.key])
    soon(hold.closed_by_client.is_set)


@EVERYWHERE
def test_after_a_crash_a_host_answers_what_it_missed_and_nothing_older(place, host, fake_model):
    fake_model.script("First answer", Reply("Half an", hold := Hold()))
    place.say("@A history")
    first = host()
    place.say("@A answered")
    answered(place, 1)
    place.say("@A interrupted")
    soon(hold.reached.is_set)
    first.kill()
    place.say("@A meanwhile")
    second = host()
    answered(place, 3)
    second.stop()
    assert sorted(place.texts_of("A")) == ["A says 1", "A says 2", "First answer"]
    assert len(fake_model.requests) == 4


@EVERYWHERE
def test_the_same_words_after_a_clear_are_a_new_mention(place, host, fake_model):
    host()
    for count, text in enumerate(["@A hello", "@A goodbye"], 1):
        place.channel.post("Ana", text)
        answered(place, count)
    place.channel.clear()
    place.channel.post("Ana", "@A hello")
    assert soon(lambda: place.texts_of("A")) == ["A says 3"]


@on("file")
def test_an_edit_of_a_transcript_wakes_nobody_again(place, host, fake_model):
    running = host()
    place.say("@A helo")
    answered(place, 1)
    place.channel.path.write_text(place.channel.path.read_text().replace("helo", "hello"))
    place.say("@A and now?")
    answered(place, 2)
    running.stop()
    assert len(fake_model.requests) == 2


@on("file")
def test_a_second_host_is_refused_where_there_is_no_lease(place, host):
    first = host("A", "--scripted")
    assert "has a host on this machine" in refusal("host", place.uri, "--agents", "B", code=4)
    first.kill()
    host("B", "--scripted").stop()


@on("http")
def test_a_host_outlasts_a_restart_of_its_server(place, host, server):
    running = host("A", "--scripted")
    server.kill()
    soon(lambda: "Trying again" in running.log)
    with open_store(server.store_uri) as store:
        store.channel("team").post("Ana", "@A meanwhile")
    server.start()
    answered(place, 1)
    running.stop()
    assert len(place.texts_of("A")) == 1


@on("http")
def test_a_host_ends_when_its_token_is_revoked(place, host, server):
    running = host("A", "--scripted")
    server.revoke("Olga")
    assert running.process.wait(60) == 4
    assert "token" in running.log.splitlines()[-1]


@on("sqlite", "file")
def test_a_program_on_the_real_swarms_gets_its_answer(place, host, fake_model, tmp_path):
    program = f"""
import time
from swarms import FileChannel, SqliteChannel
room = {place.channel!r}
room.post("Ana", "The codename is heron.")
room.post("Script", "@A what is the codename?")
while len(room.messages()) < 3:
    time.sleep(0.1)
print(room.messages()[2])
"""
    command, env = [swarms_python(), "-c", program], os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    host()
    output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=200)
    assert output.splitlines()[-1] == str({"agent_name": "A", "content": "A says 1"})
    assert "heron" in text_of(fake_model.requests[0]["messages"][1])


@on("sqlite", "file")
def test_a_patterns_rows_wake_no_hosted_agent(place, host, fake_model):
    running = host("A", "--scripted")
    fake_model.script("@A over to you")
    cli("run", "SequentialWorkflow", place.uri, "--agents", "B", "--task", "Ask @A about it")
    place.say("@A now you")
    answered(place, 1)
    running.stop()
    assert len(place.texts_of("A")) == 1


def test_a_failure_is_told_to_the_room_and_its_cause_to_the_log(place, host, fake_model):
    fake_model.script(Failure(400, "private detail"))
    running = host("A", "--json")
    place.say("@A one")
    answered(place, 1, "swarms-tui")
    place.say("@A two")
    answered(place, 1)
    running.stop()
    assert place.texts_of("swarms-tui") == ["A gave no answer. The host's log says why."]
    assert "private detail" in running.log
    events = [json.loads(line) for line in running.output.splitlines()]
    assert [event["outcome"] for event in events if event["type"] == "run_ended"] == ["failed", "done"]


def test_a_mention_that_a_stop_cuts_short_is_left_to_the_next_host(place, host, fake_model):
    fake_model.script(Reply(hold := Hold()))
    first = host()
    place.say("@A question")
    soon(hold.reached.is_set)
    first.stop()
    host()
    answered(place, 1)
    assert [row["content"] for row in place.channel.messages()] == ["@A question", "A says 1"]


@pytest.mark.parametrize("uri", ["new.db", "new/room.md"])
def test_a_host_can_start_before_its_store_exists(uri, tmp_path, write_config):
    write_config(AGENTS)
    with hosting(tmp_path / uri, "A", "--scripted") as running:
        cli("post", tmp_path / uri, "@A hello")
        soon(lambda: "scripted reply" in running.output)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--agents", "Wrter", "--scripted"], "Did you mean 'Writer'?"),
        (["--agents", ",", "--scripted"], "at least one agent"),
        (["--agents", "Writer"], "--scripted"),
        (["--agents", "Writer", "--scripted", "--as", "writer"], "a person here"),
        (["--agents", "Writer", "--hourly-calls", "0"], "not in the range"),
    ],
)
def test_a_bad_start_gets_one_line(place, arguments, expected):
    assert expected in refusal("host", place.uri, *arguments, code=2)
