"""From a run's events to a program's callbacks and to the log."""

from collections.abc import Callable
from functools import partial

from ...bridge import tell_caller
from ...events import Event, HistoryCut, Posted, TextAdded, TurnFailed, TurnRestarted, TurnStarted
from ...run import log

OnChunk = Callable[[str, str, bool], object]
"""Gets a speaker's name, a piece of text, and whether the message is now complete."""


class Reporter:
    """Serves one run. Callbacks run on the thread that called the library."""

    def __init__(self, on_event: Callable[[Event], object] | None, on_chunk: OnChunk | None) -> None:
        self._on_event = on_event
        self._on_chunk = on_chunk
        self._streaming: dict[str, str] = {}
        self._cut_logged = False

    def __call__(self, event: Event) -> None:
        if self._on_event:
            tell_caller(partial(self._on_event, event))
        elif isinstance(event, TurnFailed):
            log.warning("%s gave no answer: %s", event.agent_name, event.error)
        elif isinstance(event, HistoryCut) and not self._cut_logged:
            self._cut_logged = True
            log.warning("%s", event.detail)
        if self._on_chunk:
            for chunk in self._chunks(event):
                tell_caller(partial(self._on_chunk, *chunk))

    def _chunks(self, event: Event) -> list[tuple[str, str, bool]]:
        match event:
            case TurnStarted(streams=True):
                self._streaming[event.turn_id] = event.agent_name
            case TextAdded():
                return [(self._streaming[event.turn_id], event.text, False)]
            case TurnRestarted() if event.turn_id in self._streaming:
                return [(self._streaming[event.turn_id], "\n", False)]
            case TurnFailed() if event.turn_id in self._streaming:
                return [(self._streaming.pop(event.turn_id), "", True)]
            case Posted(message) if message.kind == "agent":
                name = message.agent_name
                was_streamed = self._streaming.pop(message.key, None)
                return (
                    [(name, "", True)] if was_streamed else [(name, message.content, False), (name, "", True)]
                )
        return []
