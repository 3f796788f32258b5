"""GraphWorkflow: agents as the nodes of a graph with no cycle, run layer by layer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, Literal, Self

from ...bridge import run_sync, tell_caller
from ...errors import InputError, ModelError, unknown_name
from ...events import Remark
from ...images import Image, load_images
from ...messages import Message
from ...output import OutputType
from ...profile import Profile
from ...run import Run, task_message
from ...turns.history import History
from ...turns.prompt import Brief
from ...turns.turn import Reply
from ..definition import LOOPS, Option, Plan, exactly, one_round, pattern
from .base import ANY_TASK, Structure
from .flow import chain, layers_of, parse_edges, with_names
from .steps import side_by_side

Node = Profile | str
Nodes = Node | Sequence[Node]
OnNode = Callable[[str, str], object]
OnToken = Callable[[str, str], object]

_BUILD_ON = "Do your part of the task, building on the work above."


class _Graph:
    def __init__(
        self, agents: Sequence[Profile], edges: str, entries: Sequence[str] = (), ends: Sequence[str] = ()
    ) -> None:
        self.agents = {agent.agent_name: agent for agent in agents}
        names = list(self.agents)
        self.sources = parse_edges(edges, names)
        self.layers = layers_of(self.sources)
        self.entries, self.ends = with_names([list(entries), list(ends)], names)
        feeding = {source for sources in self.sources.values() for source in sources}
        self.entries = self.entries or self.layers[0]
        self.ends = self.ends or [name for name in names if name not in feeding]


def _graph_of(plan: Plan) -> _Graph:
    points = (plan.extras.get(key, ()) for key in ("entry_points", "end_points"))
    return _Graph(plan.agents, plan.options["edges"], *points)


@pattern(
    "GraphWorkflow",
    reads="Nobody reads the room. Each gets the task and the answers of those that point to it.",
    diagram="A ─┬─▶ B ─▶ D\n   ╰─▶ C",
    roles=("node",),
    options=(
        Option(
            "edges",
            "Edges",
            "",
            hint="Who hands work to whom: A -> B, C; B -> D",
            suggest=lambda names: chain(names) if len(names) > 1 else "",
        ),
        LOOPS,
        Option("on_error", "If a node fails", "continue", choices=("continue", "skip_descendants", "raise")),
    ),
    posts_task=False,
    calls=lambda plan: exactly(one_round(plan.agents) * plan.options["max_loops"]),
    stages=lambda plan: _graph_of(plan).layers,
    check=_graph_of,
)
async def graph_workflow(
    run: Run,
    agents: list[Profile],
    task: str,
    edges: str,
    max_loops: int,
    on_error: str,
    entry_points: Sequence[str] = (),
    end_points: Sequence[str] = (),
    on_node_complete: OnNode | None = None,
) -> dict[str, str | None]:
    """Work that branches and joins: each agent gets only what its edges bring."""
    graph = _Graph(agents, edges, entry_points, end_points)
    asked = run.task or task_message(run.user_name, task)
    results: dict[str, str | None] = {}
    carried: list[Message] = []
    for loop in range(1, max_loops + 1):
        posts = await _walk(run, graph, asked, carried, on_error, on_node_complete)
        carried = [posts[name] for name in graph.ends if name in posts]
        answers = {name: posts[name].content if name in posts else None for name in graph.agents}
        results |= answers
        if max_loops > 1:
            results |= {f"{name}_loop_{loop}": answer for name, answer in answers.items()}
    return results


async def _walk(
    run: Run, graph: _Graph, task: Message, carried: list[Message], on_error: str, on_node: OnNode | None
) -> dict[str, Message]:
    """Run each node once. The entry points also read `carried`, with which the last loop ended."""
    posts: dict[str, Message] = {}
    errors: list[ModelError] = []

    async def answer(name: str) -> Reply:
        inputs = [posts[source] for source in graph.sources[name] if source in posts]
        inputs = [*carried, *inputs] if name in graph.entries else inputs
        brief = Brief(History(inputs), task, instruction=_BUILD_ON if inputs else None)
        reply = await run.ask(graph.agents[name], reads=brief)
        if on_node:
            tell_caller(partial(on_node, name, reply.content))
        return reply

    for layer in graph.layers:
        due = []
        for name in layer:
            missing = [source for source in graph.sources[name] if source not in posts]
            if missing and on_error == "skip_descendants":
                run.emit(Remark(f"{name} is skipped, because {missing[0]} gave no answer."))
            else:
                due.append(name)
        answers = await side_by_side(run, map(answer, due))
        posts |= {post.agent_name: post for post in answers.posts}
        errors += answers.errors
        if errors and on_error == "raise":
            raise errors[0]
    if not posts:
        raise errors[0]
    return posts


@dataclass(frozen=True, slots=True)
class Edge:
    source: Node
    target: Node


@dataclass(eq=False, kw_only=True)
class GraphWorkflow(Structure):
    """Build it with `add_node` and `add_edge`, or with `from_spec`. A node's id is its agent's name."""

    pattern = graph_workflow

    task: str | None = None
    output_type: OutputType = field(default="dict", init=False)
    on_error: Literal["continue", "skip_descendants", "raise"] = "continue"
    entry_points: Sequence[str] | None = None
    """They read the end points' answers of the loop before. By default, the nodes with no edge in."""
    end_points: Sequence[str] | None = None
    max_parallel_nodes: int | None = None
    on_node_complete: OnNode | None = None
    _edges: list[tuple[str, str]] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.max_parallel_nodes is not None:
            self.max_workers = self.max_parallel_nodes
        super().__post_init__()

    @classmethod
    def from_spec(
        cls, agents: Sequence[Profile], edges: Iterable[Edge | tuple[Nodes, Nodes]], **settings: Any
    ) -> Self:
        """A checked graph. Each side of an edge may be a list of nodes."""
        graph = cls(**settings)
        graph.add_nodes(agents)
        for edge in edges:
            if isinstance(edge, Edge):
                graph.add_edge(edge)
            elif isinstance(edge, tuple | list) and len(edge) == 2:
                graph.add_parallel_chain(*map(_listed, edge))
            else:
                raise InputError(f"An edge is an Edge or a pair of source and target, not {edge!r}.")
        graph.compile()
        return graph

    @property
    def edges(self) -> str:
        """The edges as text, as the launcher and `swarms-tui run` take them."""
        return "; ".join(map(chain, self._edges))

    def add_node(self, agent: Profile) -> None:
        self.add_nodes([agent])

    def add_nodes(self, agents: Iterable[Profile]) -> None:
        self.agents = self.pattern.plan([*self.agents, *agents], ANY_TASK).agents
        self._take_channel()

    def add_edge(self, source: Node | Edge, target: Node | None = None) -> None:
        if isinstance(source, Edge):
            self.add_parallel_chain([source.source], [source.target])
        elif target is None:
            raise InputError("An edge needs a source and a target.")
        else:
            self.add_parallel_chain([source], [target])

    def add_edges_from_source(self, source: Node, targets: Sequence[Node]) -> None:
        self.add_parallel_chain([source], targets)

    def add_edges_to_target(self, sources: Sequence[Node], target: Node) -> None:
        self.add_parallel_chain(sources, [target])

    def add_parallel_chain(self, sources: Sequence[Node], targets: Sequence[Node]) -> None:
        """An edge from each source to each target."""
        self._edges += product(self._ids(sources), self._ids(targets))

    def set_entry_points(self, entry_points: Sequence[Node]) -> None:
        self.entry_points = self._ids(entry_points)

    def set_end_points(self, end_points: Sequence[Node]) -> None:
        self.end_points = self._ids(end_points)

    def compile(self) -> None:
        """Raise `InputError` if the graph cannot run."""
        self._plan(ANY_TASK)

    def validate(self, raise_on_error: bool = False) -> dict[str, Any]:
        """`is_valid`, and the `errors` that make it false."""
        try:
            self.compile()
        except InputError as error:
            if raise_on_error:
                raise
            return {"is_valid": False, "errors": [str(error)]}
        return {"is_valid": True, "errors": []}

    def run(  # type: ignore[override]  # Its callback has no third argument, as in swarms.
        self,
        task: str | None = None,
        img: Image | None = None,
        *,
        on_node_complete: OnNode | None = None,
        streaming_callback: OnToken | None = None,
    ) -> dict[str, str | None]:
        """Each node's answer by its name; `None` for one that failed or was skipped."""
        return run_sync(
            self.arun(task, img, on_node_complete=on_node_complete, streaming_callback=streaming_callback)
        )

    async def arun(  # type: ignore[override]
        self,
        task: str | None = None,
        img: Image | None = None,
        *,
        on_node_complete: OnNode | None = None,
        streaming_callback: OnToken | None = None,
    ) -> dict[str, str | None]:
        """`run`, for async code."""

        def on_chunk(name: str, text: str, is_final: bool) -> None:
            if streaming_callback and not is_final:
                streaming_callback(name, text)

        plan = self._plan(task or self.task or "", on_node_complete=on_node_complete or self.on_node_complete)
        run = self._new_run(on_chunk if streaming_callback else None, load_images(img))
        results: dict[str, str | None] = await plan.execute(run)
        return results

    def _ids(self, nodes: Nodes) -> list[str]:
        known = dict.fromkeys(agent.agent_name for agent in self.agents)
        ids = [node.agent_name if isinstance(node, Profile) else node for node in _listed(nodes)]
        for name in ids:
            if name not in known:
                raise unknown_name("node", str(name), known)
        return ids

    def _extras(self) -> dict[str, Any]:
        return {"entry_points": self.entry_points or (), "end_points": self.end_points or ()}

    def _check_ahead(self) -> None:
        """The graph is built after the constructor, and checked by `compile` or the run."""


def _listed(nodes: Nodes) -> Sequence[Node]:
    return [nodes] if isinstance(nodes, Profile | str) else nodes
