import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import (
    Agent,
    AgentRearrange,
    ConcurrentWorkflow,
    Edge,
    FileChannel,
    GraphWorkflow,
    InputError,
    LimitError,
    MixtureOfAgents,
    ModelError,
    QueueChannel,
    SequentialWorkflow,
    get_pattern,
)
from swarms_room.patterns.structures.flow import layers_of, parse_edges, parse_flow, quoted
from tests.structures.stage import DOWN, Stage, speakers

NAMES = st.text('aB 研-→>,;"', min_size=1, max_size=6).filter(lambda name: name == name.strip())


@given(
    st.lists(st.lists(NAMES, min_size=1, max_size=3), min_size=1, max_size=4),
    st.sampled_from(["", " ", "\n\t"]),
)
def test_any_flow_reads_back_as_it_was_written(flow, gap):
    text = f"{gap}->{gap}".join(f"{gap},{gap}".join(map(quoted, step)) for step in flow)
    assert parse_flow(text) == flow


@given(st.text('AB ->,;"\n\r'))
def test_any_text_is_a_flow_with_no_empty_step_or_is_refused(text):
    with contextlib.suppress(InputError):
        assert all(step and all(step) for step in parse_flow(text))


@given(st.permutations("ABCDEF"), st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_every_node_is_in_the_layer_after_its_latest_source(order, pairs):
    edges = [(order[a], order[b]) for a, b in sorted(pairs) if a < b]
    layers = layers_of(parse_edges("\n".join(f"{a}->{b}" for a, b in edges), "ABCDEF"))
    depth = {name: number for number, layer in enumerate(layers) for name in layer}
    for name in order:
        assert depth[name] == max((depth[a] + 1 for a, b in edges if b == name), default=0)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("AgentRearrange", "", "empty"),
        ("AgentRearrange", "Writer -> -> Editor", "missing at character 11"),
        ("AgentRearrange", "Writer,", "missing"),
        ("AgentRearrange", "Writer; Editor", "no ';'"),
        ("AgentRearrange", 'Writer -> "Editor', "not closed"),
        ("AgentRearrange", "Writer -> Editr", "Did you mean 'Editor'"),
        ("GraphWorkflow", "Writer -> Editor; Editor -> Writer", "cycle"),
        ("GraphWorkflow", "Writer -> writer", "cycle: Writer -> Writer"),
        ("GraphWorkflow", "Writer ->; Editor", "missing"),
        ("GraphWorkflow", "Writer, Editor", "no edge"),
        ("GraphWorkflow", "Writr -> Editor", "Did you mean 'Writer'"),
    ],
)
def test_a_bad_flow_is_refused_with_its_cause(name, text, cause):
    pattern = get_pattern(name)
    with pytest.raises(InputError, match=cause):
        pattern.plan([Agent("Writer"), Agent("Editor")], "Go.", {pattern.options[0].key: text})


def test_a_flow_or_graph_past_its_limit_is_refused():
    with pytest.raises(LimitError):
        parse_flow("A," * 100_001)
    with pytest.raises(LimitError):
        parse_edges("A," * 400 + "A -> " + "B," * 400 + "B", "AB")


def test_a_pipeline_loops_without_a_second_task_and_stops_at_a_failure():
    stage, channel = Stage(B=[None, DOWN]), QueueChannel()
    with pytest.raises(ModelError) as failure:
        SequentialWorkflow(stage.agents("ABC"), max_loops=2, team_awareness=True, channel=channel).run("Go.")
    assert speakers(channel.messages()) == speakers(failure.value.rows) == ["User", "A", "B", "C", "A"]
    assert "A: A says 1" in stage.read_by("B")[0]
    assert "Before you came A. Your answer goes on to C." in stage.read_by("B")[0]


def test_agents_of_one_step_run_at_once_and_do_not_read_one_another():
    stage = Stage()
    text = AgentRearrange(stage.agents("ABCD"), "a -> C, B, B -> D").run("Go.")
    assert text.split("\n\n")[2:5] == ["C: C says 1", "B: B says 1", "B: B says 2"]
    assert stage.peak == 3
    assert "C says" not in stage.read_by("B")[0]
    assert "B says 2" in stage.read_by("D")[0]


def test_a_flow_and_its_agents_can_be_changed():
    a, b = Stage().agents("AB")
    with pytest.raises(InputError):
        AgentRearrange([a], "A ->")
    flow = AgentRearrange([a], "A -> B", output_type="dict")
    with pytest.raises(InputError, match="'B'"):
        flow.validate_flow()
    flow.add_agent(b)
    assert flow.explain(return_str=True) == "Step 1: A\nStep 2: B"
    flow.remove_agent("A")
    flow.set_custom_flow("B")
    assert speakers(flow.run("Go.")) == ["User", "B"]


def test_a_fan_out_obeys_max_workers_and_posts_the_answers_before_it_raises():
    stage, channel = Stage(A=DOWN), QueueChannel()
    with pytest.raises(ModelError):
        ConcurrentWorkflow(stage.agents("ABCD"), on_error="raise", max_workers=2, channel=channel).run("Go.")
    assert (speakers(channel.messages()), stage.peak) == (["User", "B", "C", "D"], 2)
    assert stage.read_by("D") == ["Go."]


def diamond(stage, **settings):
    a, b, c, d = agents = stage.agents("ABCD")
    graph = GraphWorkflow(task="Go.", **settings)
    graph.add_nodes(agents)
    graph.add_edges_from_source(a, ["B", c])
    graph.add_edge(Edge(b, d))
    graph.add_edge("C", "D")
    return graph


def test_a_node_reads_the_task_and_its_direct_sources():
    stage, done, tokens = Stage(), {}, {}
    results = diamond(stage).run(on_node_complete=done.__setitem__, streaming_callback=tokens.__setitem__)
    assert results == done == tokens == {name: f"{name} says 1" for name in "ABCD"}
    [read] = stage.read_by("D")
    assert [text in read for text in ("Go.", "A says", "B: B says", "C: C says")] == [True, False, True, True]


def test_a_further_loop_starts_from_the_end_points():
    stage = Stage()
    results = diamond(stage, max_loops=2, end_points=["C"]).run()
    assert [results[key] for key in ("A_loop_1", "A_loop_2", "A")] == ["A says 1", "A says 2", "A says 2"]
    assert ["C says 1" in stage.read_by("A")[1], "D says 1" in stage.read_by("A")[1]] == [True, False]


@pytest.mark.parametrize(
    ("on_error", "rows"), [("continue", "ACD"), ("skip_descendants", "AC"), ("raise", "AC")]
)
def test_a_failed_node_is_handled_as_asked(on_error, rows):
    channel = QueueChannel()
    with pytest.raises(ModelError) if on_error == "raise" else contextlib.nullcontext():
        results = diamond(Stage(B=DOWN), on_error=on_error, channel=channel).run()
        assert [name for name, answer in results.items() if answer] == list(rows)
    assert speakers(channel.messages()) == list(rows)


def test_a_graph_refuses_twins_strangers_and_cycles():
    graph = diamond(Stage())
    for mistake in (lambda: graph.add_node(Agent("A")), lambda: graph.add_edge("A", "Z")):
        with pytest.raises(InputError):
            mistake()
    assert graph.validate()["is_valid"]
    graph.add_edge("D", "A")
    assert "cycle" in graph.validate()["errors"][0]


def test_each_layer_of_a_mixture_reads_only_the_layer_before():
    stage = Stage()
    assert (
        MixtureOfAgents(stage.agents("AB"), aggregator_system_prompt="Merge!").run("Go.")
        == "Aggregator Agent says 1"
    )
    assert ["B says 2" in stage.read_by("A")[2], "B says 1" in stage.read_by("A")[2]] == [True, False]
    [read] = stage.read_by("Aggregator Agent")
    assert all(text in read for text in ("Merge!", "A says 1", "B says 3"))


def test_a_mixture_of_one_layer_keeps_plain_names():
    *workers, last = Stage().agents("ABC")
    assert speakers(MixtureOfAgents(workers, last, layers=1, output_type="dict").run("Go.")) == [
        "User",
        *"ABC",
    ]
    with pytest.raises(InputError, match="Two agents"):
        MixtureOfAgents(workers, workers[0])


def test_on_a_file_each_message_ends_its_stream_and_keeps_its_turns_id(tmp_path):
    events, chunks = [], []
    channel = FileChannel(tmp_path / "room.md")
    workflow = SequentialWorkflow(Stage().agents("AB"), channel=channel, on_event=events.append)
    workflow.run("Go.", streaming_callback=lambda *chunk: chunks.append(chunk))
    assert [name for name, _, is_final in chunks if is_final] == ["A", "B"]
    posted = [event.message.id for event in events if event.type == "posted"]
    assert posted[1:] == [event.turn_id for event in events if event.type == "turn_started"]
