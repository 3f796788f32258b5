"""Rooms as Redis streams: `redis://host:6379/0#room`. A cursor is the id of a stream's entry."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from swarms_room import (
    START,
    ChannelRefused,
    ChannelUnavailable,
    InputError,
    Message,
    Page,
    StoredChannel,
    check_message,
    check_name,
    new_id,
)

# One atomic step, so that a message sent twice is stored once. Gives its entry's id and its JSON.
_APPEND = """
local entry = redis.call('HGET', KEYS[2], ARGV[1])
if not entry then
    entry = redis.call('XADD', KEYS[1], '*', 'message', ARGV[2])
    redis.call('HSET', KEYS[2], ARGV[1], entry)
end
return {entry, redis.call('XRANGE', KEYS[1], entry, entry)[1][2][2]}
"""


class RedisChannel(StoredChannel):
    poll_interval = 0.1
    """The default `watch` polls, which is cheap once `page` reads only what is new."""

    def __init__(self, uri: str) -> None:
        address, _, fragment = uri.partition("#")
        room = check_name(unquote(fragment) or "default", "room's name")
        self._stream, self._ids = f"swarms-room:1:messages:{room}", f"swarms-room:1:ids:{room}"
        try:
            # Whoever gets `ChannelUnavailable` tries again, so one retry, for a stale link, is enough.
            self._redis: Any = redis.from_url(address, decode_responses=True, retry=Retry(NoBackoff(), 1))
        except ValueError:  # its text may quote a part of the password
            raise InputError("A Redis address looks like redis://user:password@host:6379/0#room.") from None

    def append(self, message: Message) -> Message:
        check_message(message)
        fields = {"id": new_id(), "time": time.time(), **message.to_dict()}
        with _our_errors():
            entry, stored = self._redis.eval(
                _APPEND, 2, self._stream, self._ids, fields["id"], json.dumps(fields)
            )
        return _message(entry, stored)

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        cursor = after or before
        is_entry = cursor not in (None, START)
        if is_entry and not re.fullmatch("[0-9]{1,19}-[0-9]{1,19}", cursor or ""):
            return replace(self.page(limit=limit), reset=True)
        # The cursor's own entry is read too: if it is gone, the room was cleared.
        read = self._redis.xrange if after else self._redis.xrevrange
        with _our_errors():
            entries = read(self._stream, cursor or "+", count=limit + 2)
        if is_entry and (not entries or entries.pop(0)[0] != cursor):
            return replace(self.page(limit=limit), reset=True)
        messages = [_message(entry, values["message"]) for entry, values in entries[:limit]]
        if not after:
            messages.reverse()
        return Page(
            messages, (messages[-1].cursor if messages else after) or START, more=len(entries) > limit
        )

    def clear(self) -> None:
        # Trimmed, not deleted, the stream never gives out an old id again.
        with _our_errors():
            self._redis.pipeline().xtrim(self._stream, 0, approximate=False).delete(self._ids).execute()

    def close(self) -> None:
        self._redis.close()


def _message(entry: str, stored: str) -> Message:
    return Message.from_dict(json.loads(stored) | {"cursor": entry})


@contextmanager
def _our_errors() -> Iterator[None]:
    try:
        yield
    except (redis.AuthenticationError, redis.ResponseError) as error:
        raise ChannelRefused(f"Redis refused: {error}") from None
    except redis.RedisError as error:
        raise ChannelUnavailable(f"Redis is unavailable: {error}") from None
