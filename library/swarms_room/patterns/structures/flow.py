"""The flow language: `A -> B, C -> D`. Several flows, with `;` between them, give a graph's edges."""

import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from ...errors import InputError, LimitError, unknown_name

MOST_NAMES = 100_000
MOST_EDGES = 100_000

Flow = list[list[str]]
"""Steps in order, each with the names that run side by side."""

_SIGN = r"->|→|[,;\n]"
_TOKEN = re.compile(rf'(?P<sign>{_SIGN})|"(?P<quoted>(?:[^"\n]|"")+)"|(?P<bare>(?!")\S(?:(?!{_SIGN}).)*)|(")')


def quoted(name: str) -> str:
    """`name` as a flow must have it. One with a sign of the language in it goes in quotes."""
    needs_quotes = name.startswith('"') or re.search(_SIGN, name)
    return '"' + name.replace('"', '""') + '"' if needs_quotes else name


def chain(names: Iterable[str]) -> str:
    return " -> ".join(map(quoted, names))


def parse_flow(text: str) -> Flow:
    """The steps of one flow. It may be wrapped over several lines."""
    flows = _parse(text.replace("\n", " "))
    if not flows:
        raise InputError("The flow is empty. Write one like 'A -> B, C'.")
    if len(flows) > 1:
        raise InputError("A flow has no ';'. Put '->' between steps, and ',' between agents of one step.")
    return flows[0]


def with_names(flow: Flow, names: Sequence[str]) -> Flow:
    """`flow` with each name spelled as in `names`, whatever its letter case."""
    spelled = _spelling(names)
    return [[_spell(name, spelled) for name in step] for step in flow]


def parse_edges(text: str, names: Sequence[str]) -> dict[str, list[str]]:
    """Each of `names`, with the nodes that have an edge to it."""
    spelled = _spelling(names)
    sources: dict[str, dict[str, None]] = {name: {} for name in names}
    count = 0
    for flow in _parse(text):
        steps = [[_spell(name, spelled) for name in step] for step in flow]
        if len(steps) == 1:
            raise InputError(f"{steps[0][0]!r} is in no edge. Write edges like 'A -> B, C; B -> D'.")
        for before, after in pairwise(steps):
            count += len(before) * len(after)
            if count > MOST_EDGES:
                raise LimitError(f"A graph can have {MOST_EDGES:,} edges.")
            for name in after:
                sources[name].update(dict.fromkeys(before))
    return {name: list(found) for name, found in sources.items()}


def layers_of(sources: dict[str, list[str]]) -> Flow:
    """The nodes in layers, each as early as its sources allow, and in the order of `sources`."""
    sorter = TopologicalSorter(sources)
    try:
        sorter.prepare()
    except CycleError as error:
        raise InputError(
            f"The graph has a cycle: {chain(error.args[1])}. To repeat, use max_loops."
        ) from None
    places = {name: place for place, name in enumerate(sources)}
    layers = []
    while ready := sorter.get_ready():
        layers.append(sorted(ready, key=places.__getitem__))
        sorter.done(*ready)
    return layers


def _parse(text: str) -> list[Flow]:
    flows: list[Flow] = []
    flow: Flow = [[]]
    names, sign = 0, ";"
    for token in _TOKEN.finditer(text + "\n"):
        where = f"at character {token.start() + 1}"
        if token["quoted"] or token["bare"]:
            if not sign:
                raise InputError(f"A '->' or ',' is missing {where}.")
            if (names := names + 1) > MOST_NAMES:
                raise LimitError(f"A flow can have {MOST_NAMES:,} names.")
            flow[-1].append(token["bare"].strip() if token["bare"] else token["quoted"].replace('""', '"'))
            sign = ""
        elif not token["sign"]:
            raise InputError(f"The quote {where} is empty or is not closed.")
        elif token["sign"] in ";\n" and sign in ("", ";"):
            flows += [flow] if flow[0] else []
            flow, sign = [[]], ";"
        elif sign:
            raise InputError(f"An agent's name is missing {where}, so a step is empty or incomplete.")
        else:
            sign = token["sign"]
            flow += [] if sign == "," else [[]]
    return flows


def _spelling(names: Sequence[str]) -> dict[str, str]:
    return {name.casefold(): name for name in names}


def _spell(name: str, spelled: dict[str, str]) -> str:
    if name.casefold() not in spelled:
        raise unknown_name("agent", name, spelled.values())
    return spelled[name.casefold()]
