"""A room that the app has joined. It lasts while it is shown, or has runs or posts under way."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

lazy from swarms_room import CommsChannel, Message, Page, Room

if TYPE_CHECKING:  # `dataclass` would load a lazy name.
    from .progress import Progress
from .shelf import Shelf

_PAGE = 60
_LOOKBACK = 500


@dataclass(eq=False)
class Visit:
    shelf: Shelf
    room: Room
    runs: dict[str, Progress] = field(default_factory=dict)
    """Ours: those going, and the last to end."""
    recent: deque[Message] = field(default_factory=lambda: deque(maxlen=_PAGE))

    @property
    def title(self) -> str:
        return self.shelf.title(self.room.name)

    @property
    def busy(self) -> bool:
        return bool(self.room.runs or self.room.pending)

    @property
    def trouble(self) -> str | None:
        return self.room.error or self.shelf.trouble

    async def last_task(self, agent_names: Collection[str]) -> Message | None:
        """The room's last post by a person. Where kinds are unknown, that is anyone but our agents."""

        def by_a_person(message: Message) -> bool:
            speaker = message.agent_name.partition(" (")[0]
            return message.kind == "person" or (message.kind is None and speaker not in agent_names)

        if found := next(filter(by_a_person, reversed([*self.recent, *self.room.pending])), None):
            return found
        page = await self.room.read(lambda channel: channel.page(limit=_LOOKBACK))
        return next(filter(by_a_person, reversed(page.messages)), None)

    async def around(self, cursor: str) -> tuple[Page, bool]:
        """The page around a message (`more`: there are older ones), and whether it is the last."""

        def read(channel: CommsChannel) -> tuple[Page, bool]:
            before = channel.page(before=cursor, limit=_PAGE // 2)
            after = before if before.reset else channel.page(after=before.cursor, limit=_PAGE)
            if after.reset:
                return after, True
            return Page([*before.messages, *after.messages], after.cursor, before.more), not after.more

        return await self.room.read(read)
