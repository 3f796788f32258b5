"""One exception tree. Every message is a single line that names the cause and holds no secret."""

from collections.abc import Iterable, Sequence
from typing import Any
lazy import difflib


class SwarmsRoomError(Exception):
    """Base of every error that this library raises on purpose."""

    rows: Sequence[dict[str, Any]] = ()
    """What a run had said before this error ended it."""


class InputError(SwarmsRoomError, ValueError):
    """An argument, address, name or text that cannot be used. Nothing was posted or spent."""


class LimitError(InputError):
    """Input past a documented limit."""


class ChannelError(SwarmsRoomError):
    """A store or room failed, and trying again unchanged will not help."""


class StoreNotFound(ChannelError):
    """The store does not exist. Writing to it, or `Store.create()`, makes it."""


class ChannelRefused(ChannelError):
    """The medium said no: a bad token or password, a read-only store, a refused recipient."""


class FormatError(ChannelError):
    """The stored data is not ours, is damaged, or comes from a newer release. It was left as it is."""


class ChannelUnavailable(ChannelError):
    """The medium is down, busy or full for now. The same call may succeed later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ModelError(SwarmsRoomError):
    """A model gave no usable answer."""


class ModelUnavailable(ModelError):
    """A 429, a 5xx or a dropped link. The same request may succeed later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ContextOverflow(ModelError):
    """The request is longer than the model's window. `window` is its size, if the provider said."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class BadReply(ModelError):
    """The reply was empty, or did not have the structure that was asked for."""


class CapReached(SwarmsRoomError):
    """A run reached its cap on calls, tokens or cost."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one if any is near."""
    by_folded = {option.casefold(): option for option in known}
    if nearest := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return InputError(f"Unknown {what} {name!r}. Did you mean {by_folded[nearest[0]]!r}?")
    return InputError(f"Unknown {what} {name!r}. Choose from: {', '.join(by_folded.values()) or '(none)'}.")
