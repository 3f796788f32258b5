"""What `HelperModel` and its child process send each other: pickles, over their two private pipes."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from ..errors import ModelError
from .base import Completion, Endpoint, ModelInfo, Request

READY = b"swarms-room model helper\n"
"""The child's first words. Anything before them was printed while Python started."""


@dataclass(frozen=True, slots=True)
class Complete:
    request: Request
    stream: bool


Order = Complete | Endpoint | None
"""To the child, with a call's number: make a call, look up an endpoint, or cancel."""
Answer = str | Completion | ModelInfo | ModelError
"""To the parent, with the same number: streamed text, and then one of the others."""


def read_all(pipe: IO[bytes]) -> Iterator[Any]:
    """Each object sent, until the other side is gone."""
    try:
        while True:
            yield pickle.load(pipe)
    except EOFError, OSError, pickle.UnpicklingError:
        return
