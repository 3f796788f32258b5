"""What the command line asked to open."""

from dataclasses import dataclass

from swarms_room import Store


@dataclass(frozen=True, slots=True)
class Opening:
    stores: list[tuple[Store, str | None]]
    """Each with the token that was given for it. With none, the user's own and those opened before."""
    room: str | None
