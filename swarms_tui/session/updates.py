"""What the session tells the screen."""

from dataclasses import dataclass

from swarms_room import News, Notice

from .visit import Visit


@dataclass(frozen=True, slots=True)
class Heard:
    """News of the current room."""

    visit: Visit
    news: News


@dataclass(frozen=True, slots=True)
class ShelfChanged:
    """A store came or went, or its rooms changed."""


@dataclass(frozen=True, slots=True)
class SettingsChanged:
    """The config, or our name."""


@dataclass(frozen=True, slots=True)
class Alert:
    """Worth a bell: we were mentioned, or our run ended."""

    text: str
    elsewhere: bool = False


Update = Heard | ShelfChanged | SettingsChanged | Alert | Notice
