"""Things that an agent can do: typed Python functions, and tools that need a connection."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import dataclass
from typing import Any, Self, cast

lazy from pydantic import PydanticUserError, TypeAdapter, ValidationError
lazy from pydantic_core import to_json

from .bridge import Worker
from .errors import InputError, ModelError, SwarmsRoomError

LONGEST_NAME = 64
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


class ToolError(SwarmsRoomError):
    """Raised by a tool, it tells the model what went wrong in exactly these words."""


class ToolsUnavailable(ModelError):
    """An agent's tools could not be connected, so it gave no answer."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """The JSON schema of an object that holds the arguments."""
    call: Callable[[dict[str, Any]], Awaitable[str]]

    def __post_init__(self) -> None:
        if not self.name or self.name != tool_name(self.name):
            raise InputError(
                f"A tool's name must be up to {LONGEST_NAME} letters, digits, _ or -, not {self.name!r}."
            )

    @classmethod
    def from_function(cls, function: Callable[..., Any], name: str | None = None) -> Self:
        """A tool with the function's name, docstring and argument types."""
        name = name or getattr(function, "__name__", "")
        try:
            adapter: TypeAdapter[Any] = TypeAdapter(cast(Any, function))
            parameters = adapter.json_schema()
        except (PydanticUserError, NameError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            raise InputError(f"{name or function!r} cannot be a tool: {cause}.") from None
        if parameters.get("type") != "object":
            raise InputError(f"{name!r} cannot be a tool: each of its arguments must have a name.")

        async def call(arguments: dict[str, Any]) -> str:
            # Validating the arguments also makes the call, which may block.
            with closing(Worker()) as worker:
                result = await worker(lambda: _validated_call(adapter, arguments))
            return _as_text(await result if inspect.isawaitable(result) else result)

        return cls(name, inspect.getdoc(function) or "", parameters, call)

    def definition(self) -> dict[str, Any]:
        """The tool as a request describes it."""
        function = {"name": self.name, "description": self.description, "parameters": dict(self.parameters)}
        return {"type": "function", "function": function}


class Toolbox(ABC):
    """Tools behind a connection. A run connects when an agent first needs them, and closes at its end."""

    name: str

    @abstractmethod
    def connect(self) -> AbstractAsyncContextManager[Sequence[Tool]]:
        """Entered and left in one task. Raises `ToolsUnavailable`."""


ToolSource = Callable[..., Any] | Tool | Toolbox


def checked_tools(sources: Sequence[ToolSource] | None) -> list[Tool | Toolbox]:
    if not isinstance(sources, list | tuple | None):
        raise InputError("Give the tools as a list.")
    tools: list[Tool | Toolbox] = []
    for source in sources or ():
        if not (isinstance(source, Tool | Toolbox) or callable(source)):
            raise InputError(f"A tool must be a function, a Tool or an McpServer, not {source!r}.")
        tool = source if isinstance(source, Tool | Toolbox) else Tool.from_function(source)
        if any(other.name == tool.name for other in tools):
            raise InputError(f"Two tools are named {tool.name!r}.")
        tools.append(tool)
    return tools


def tool_name(text: str) -> str:
    """The nearest name that every provider accepts."""
    return _NOT_IN_A_NAME.sub("_", text)[:LONGEST_NAME]


def _validated_call(adapter: Any, arguments: dict[str, Any]) -> Any:
    try:
        return adapter.validate_python(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise ToolError(f"Bad arguments. {'; '.join(faults)}") from None
    except SystemExit as error:
        raise ToolError(f"The tool exited with status {error.code}.") from None


def _as_text(result: Any) -> str:
    return result if isinstance(result, str) else to_json(result, fallback=str).decode()
