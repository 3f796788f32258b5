"""A run as text: whole posts for a pipe, and replies as they are written for a terminal."""

from collections import deque
from dataclasses import dataclass

from swarms_room import (
    Event,
    HistoryCut,
    Message,
    Posted,
    Remark,
    RunEnded,
    TextAdded,
    ToolUsed,
    TurnEnded,
    TurnFailed,
    TurnRestarted,
    TurnStarted,
    VotesCounted,
    split_marks,
)

from .exits import note
from .lines import indented, speaker, write


def print_finished(event: Event) -> None:
    if isinstance(event, Posted):
        write(f"{speaker(event.message.agent_name)}{indented(event.message.content)}\n")
    elif text := aside(event):
        note(text)


def aside(event: Event) -> str | None:
    """What the person should know that is not a post."""
    match event:
        case TurnFailed():
            return f"{event.agent_name} gave no answer: {event.error}"
        case HistoryCut():
            return event.detail
        case ToolUsed(result=None):
            return f"{event.agent_name} calls {event.tool}."
        case VotesCounted():
            return event.summary
        case Remark():
            return event.text
        case RunEnded() if event.total.calls:
            return str(event.total)
    return None


@dataclass(slots=True)
class _Block:
    """One speaker's text, or with no speaker an aside."""

    name: str | None
    chunks: list[str]
    finished: bool = True
    printed: int = 0


class LiveTurns:
    """One reply streams at a time. Those written beside it are held, and follow it whole or in part."""

    def __init__(self) -> None:
        self._queue: deque[_Block] = deque()
        self._turns: dict[str, _Block] = {}

    def show(self, event: Event) -> None:
        match event:
            case TurnStarted(streams=True):
                self._turns[event.turn_id] = _Block(event.agent_name, [], finished=False)
            case TextAdded() if block := self._turns.get(event.turn_id):
                if not block.chunks:
                    self._queue.append(block)
                block.chunks.append(event.text)
            case TurnRestarted() if (block := self._turns.get(event.turn_id)) and block.chunks:
                block.finished = True
                self._queue.append(_Block(None, [f"{block.name} starts again: {event.reason}"]))
                self._turns[event.turn_id] = _Block(block.name, [], finished=False)
            case TurnEnded() | TurnFailed() if block := self._turns.get(event.turn_id):
                block.finished = True
            case Posted():
                self._add_what_was_not_streamed(event.message)
            case RunEnded():
                for block in self._queue:
                    block.finished = True
        if text := aside(event):
            self._queue.append(_Block(None, [text]))
        self._print_what_is_ready()

    def _add_what_was_not_streamed(self, message: Message) -> None:
        text, marks = split_marks(message.content)
        block = self._turns.pop(message.key, None)
        if block:
            block.finished = True
        if block is None or "".join(block.chunks).strip() != text.strip():
            self._queue.append(_Block(message.agent_name, [message.content]))
        elif marks:
            self._queue.append(_Block(None, [f"[{message.agent_name}: {', '.join(marks)}]"]))

    def _print_what_is_ready(self) -> None:
        while self._queue:
            block = self._queue[0]
            text = "".join(block.chunks[block.printed :])
            if block.name is None:
                note(text)
            else:
                start = "" if block.printed else speaker(block.name)
                write(start + indented(text) + "\n" * block.finished)
            block.printed = len(block.chunks)
            if not block.finished:
                return
            self._queue.popleft()
