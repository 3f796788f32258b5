"""Changing one room's signals and leases: everyone their own, and the admin any."""

from dataclasses import replace

from ..channels.base import CommsChannel
from ..channels.http_wire import DropSignal, ExtendSignal, Lease, PutSignal
from ..errors import ChannelRefused, InputError, LimitError
from ..live.base import Signal
from ..messages import MAX_CONTENT_CHARS
from .authorship import People
from .gate import Caller
from .refusals import TooMany

MAX_KEY_CHARS = 1000
MAX_SIGNALS = 500
MAX_SIGNAL_CHARS = 4 * MAX_CONTENT_CHARS
"""These two are for each person in each room."""


class Signalling:
    """Methods block."""

    def __init__(self, channel: CommsChannel, people: People) -> None:
        self._live = channel.live
        self._people = people

    def put(self, change: PutSignal, caller: Caller) -> Signal:
        signal = replace(change.signal, person=caller.person or change.signal.person)
        _check_keys(signal.key, signal.person, signal.run_id, signal.agent_name)
        if signal.kind != "here":
            caller.require_write()
        signals = self._live.read()
        _owned(signals, signal.key, caller)
        _check_size(signal, signals)
        if caller.person and signal.agent_name is not None:
            self._people.catch_up()
            self._people.check_agent_name(signal.agent_name, signals)
        self._live.put(signal, change.ttl)
        return signal

    def extend(self, change: ExtendSignal, caller: Caller) -> bool:
        _check_keys(change.key)
        signals = self._live.read()
        signal = _owned(signals, change.key, caller)
        if signal is None:
            caller.require_write()
            return False
        _check_size(signal, signals, more=len(change.text))
        return self._live.extend(change.key, change.offset, change.text, change.ttl)

    def drop(self, change: DropSignal, caller: Caller) -> bool:
        if _owned(self._live.read(), change.key, caller) is None:
            return False
        self._live.drop(change.key)
        return True

    def claim(self, lease: Lease, caller: Caller) -> bool:
        return self._live.claim(lease.key, _holder(lease, caller), lease.ttl)

    def release(self, lease: Lease, caller: Caller) -> bool:
        self._live.release(lease.key, _holder(lease, caller))
        return True


def _owned(signals: list[Signal], key: str, caller: Caller) -> Signal | None:
    """The signal with this key, if there is one. Refuses a caller who may not change it."""
    signal = next((signal for signal in signals if signal.key == key), None)
    if signal and caller.person not in (None, signal.person):
        raise ChannelRefused(f"That signal belongs to {signal.person!r}.")
    if signal and signal.kind != "here":
        caller.require_write()
    return signal


def _holder(lease: Lease, caller: Caller) -> str:
    caller.require_write()
    _check_keys(lease.key, lease.holder)
    # No name holds a line break, so nobody can spell another person's holder.
    return f"{caller.person}\n{lease.holder}" if caller.person else lease.holder


def _check_keys(*keys: str | None) -> None:
    for key in filter(None, keys):
        if len(key) > MAX_KEY_CHARS:
            raise LimitError(f"A key can have {MAX_KEY_CHARS:,} characters; this one has {len(key):,}.")
        if "\0" in key:
            raise InputError("A key cannot hold a NUL character.")


def _check_size(signal: Signal, signals: list[Signal], more: int = 0) -> None:
    size = len(signal.text) + more
    longest = MAX_KEY_CHARS if signal.kind in ("here", "typing") else MAX_CONTENT_CHARS
    if size > longest:
        raise LimitError(f"A {signal.kind!r} signal can have {longest:,} characters; this one has {size:,}.")
    others = [
        len(other.text) for other in signals if other.person == signal.person and other.key != signal.key
    ]
    if len(others) >= MAX_SIGNALS or sum(others) + size > MAX_SIGNAL_CHARS:
        raise TooMany(
            f"One person can have {MAX_SIGNALS} signals in a room, of {MAX_SIGNAL_CHARS:,} characters."
        )
