"""psycopg's errors as ours."""

import re

import psycopg
from psycopg import errors

from ...errors import (
    ChannelError,
    ChannelRefused,
    ChannelUnavailable,
    FormatError,
    InputError,
    StoreNotFound,
    SwarmsRoomError,
)
from ...text import printable_line

# libpq gives no error code for a failed connection, only words.
_NO_DATABASE = re.compile('database ".*" does not exist')
_REFUSED = re.compile(
    "authentication failed|password|pg_hba|permission denied|certificate|support SSL"
    '|role ".*" (does not exist|is not permitted)'
)
_CONNECT_PREFIX = re.compile(r"^connection (failed|is bad): (connection to server .*? failed: )?(FATAL: +)?")


def explain(error: psycopg.Error, uri: str) -> SwarmsRoomError:
    said = printable_line(_CONNECT_PREFIX.sub("", str(error).partition("\n")[0])).rstrip(".")
    if error.sqlstate is None and said.startswith(("invalid ", "bad value ")):
        return InputError(f"{uri} cannot be used: {said}.")
    if error.sqlstate is None and _NO_DATABASE.search(said):
        return StoreNotFound(f"There is no database at {uri}.")
    if isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction) or (
        error.sqlstate is None and _REFUSED.search(said)
    ):
        return ChannelRefused(f"{uri} refused: {said}.")
    if isinstance(error, errors.DuplicateTable | errors.UndefinedTable | errors.UndefinedColumn):
        return FormatError(f"The schema swarms_room in {uri} is not ours, or is damaged: {said}.")
    if isinstance(error, psycopg.OperationalError) and not isinstance(error, errors.ProgramLimitExceeded):
        return ChannelUnavailable(f"{uri} is unavailable: {said}.")
    return ChannelError(f"{uri} failed: {said}.")
