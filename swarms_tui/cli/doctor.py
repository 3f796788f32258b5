from dataclasses import asdict
from pathlib import Path

import click

from swarms_room import printable_line

from .exits import Failure
from .lines import json_line, styled, write
from .options import ADDRESS, config_option, json_option
lazy from .checks import findings

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@click.argument("uris", nargs=-1, type=ADDRESS, metavar="[URI]...")
@click.option("--call-models", is_flag=True, help="Also make one short, paid call to each model.")
@json_option
@config_option
def doctor(uris: tuple[str, ...], call_models: bool, as_json: bool, config_path: Path | None) -> None:
    """Check the config, keys, stores and terminal, and say what to do about each problem.

    With no URI it checks the stores that the app opens. It changes nothing and prints no secret.

    \b
    Examples:
      swarms-tui doctor
      swarms-tui doctor http://host:8765 --call-models
    """
    problems = 0
    for finding in findings(uris, config_path, call_models):
        problems += finding.status == "problem"
        if as_json:
            write(json_line(asdict(finding)))
            continue
        status = styled(f"{finding.status:8}", fg=_COLOURS[finding.status])
        write(f"{status} {finding.topic:9} {printable_line(finding.detail)}\n")
        if finding.advice:
            write(f"{'':18} {printable_line(finding.advice)}\n")
    if problems:
        raise Failure(f"Found {problems} problem{'s' * (problems != 1)}.")
