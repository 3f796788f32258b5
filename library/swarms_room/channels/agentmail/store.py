"""`agentmail://ACCOUNT`: the threads of an inbox that hold posts of ours."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...waking import Unwatch, Wake, Watchers, unwatch_all, wake_every
from ..mail.headers import title_of
from ..mail.secrets import secret_from
from ..mail.store import MailStore
from ..store import RoomInfo
from .api import Json
from .channel import KEY_VARIABLE, NAME_LABEL, AgentMailChannel, new_room_name
from .threads import ROOM_LABEL, seconds, version_of

_POLL_SECONDS = 10.0


class AgentMailStore(MailStore):
    scheme = "agentmail"
    required_keys = ("inbox_id",)
    optional_keys = ("api_key_env", "base_url")

    def __init__(self, name: str, account: Mapping[str, Any]) -> None:
        super().__init__(name, account)
        self._arguments = dict(account)
        self._arguments["api_key"] = secret_from(self._arguments.pop("api_key_env", KEY_VARIABLE), "API key")
        self._inbox = AgentMailChannel(to=[], **self._arguments).inbox
        self._watchers = Watchers()

    def rooms(self) -> list[RoomInfo]:
        rooms: dict[str, list[Json]] = {}
        for thread in reversed(self._inbox.threads(ROOM_LABEL)):
            names = [
                label.removeprefix(NAME_LABEL) for label in thread["labels"] if label.startswith(NAME_LABEL)
            ]
            rooms.setdefault(min(names, default=thread["thread_id"]), []).append(thread)
        return [
            RoomInfo(
                name,
                last_activity=max(seconds(thread["updated_at"]) for thread in threads),
                version=" ".join(sorted(version_of(thread) for thread in threads)),
                title=title_of(threads[0].get("subject") or ""),
            )
            for name, threads in rooms.items()
        ]

    def watch(self, wake: Wake) -> Unwatch:
        return unwatch_all(self._watchers.add(wake), wake_every(_POLL_SECONDS, wake))

    def close(self) -> None:
        self._inbox.close()

    def _open(self, name: str | None, to: Sequence[str], subject: str) -> tuple[str, AgentMailChannel]:
        name = name or new_room_name()
        channel = AgentMailChannel(to=to, subject=subject, thread_id=name, **self._arguments)
        return name, channel.as_room_of(self._inbox, self._watchers)
