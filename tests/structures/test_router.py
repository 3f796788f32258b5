import pytest

from swarms_room import InputError, ModelError, QueueChannel, SwarmRouter
from tests.structures.stage import DOWN, Stage, bid, orders, speakers


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({}, "User A B C"),
        ({"swarm_type": "AgentRearrange", "rearrange_flow": "C -> A", "max_loops": 2}, "User C A C A"),
        ({"swarm_type": "MixtureOfAgents"}, "User A B C"),
        ({"swarm_type": "MajorityVoting"}, "user A B C Consensus-Agent"),
        ({"swarm_type": "GraphWorkflow", "options": {"edges": "C -> A"}}, "B C A"),
        ({"swarm_type": "broadcast"}, "User A B C"),
    ],
)
def test_runs_the_pattern_of_that_name_on_its_channel(settings, rows):
    channel = QueueChannel()
    returned = SwarmRouter(Stage().agents("ABC"), channel=channel, **settings).run("Go.")
    assert speakers(returned) == speakers(channel.messages()) == rows.split()


def test_max_loops_counts_layers_of_a_mixture_and_replies_of_a_chat():
    rows = SwarmRouter(Stage().agents("AB"), swarm_type="MixtureOfAgents", max_loops=2).run("Go.")
    assert speakers(rows) == ["User", "A (layer 1/2)", "A (layer 2/2)", "B"]
    agents = Stage(A=bid(0.9), B=bid(0.9)).agents("AB")
    assert speakers(SwarmRouter(agents, swarm_type="GroupChat").run("Go.")) == ["User", "A"]


def test_model_name_goes_to_the_built_in_roles():
    stage = Stage(Director=[orders(("A", "work")), "Done."])
    agents = stage.agents("A", model_name="small") + stage.agents("B", model_name="large")
    SwarmRouter(agents, swarm_type="HierarchicalSwarm", model_name="large").run("Go.")
    assert [request.endpoint.model_name for request in stage.requests] == ["large", "small", "large"]


def test_a_fallback_takes_over_without_a_second_task():
    channel = QueueChannel()
    router = SwarmRouter(Stage(A=DOWN).agents("AB"), fallback_swarms=["ConcurrentWorkflow"], channel=channel)
    assert speakers(router.run("Go.")) == speakers(channel.messages()) == ["User", "B"]
    router.agents = Stage(A=DOWN).agents("A")
    with pytest.raises(ModelError, match=r"SequentialWorkflow: .* ConcurrentWorkflow: "):
        router.run("Go.")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"swarm_type": "GroupChta"}, "Did you mean 'GroupChat'"),
        ({"fallback_swarms": ["MajorityVotes"]}, "Did you mean 'MajorityVoting'"),
        ({"fallback_swarms": ["AgentRearrange"]}, "flow is empty"),
        ({"options": {"team_awarenes": True}}, "Did you mean 'team_awareness'"),
        ({"swarm_type": "broadcast", "max_loops": 2}, "has no max_loops"),
        ({"output_type": "dcit"}, "Did you mean 'dict'"),
    ],
)
def test_mistakes_are_refused_at_construction(settings, cause):
    with pytest.raises(InputError, match=cause):
        SwarmRouter(Stage().agents("AB"), **settings)
