"""Every pattern by name: ours, and those that other packages give through an entry point."""

import inspect
import logging
from functools import cache
from importlib import import_module
lazy from importlib.metadata import entry_points

from ..errors import InputError, unknown_name
from .definition import Pattern, Routine, pattern

ENTRY_POINT_GROUP = "swarms_room.patterns"

# In the order in which lists show them. Each module is imported when one of its patterns is wanted.
_BUILT_IN = {
    "one_to_one": "turn_taking",
    "broadcast": "turn_taking",
    "one_to_three": "turn_taking",
    "circular_swarm": "turn_taking",
    "star_swarm": "side_by_side",
    "mesh_swarm": "side_by_side",
    "grid_swarm": "side_by_side",
    "pyramid_swarm": "side_by_side",
    "SequentialWorkflow": "structures.sequential",
    "AgentRearrange": "structures.rearrange",
    "ConcurrentWorkflow": "structures.concurrent",
    "GraphWorkflow": "structures.graph",
    "MixtureOfAgents": "structures.mixture",
    "HierarchicalSwarm": "structures.hierarchy",
    "GroupChat": "structures.group_chat",
    "MajorityVoting": "structures.voting",
    "PlannerWorkerSwarm": "structures.planner",
}

_registered: dict[str, Pattern] = {}


def register_pattern(new: Pattern | Routine) -> Pattern:
    """Make a pattern, or a bare routine, known in this process."""
    declared = _declared(new)
    _registered[declared.name] = declared
    return declared


def get_pattern(name: str) -> Pattern:
    """The pattern of this name, whatever its letter case, hyphens and underscores."""
    if built_in := _built_in_name(name):
        return _built_in(built_in)
    patterns = all_patterns()
    for found in patterns:
        if _folded(found.name) == _folded(name):
            return found
    raise unknown_name("pattern", name, (found.name for found in patterns))


def all_patterns() -> list[Pattern]:
    return [*map(_built_in, _BUILT_IN), *{**_installed(), **_registered}.values()]


@cache
def _built_in(name: str) -> Pattern:
    module = import_module(f".{_BUILT_IN[name]}", __package__)
    return next(value for value in vars(module).values() if isinstance(value, Pattern) and value.name == name)


@cache
def _installed() -> dict[str, Pattern]:
    found = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            declared = _declared(entry.load(), entry.name)
        except Exception as error:  # One broken plug-in must not hide the other patterns.
            logging.getLogger("swarms_room").warning("The pattern %s cannot be loaded: %s", entry.name, error)
            continue
        found[declared.name] = declared
    return found


def _declared(new: Pattern | Routine, name: str | None = None) -> Pattern:
    if not (isinstance(new, Pattern) or inspect.iscoroutinefunction(new)):
        raise InputError(f"A pattern must be an async function, not {new!r}.")
    declared = new if isinstance(new, Pattern) else pattern(name)(new)
    if built_in := _built_in_name(declared.name):
        raise InputError(f"The name {declared.name!r} is taken by the built-in pattern {built_in}.")
    return declared


def _built_in_name(name: str) -> str | None:
    return next((built_in for built_in in _BUILT_IN if _folded(built_in) == _folded(name)), None)


def _folded(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "")
