"""Replies with a structure: asked for by JSON schema, and checked whatever the provider enforces."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError

from ..errors import BadReply
from ..marks import Mark
from .prompt import Brief
from .turn import AgentTurn, Reply, follow_up

_MOST_STARTS = 20


class StructuredAnswer[Shape: BaseModel]:
    value: Shape

    def __init__(self, shape: type[Shape], check: Callable[[Shape], None] | None) -> None:
        self._shape = shape
        self._check = check

    async def get(self, turn: AgentTurn, brief: Brief) -> Reply:
        """The reply whose parsed form is now in `value`."""
        schema = self._shape.model_json_schema()
        wanted = f"Reply with one JSON object that follows this schema:\n{json.dumps(schema)}"
        brief = replace(brief, instruction=f"{brief.instruction}\n\n{wanted}")
        reply = await turn.call(brief, schema=schema)
        if fault := self._accept(reply):
            again = f"That reply cannot be used: {fault}. Reply again, with only the JSON object."
            reply = await turn.call(brief, follow_up(reply.text, again), schema)
            if fault := self._accept(reply):
                raise BadReply(f"{turn.speaker} twice gave a reply that cannot be used: {fault}.")
        return reply

    def _accept(self, reply: Reply) -> str | None:
        """Take the first JSON object in the reply that is valid, or say what is wrong."""
        faults = []
        for candidate in _json_objects(reply.text):
            try:
                self.value = self._shape.model_validate(candidate)
                if self._check:
                    self._check(self.value)
                return None
            except ValidationError as error:
                first = error.errors()[0]
                faults.append(f"{'.'.join(map(str, first['loc'])) or 'the object'}: {first['msg']}")
            except ValueError as error:
                faults.append(str(error).rstrip("."))
        if cut := next((mark for mark in reply.marks if mark is not Mark.SCRIPTED), None):
            return f"it was {cut}"
        return faults[0] if faults else "it holds no JSON object"


def _json_objects(text: str) -> Iterator[Any]:
    """The outermost JSON objects in text that may have prose or a code fence around them."""
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _ in range(_MOST_STARTS):
        if (position := text.find("{", position)) < 0:
            return
        try:
            found, position = decoder.raw_decode(text, position)
        except ValueError, RecursionError:
            position += 1
        else:
            yield found
