"""The `swarms-tui` command. Each subcommand is a module of the same name, imported only when it runs."""

import click

from .group import CommandGroup


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="swarms-tui", message="%(package)s %(version)s")
def main() -> None:
    """A chat room in the terminal, shared by people and LLM agents.

    With no command it opens the app on each URI, or with none on your own rooms. A URI is a SQLite
    file, a folder of transcripts, a room server, a Postgres database or a mailbox.

    \b
    Examples:
      swarms-tui demo
      swarms-tui chat.db#support --as Ana
      swarms-tui post chat.db#support "The build is green."
      swarms-tui tail -f http://host:8765/channels/research
    """
