"""Finds the command that was meant, and loads no other."""

import importlib
import io
import sys
from typing import Any

import click

from .app import app, refuse_mistyped_command
from .commands import COMMANDS
from .exits import reporting_errors

_OWN_OPTIONS = {"-h", "--help", "--version"}


class CommandGroup(click.Group):
    """A group whose arguments go to the app unless they start with a command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f".{cmd_name}", __package__), cmd_name)
        command.short_help = COMMANDS[cmd_name]
        return command

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        completing = extra.get("resilient_parsing") and not args
        with reporting_errors():
            if completing or (args and (args[0] in COMMANDS or _OWN_OPTIONS.intersection(args))):
                return super().make_context(info_name, args, parent, **extra)
            if args and not extra.get("resilient_parsing"):
                refuse_mistyped_command(args[0])
            return app.make_context(info_name, args, parent, **extra)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in COMMANDS:
            args = [arg for arg in args if arg in _OWN_OPTIONS]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            if not sys.stdout.isatty():
                # Files and pipes get the same bytes on every system, whatever the locale.
                sys.stdout.reconfigure(encoding="utf-8", newline="\n")
            sys.stdout.reconfigure(errors="backslashreplace")
        with reporting_errors():
            return super().invoke(ctx) if ctx.command is self else app.invoke(ctx)

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[URI]... [OPTIONS]")
        formatter.write_usage(ctx.command_path, "COMMAND [ARGS]...", prefix="   or: ")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in [*app.params, *self.get_params(ctx)] if isinstance(param, click.Option)]
        records = (option.get_help_record(ctx) for option in options)
        with formatter.section("Options"):
            formatter.write_dl([record for record in records if record])
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))
