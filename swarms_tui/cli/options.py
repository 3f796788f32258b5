"""Arguments and options that several commands share, and opening what they name."""

import math
from pathlib import Path
from typing import Any

import click

from swarms_room import Store

from ..addresses import env_token_for, open_address

# A `Path` only so that shells complete file names; it is passed on unchecked.
ADDRESS = click.Path(readable=False)


class Amount(click.FloatRange):
    """A range that refuses `nan`, which passes every comparison with a bound."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        amount: float = super().convert(value, param, ctx)
        if math.isnan(amount):
            self.fail(f"{value} is not a number.", param, ctx)
        return amount


uri_argument = click.argument("uri", type=ADDRESS)
room_option = click.option("--room", metavar="NAME", help="The room, in place of a #fragment.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
name_option = click.option(
    "--as", "name", metavar="NAME", help="Your name. Default: the config's, else your login."
)
theme_option = click.option("--theme", metavar="NAME", help="The colour theme.")
config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The config file to use in place of your own.",
)


def open_given(uri: str, config_path: Path | None = None) -> Store:
    """The store at the only address on the command line."""
    return open_address(uri, config_path=config_path, token=env_token_for([uri]).get(uri))
