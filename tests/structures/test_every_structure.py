import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import swarms_room
from swarms_room import (
    Agent,
    CapReached,
    Caps,
    Completion,
    FileChannel,
    InputError,
    Mark,
    Message,
    ModelError,
    QueueChannel,
    Run,
    ScriptedModel,
    SqliteChannel,
    all_patterns,
    get_pattern,
)
from tests.structures.stage import DOWN, Stage, bid, hang, orders, speakers, tasks, verdict

ROWS = {
    "SequentialWorkflow": ["User", "A", "B", "C"],
    "AgentRearrange": ["User", "A", "C", "B"],
    "ConcurrentWorkflow": ["User", "A", "B", "C"],
    "GraphWorkflow": ["A", "B", "C"],
    "MixtureOfAgents": ["User", *(f"{n} (layer {k}/3)" for k in "123" for n in "ABC"), "Aggregator Agent"],
    "HierarchicalSwarm": ["User", "Director", "A", "B", "C", "Director"],
    "GroupChat": ["User", "A", "B", "C"],
    "MajorityVoting": ["user", "A", "B", "C", "Consensus-Agent"],
    "PlannerWorkerSwarm": ["User", "Planner", "A", "B", "C", "CycleJudge"],
}
READ_THE_ROOM = {
    "SequentialWorkflow": {"A", "B", "C"},
    "AgentRearrange": {"A", "B", "C"},
    "ConcurrentWorkflow": set(),
    "GraphWorkflow": set(),
    "MixtureOfAgents": {"Aggregator Agent"},
    "HierarchicalSwarm": {"Director", "A", "B", "C"},
    "GroupChat": {"A", "B", "C"},
    "MajorityVoting": {"A", "B", "C", "Consensus-Agent"},
    "PlannerWorkerSwarm": {"CycleJudge"},
}
OPTIONS = {
    "AgentRearrange": {"flow": "A -> C, B"},
    "GroupChat": {"max_loops": 4},
    "GraphWorkflow": {"edges": "A -> B, C"},
}

every_structure = pytest.mark.parametrize("name", ROWS)


def stage_for(name, **lines):
    given = orders(("A", "one"), ("B", "two"), ("C", "three"))
    usual = {
        "Director": lambda request: given if request.schema else None,
        "Planner": tasks(("one", 1), ("two", 1), ("three", 1)),
        "CycleJudge": verdict(True),
    }
    bids = dict.fromkeys("ABC", bid(0.9)) if name == "GroupChat" else {}
    return Stage(usual | bids | lines)


def build(name, agents, **settings):
    if name == "GraphWorkflow":
        return swarms_room.GraphWorkflow.from_spec(agents, [("A", ["B", "C"])], **settings)
    return getattr(swarms_room, name)(agents=agents, **OPTIONS.get(name, {}), **settings)


def test_the_registry_lists_topologies_first_and_describes_each_structure():
    patterns = all_patterns()[:17]
    assert [pattern.name for pattern in patterns[8:]] == list(ROWS)
    assert all(
        pattern.summary and pattern.reads and pattern.diagram and pattern.calls for pattern in patterns
    )


@every_structure
def test_posts_its_rows_and_reads_old_history_only_where_promised(name, tmp_path):
    stage, channel = stage_for(name), FileChannel(tmp_path / "room.md")
    channel.post("Ana", "codename heron")
    build(name, stage.agents("ABC"), channel=channel).run("Name it.")
    assert speakers(channel.messages()) == ["Ana", *ROWS[name]]
    asked = {request.agent_name for request in stage.requests}
    assert {who for who in asked if "heron" in stage.read_by(who)[0]} == READ_THE_ROOM[name]
    assert not any("{" in row["content"] for row in channel.messages())


@pytest.mark.parametrize("name", [name for name in ROWS if name != "GraphWorkflow"])
def test_each_run_returns_its_own_rows(name):
    structure = build(name, stage_for(name).agents("ABC"), channel=QueueChannel(), output_type="dict")
    assert [speakers(structure.run("Again.")) for _ in range(2)] == [ROWS[name]] * 2


@every_structure
def test_detaches_the_channels_of_its_members_with_a_warning(name, caplog):
    own, shared = QueueChannel(), QueueChannel()
    agents = stage_for(name).agents("ABC", channel=own)
    build(name, agents, channel=shared).run("Go.")
    assert [agent.channel for agent in agents] == [None] * 3
    assert (own.messages(), speakers(shared.messages())) == ([], ROWS[name])
    assert caplog.text.count("channel is detached") == 3


@every_structure
@pytest.mark.parametrize("loops", [1, 3])
def test_calls_stay_within_what_the_pattern_declares(name, loops):
    stage = stage_for(name)
    plan = get_pattern(name).plan(
        stage.agents("ABC", max_loops=2), "Go.", OPTIONS.get(name, {}) | {"max_loops": loops}
    )
    asyncio.run(plan.execute(Run()))
    fewest, most = plan.calls()
    assert fewest <= len(stage.requests) <= most


@every_structure
def test_runs_on_scripted_replies_with_suggested_options(name):
    pattern, names = get_pattern(name), ["Writer", "Smith, J", "研究员"]
    options = {option.key: option.suggest(names) for option in pattern.options if option.suggest}
    run = Run(QueueChannel(), user_name="Ana", model=ScriptedModel(delay=0), stream=True)
    asyncio.run(pattern.plan([*map(Agent, names)], "Go.", options).execute(run, always_post_task=True))
    task, *answers = run.rows
    assert (task.agent_name, task.content) == ("Ana", "Go.")
    assert len(answers) >= 3
    assert all(row.content.endswith(Mark.SCRIPTED.suffix) and row.quiet for row in answers)


@every_structure
def test_bad_input_is_refused_before_any_post_or_call(name):
    stage, channel = stage_for(name), QueueChannel()
    for agents, settings, task in [
        ("ABC", {}, " "),
        ("ABCa", {}, "Go."),
        ("", {}, "Go."),
        ("ABC", {"max_workers": 0}, "Go."),
        ("ABC", {"user_name": "A"}, "Go."),
        ("ABC", {"output_type": "dcit"}, "Go."),
        ("ABC", {"max_lops": 2}, "Go."),
    ]:
        with pytest.raises((InputError, TypeError)):
            build(name, stage.agents(agents), channel=channel, **settings).run(task)
    assert (stage.requests, channel.messages()) == ([], [])


@pytest.mark.parametrize("name", [name for name in ROWS if name != "SequentialWorkflow"])
def test_one_failure_is_logged_and_loses_no_other_answer(name, caplog):
    stage, channel = stage_for(name, B=DOWN), QueueChannel()
    build(name, stage.agents("ABC"), channel=channel).run("Go.")
    heard = {who[0] for who in speakers(channel.messages()) if who.partition(" ")[0] in "ABC"}
    assert heard == {"A", "C"}
    assert str(DOWN) in caplog.text
    assert str(DOWN) not in str(channel.messages()) + str([request.messages for request in stage.requests])


@every_structure
def test_raises_if_nobody_answers(name):
    with pytest.raises(ModelError, match=str(DOWN)):
        build(name, stage_for(name, A=DOWN, B=DOWN, C=DOWN).agents("ABC")).run("Go.")


@every_structure
def test_a_stop_keeps_what_was_answered_and_leaves_no_task(name):
    async def stop_midway():
        reached = asyncio.Event()
        stage, channel = stage_for(name, B=lambda request: reached.set() or hang(request)), QueueChannel()
        running = asyncio.create_task(build(name, stage.agents("ABC"), channel=channel).arun("Go."))
        await reached.wait()
        while stage.active > 1 or not stage.read_by("A"):
            await asyncio.sleep(0.01)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return str(channel.messages())

    assert ("A says 1" in asyncio.run(stop_midway())) == (name != "GroupChat")


@every_structure
def test_a_cap_ends_the_run_with_its_answers_and_leaves_no_task(name):
    async def capped():
        with pytest.raises(CapReached):
            await build(name, stage.agents("ABC"), channel=channel, caps=Caps(calls=2)).arun("Go.")
        assert asyncio.all_tasks() == {asyncio.current_task()}

    stage, channel = stage_for(name), QueueChannel()
    asyncio.run(capped())
    assert len(stage.requests) == 2
    assert speakers(channel.messages()) == ROWS[name][: {"GraphWorkflow": 2, "GroupChat": 1}.get(name, 3)]


@every_structure
def test_one_structure_serves_threads_and_a_running_loop(name):
    events = []
    structure = build(name, stage_for(name).agents("ABC"), on_event=events.append)

    async def inside_a_loop():
        structure.run("Blocking.")
        await asyncio.gather(structure.arun("One."), structure.arun("Two."))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(structure.run, ["Go."] * 4))
    asyncio.run(inside_a_loop())
    runs = {}
    for message in (event.message for event in events if event.type == "posted"):
        runs.setdefault(message.run_id, []).append(message.agent_name)
    assert list(runs.values()) == [ROWS[name]] * 7


@every_structure
def test_schemas_are_closed_and_bounded(name):
    def check(schema):
        if schema.get("type") == "object":
            assert (schema["required"], schema["additionalProperties"]) == ([*schema["properties"]], False)
        assert schema.get("type") != "array" or "maxItems" in schema
        assert schema.get("type") != "string" or "maxLength" in schema or "enum" in schema
        assert "default" not in schema
        for part in (*schema.get("$defs", {}).values(), *schema.get("properties", {}).values()):
            check(part)
        if "items" in schema:
            check(schema["items"])

    stage = stage_for(name)
    build(name, stage.agents("ABC"), **{"agent_as_judge": True} if "Hier" in name else {}).run("Go.")
    schemas = [request.schema for request in stage.requests if request.schema]
    assert bool(schemas) == (name in ("HierarchicalSwarm", "GroupChat", "PlannerWorkerSwarm"))
    for schema in schemas:
        check(schema)
    assert not any(request.tools for request in stage.requests)


@every_structure
def test_an_image_reaches_the_members(name):
    stage, image = stage_for(name), "data:image/png;base64,AAAA"
    build(name, stage.agents("ABC")).run("Go.", img=image)
    assert {request.agent_name for request in stage.requests if image in str(request.messages)} >= set("ABC")


def test_interleaved_streams_stay_under_their_own_authors(tmp_path):
    class Interleaved(Stage):
        a_began, b_ended = asyncio.Event(), asyncio.Event()

        async def complete(self, request, on_text=None):
            name = request.agent_name.lower()
            if name == "b":
                await self.a_began.wait()
            on_text(f"{name}1")
            self.a_began.set()
            if name == "a":
                await self.b_ended.wait()
            on_text(f" {name}2")
            self.b_ended.set()
            return Completion(f"{name}1 {name}2", swarms_room.Usage())

    chunks, threads = [], set()

    def on_chunk(*chunk):
        chunks.append(chunk)
        threads.add(threading.current_thread())

    channel = SqliteChannel(tmp_path / "chat.db")
    build("ConcurrentWorkflow", Interleaved().agents("AB"), channel=channel).run(
        "Go.", streaming_callback=on_chunk
    )
    channel.close()
    assert chunks == [
        *[("A", "a1", False), ("B", "b1", False), ("B", " b2", False), ("A", " a2", False)],
        *[("A", "", True), ("B", "", True)],
    ]
    assert threads == {threading.current_thread()}
    reopened = SqliteChannel(tmp_path / "chat.db")
    assert [tuple(row.values()) for row in reopened.messages()[1:]] == [("A", "a1 a2"), ("B", "b1 b2")]
    reopened.close()


def test_built_in_roles_give_way_to_members_and_people():
    channel = QueueChannel()
    channel.append(Message("cyclejudge", "hello", kind="person"))
    stage = Stage({"Planner (built in)": tasks(("one", 1)), "CycleJudge (built in)": verdict(True)})
    rows = build("PlannerWorkerSwarm", stage.agents(["Planner"]), channel=channel).run("Go.")
    assert speakers(rows) == ["Planner (built in)", "Planner", "CycleJudge (built in)"]
    for name in ("Planner", "CycleJudge"):
        with pytest.raises(InputError, match=name):
            build(
                "MajorityVoting", stage.agents(["Planner"]), channel=channel, consensus_agent_name=name
            ).run("Go.")
    assert len(channel.messages()) == 5


def test_a_role_reaches_the_members_model_and_no_other_model_gets_their_key():
    def endpoint_of_consensus(**options):
        stage = Stage()
        agents = [
            Agent("A", model_name="openai/a", llm_base_url="http://127.0.0.1:1", llm_api_key="key-a"),
            Agent("B", model_name="openai/b", llm_api_key="key-b", llm_args={"api_key": "key-b"}),
        ]
        asyncio.run(get_pattern("MajorityVoting").plan(agents, "Go.", options).execute(Run(model=stage)))
        last = stage.requests[-1]
        return last.endpoint.model_name, last.endpoint.base_url, last.endpoint.api_key, bool(last.extra)

    assert endpoint_of_consensus() == ("openai/a", "http://127.0.0.1:1", "key-a", False)
    assert endpoint_of_consensus(consensus_agent_model_name="openai/b") == ("openai/b", None, "key-b", True)
    assert endpoint_of_consensus(consensus_agent_model_name="claude-x") == ("claude-x", None, None, False)


@every_structure
def test_a_strict_provider_accepts_every_request(name, fake_model):
    def reply(body):
        text = body["messages"][-1]["content"]
        for field, answer in [
            ("depends_on_titles", tasks(("one", 1), ("two", 1), ("three", 1))),
            ("depends_on", orders(("A", "one"), ("B", "two"), ("C", "three"))),
            ("is_complete", verdict(True)),
            ("score", bid(0.9)),
        ]:
            if f'"{field}"' in text:
                return f"Here it is:\n```json\n{json.dumps(answer)}\n```"
        return None

    fake_model.reply, channel = reply, QueueChannel()
    build(name, [Agent(who, model_name="gpt-5.4") for who in "ABC"], channel=channel).run("Go.")
    assert speakers(channel.messages()) == ROWS[name]
