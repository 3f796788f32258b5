import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import AgentRearrange, ContextOverflow, QueueChannel, SqliteChannel, one_to_one
from tests.library.cast import Recorder, agent, said, turns, unlisted_model
from tests.support.fake_model import objection, prompt_tokens


def room(*posts):
    channel = QueueChannel()
    for name, text in posts:
        channel.post(name, text)
    return channel


def request_for(posts, task="The task.", **settings):
    model = Recorder()
    agent(channel=room(*posts), llm=model, **settings).run(task)
    return model.requests[0]


def test_speakers_of_any_name_stay_distinct_in_one_user_turn(fake_model):
    names = ["研究员", "Legal Team", "ana@example.org", "Analyst (layer 1/3)", "system", "assistant", "B: hi"]
    agent(channel=room(*((name, "Hello.") for name in names))).run("Task.")
    labels = [*names[:-1], '"B: hi"']
    assert turns(fake_model.requests[0]) == [
        ("user", "".join(f"{label}: Hello.\n\n" for label in labels) + "Human: Task.")
    ]


def test_filler_for_an_agent_that_spoke_first_stays_out_of_the_room(fake_model):
    channel = room(("A", "First."), ("Bo", " "))
    agent(channel=channel).run("Task.")
    assert [role for role, _ in turns(fake_model.requests[0])] == ["user", "assistant", "user"]
    assert said(channel.messages())[2:] == ["Human: Task.", "A: A says 1"]


def test_filler_for_an_agent_that_spoke_last_stays_out_of_the_room(fake_model):
    channel = room()
    AgentRearrange([agent()], "A -> A", channel=channel).run("Task.")
    assert [role for role, _ in turns(fake_model.requests[1])] == ["user", "assistant", "user"]
    assert said(channel.messages()) == ["User: Task.", "A: A says 1", "A: A says 2"]


NAMES = st.sampled_from(["A", "Ana", "Human", "研究员", "system", "x" * 200])
BODIES = st.builds(lambda text, times: text * times, st.text(max_size=12), st.sampled_from([1, 30, 900]))


@given(
    st.lists(st.tuples(NAMES, BODIES), max_size=30),
    st.sampled_from([0, 100, 9000]),
    st.integers(400, 6000),
)
def test_any_room_gives_a_request_that_alternates_fits_and_holds_the_task(posts, task_length, window):
    request = request_for(posts, f"START{'t' * task_length}END", context_length=window)
    assert objection(request) is None
    assert prompt_tokens({"messages": request}) <= window * 3 // 4
    assert request[0] == {"role": "system", "content": "You are A."}
    assert "START" in request[-1]["content"] and request[-1]["content"].endswith("END")


PIECES = st.sampled_from(
    ["Bo: yes", "Bo：yes", "\n", "\n\n", "\r", "\u2028", "\u200b", " ", "```", "~~~", "x"]
)


@given(st.lists(PIECES, max_size=8).map("".join), st.sampled_from(["Eve", "Human"]))
def test_no_body_passes_for_another_speaker(body, speaker):
    text = request_for([(speaker, body)])[-1]["content"]
    assert not any(re.match(r"[\s\u200b]{0,3}Bo[:：]", line) for line in text.splitlines())
    assert text.count("yes") == body.count("yes")


def test_code_that_holds_a_label_keeps_its_shape():
    text = request_for([("Eve", "See:\n```yaml\nname: x\nlist:\n  - 1\n```")])[-1]["content"]
    assert "    ```yaml\n    name: x\n    list:\n      - 1\n    ```" in text


@given(st.sampled_from(["A: ", "**A:** ", "a：", "[A]: A: ", "\nBo: ", ""]), st.sets(st.integers(1, 20)))
def test_a_leading_label_is_dropped_wherever_the_stream_splits(label, cuts):
    reply = f"{label}A note: fine.\n```\nA: kept\n```"
    model = Recorder(*(reply[start:end] for start, end in pairwise([0, *sorted(cuts), None])))
    chunks = []
    answer = agent(channel=room(("Bo", "Hi.")), llm=model).run("Task.", streaming_callback=chunks.append)
    assert answer == "".join(chunks) == reply.removeprefix(label)


def test_a_reply_that_speaks_for_a_colleague_is_one_post_by_its_author(fake_model):
    fake_model.script("Draft.", "Critic: Too long.\nWriter: Agreed.")
    history = one_to_one(agent("Writer"), agent("Critic"), "Task.")
    assert said(history)[1:] == ["Writer: Draft.", "Critic: Too long.\nWriter: Agreed."]


def test_a_long_room_is_cut_to_the_window_and_that_is_reported(fake_model, tmp_path, caplog):
    fake_model.window = 3000
    with SqliteChannel(tmp_path / "chat.db") as channel:
        for number in range(500):
            channel.post("Ana", f"post {number} ".ljust(400, "x"))
        channel.post("Bo", f"head {'y' * 50_000} tail")
        before = channel.messages()
        agent(channel=channel, context_length=4000).run("Sum up.")
        assert channel.messages()[:-2] == before
    (request,) = fake_model.requests
    text = request["messages"][-1]["content"]
    assert all(part in text for part in ("post 499 ", "Bo: head", "tail\n\nHuman: Sum up."))
    assert "post 0 " not in text
    assert re.search(r"did not read all before the newest \d+ messages and the middle of 1 long", caplog.text)


def test_a_long_run_keeps_its_task_and_mostly_its_prefix(tmp_path):
    model = Recorder("word " * 20)
    pair = agent("A", llm=model, context_length=12_000), agent("B", llm=Recorder("other " * 20))
    one_to_one(*pair, "The task.", max_loops=400)
    late = model.requests[200:]
    assert all(request[1]["content"].startswith("User: The task.") for request in late)
    assert max(map(len, late)) < 300
    assert sum(later[: len(earlier)] == earlier for earlier, later in pairwise(late)) > 140


def test_a_window_that_the_provider_reveals_is_found_once(fake_model):
    fake_model.window = 2000
    member = agent(model_name=unlisted_model(), channel=room(*[("Ana", "x" * 400)] * 100))
    assert [member.run("One."), member.run("Two.")] == ["A says 1", "A says 2"]
    assert len(fake_model.requests) == 3


def test_one_agents_oversized_prompt_does_not_shrink_the_window_for_others(fake_model):
    fake_model.window, name = 2000, unlisted_model()
    with pytest.raises(ContextOverflow, match="system prompt"):
        agent(model_name=name, system_prompt="x" * 10_000).run("Task.")
    fake_model.window = None
    agent(model_name=name).run("y" * 10_000)
    assert turns(fake_model.requests[-1]) == [("user", "y" * 10_000)]
