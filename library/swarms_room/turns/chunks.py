"""From a run's events to a program's streaming callback."""

from collections.abc import Callable
from functools import partial

from ..bridge import tell_caller
from ..events import Event, Posted, TextAdded, TurnFailed, TurnRestarted, TurnStarted

OnChunk = Callable[[str, str, bool], object]
"""Gets a speaker's name, a piece of text, and whether the message is now complete."""


class Chunks:
    """Serves one run, on the thread that called the library. A line break ends text that is void."""

    def __init__(self, on_chunk: OnChunk) -> None:
        self._on_chunk = on_chunk
        self._speakers: dict[str, str] = {}
        self._begun: set[str] = set()

    def on_event(self, event: Event) -> None:
        match event:
            case TurnStarted(streams=True):
                self._speakers[event.turn_id] = event.agent_name
            case TextAdded():
                self._begun.add(event.turn_id)
                self._send(self._speakers[event.turn_id], event.text)
            case TurnRestarted() if event.turn_id in self._begun:
                self._begun.remove(event.turn_id)
                self._send(self._speakers[event.turn_id], "\n")
            case TurnFailed() if event.turn_id in self._speakers:
                self._end(event.turn_id, event.agent_name)
            case Posted(message) if message.kind == "agent":
                if message.key not in self._speakers:
                    self._send(message.agent_name, message.content)
                self._end(message.key, message.agent_name)

    def _end(self, turn_id: str, speaker: str) -> None:
        self._speakers.pop(turn_id, None)
        self._begun.discard(turn_id)
        self._send(speaker, "", is_final=True)

    def _send(self, speaker: str, text: str, is_final: bool = False) -> None:
        tell_caller(partial(self._on_chunk, speaker, text, is_final))
