import click

from .app import require_terminal
from .options import name_option, theme_option
lazy from ..demo import run_demo


@click.command()
@name_option
@theme_option
def demo(name: str | None, theme: str | None) -> None:
    """Open the app on a throwaway store with a few rooms and scripted agents.

    It needs no key or network, and leaves your own rooms and config alone.

    \b
    Example:
      swarms-tui demo
    """
    require_terminal()
    run_demo(name=name, theme=theme)
