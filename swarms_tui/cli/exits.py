"""How a command ends: a documented exit code and, on failure, one line on stderr."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from swarms_room import (
    CapReached,
    ChannelRefused,
    ChannelUnavailable,
    InputError,
    ModelUnavailable,
    StoreNotFound,
    SwarmsRoomError,
    printable_line,
)


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    NOT_FOUND = 3
    REFUSED = 4
    UNAVAILABLE = 5
    STOPPED = 6
    TIMED_OUT = 124
    INTERRUPTED = 130
    PIPE_CLOSED = 141


_CODES: dict[type[Exception], Exit] = {
    InputError: Exit.BAD_INPUT,
    StoreNotFound: Exit.NOT_FOUND,
    ChannelRefused: Exit.REFUSED,
    PermissionError: Exit.REFUSED,
    ChannelUnavailable: Exit.UNAVAILABLE,
    ModelUnavailable: Exit.UNAVAILABLE,
    CapReached: Exit.STOPPED,
}
NEEDS_MCP = 'This needs the mcp extra. In a clone of swarms-tui, run: pip install ".[mcp]"'


class Failure(click.ClickException):
    """Ends the command with one line and a code."""

    def __init__(self, message: str, code: int = Exit.FAILED) -> None:
        super().__init__(message)
        self.exit_code = code  # type: ignore[misc]  # click declares it on the class

    def show(self, file: object = None) -> None:
        note(f"swarms-tui: {self.message}")


def note(text: str) -> None:
    """One line for the person, on stderr."""
    click.echo(printable_line(text), err=True)


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            _flush_output()
    except KeyboardInterrupt:
        raise click.exceptions.Exit(Exit.INTERRUPTED) from None
    except BrokenPipeError:
        raise click.exceptions.Exit(Exit.PIPE_CLOSED) from None
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        cause = " ".join(error.format_message().split())
        hint = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        raise Failure(cause + hint, Exit.BAD_INPUT) from None
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        raise Failure(NEEDS_MCP) from None
    except (SwarmsRoomError, OSError) as error:
        code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), Exit.FAILED)
        raise Failure(_cause(error), code) from None


def _cause(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would report the same failure again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
