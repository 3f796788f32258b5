"""A host's process: its signals, its output and its log."""

import asyncio
from contextlib import ExitStack, closing

from swarms_room import (
    Caps,
    Crew,
    Host,
    LinkChanged,
    News,
    Notice,
    Posted,
    Returned,
    RunNews,
    Store,
    ToolUsed,
    event_to_dict,
)

from ..machine_live import MachineLive
from .exits import Exit, Failure, note
from .lines import json_line, message_line, write
from .run_output import aside
from .standing import make_if_missing, on_stop_signal


def host_room(store: Store, room: str, me: str, crew: Crew, hourly: Caps, as_json: bool) -> None:
    uri, channel = store.room_uri(room), store.channel(room)
    make_if_missing(store, room)  # A server also shows here whether it holds live state.
    with ExitStack() as stack:
        machine = stack.enter_context(closing(MachineLive()))
        if not channel.live.shared:
            stack.enter_context(machine.sole_host(uri))
        asyncio.run(_Hosting(as_json).serve(store, room, me, crew, hourly, machine))


class _Hosting:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._trouble: OSError | None = None

    async def serve(
        self, store: Store, room: str, me: str, crew: Crew, hourly: Caps, machine: MachineLive
    ) -> None:
        assert crew.model
        uri = store.room_uri(room)
        self._host = Host(
            store, room, me, self._on_news, crew, hourly=hourly, spare_live=machine.channel(uri)
        )
        try:
            async with self._host:
                crew.model.warm_up()
                with on_stop_signal(lambda _: self._host.stop()):
                    note(f"Hosting {_names(crew)} in {uri}. {_describe(hourly)}")
                    await self._host.serve()
        finally:
            await crew.model.close()
        if self._trouble:
            raise self._trouble
        if unsent := len(self._host.room.pending):
            raise Failure(f"{uri} is out of reach. {unsent} of the answers are not stored.", Exit.UNAVAILABLE)

    def _on_news(self, news: News) -> None:
        try:
            self._show(news)
        except OSError as error:
            self._trouble = error
            self._host.stop()

    def _show(self, news: News) -> None:
        match news:
            case RunNews(event=event) if self._as_json:
                write(json_line(event_to_dict(event)))
            case RunNews(event=Posted(message)):
                write(message_line(message, as_json=False))
            case RunNews(event=ToolUsed() as event) if text := aside(event):
                note(text)
            case Notice(text):
                note(text)
            case Returned():
                note(f"{news.message.agent_name}'s answer was not stored. {news.reason}")
            case LinkChanged(error):
                note(f"{error} Trying again." if error else "Back online.")


def _names(crew: Crew) -> str:
    return ", ".join(f"@{agent.agent_name}" for agent in crew.agents)


def _describe(hourly: Caps) -> str:
    forms = {"{:,} calls": hourly.calls, "{:,} tokens": hourly.tokens, "${:g}": hourly.cost}
    caps = [form.format(cap) for form, cap in forms.items() if cap is not None]
    return f"Hourly caps: {', '.join(caps) or 'none'}."
