"""The floor for launch time: the last message, a list and a text area, with the libraries that ours loads."""

import sqlite3

import click
import platformdirs
from pydantic import BaseModel
from rich.markdown import Markdown
from textual.app import App, ComposeResult
from textual.widgets import OptionList, Static, TextArea


class Settings(BaseModel):
    database: str
    folder: str


class Bare(App[None]):
    AUTO_FOCUS = "TextArea"

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    def compose(self) -> ComposeResult:
        newest = "SELECT channel, content FROM messages ORDER BY id DESC LIMIT 1"
        room, text = sqlite3.connect(self.settings.database).execute(newest).fetchone()
        yield OptionList(room)
        yield Static(Markdown(text))
        yield TextArea()


@click.command()
@click.argument("database")
def main(database: str) -> None:
    Bare(Settings(database=database, folder=platformdirs.user_config_dir("bare"))).run()


if __name__ == "__main__":
    main()
