"""Splitting a stream of messages into writes of bounded size."""

from collections.abc import Iterable, Iterator

from .messages import Message


def batches(messages: Iterable[Message], most_messages: int, most_chars: int) -> Iterator[list[Message]]:
    """A message longer than `most_chars` gets a batch to itself."""
    batch: list[Message] = []
    size = 0
    for message in messages:
        if batch and (len(batch) == most_messages or size + len(message.content) > most_chars):
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += len(message.content)
    if batch:
        yield batch
