"""One person's sitting at the app: the stores that are open, and the rooms joined in them."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

lazy from swarms_room import (
    Arrived,
    Message,
    Model,
    News,
    Notice,
    Plan,
    Returned,
    Room,
    Run,
    RunEnded,
    RunNews,
    Store,
    SwarmsRoomError,
    check_name,
    skeleton,
)

from ..addresses import open_address, remember_token
from ..config import Config
from ..machine_live import MachineLive
from ..state import PastRun, Waiting
from .memory import Memory
from .shelf import Shelf, mentions_me
from .troupe import Troupe
from .updates import Alert, Heard, SettingsChanged, ShelfChanged, Update
from .visit import Visit
lazy from .progress import Progress


class Session:
    memory: Memory

    def __init__(self, me: str, config: Config, config_path: Path | None, model: Model | None = None) -> None:
        self.me = me
        self.config_path = config_path
        self.troupe = Troupe(config, model)
        self.shelves: dict[str, Shelf] = {}
        """By store URI."""
        self.visits: dict[str, Visit] = {}
        """By room URI."""
        self.current: Visit | None = None
        self.unkept: list[tuple[str, str]] = []
        """After `close`, the room and text of each draft and unsent post that could not be saved."""
        self._tell: Callable[[Update], None] = lambda update: None
        self._on_first_answer: dict[Shelf, Callable[[], None]] = {}
        self._mentioned: set[tuple[Shelf, str]] = set()
        self._missed: dict[str, list[Notice]] = {}
        self._chores: set[asyncio.Task[None]] = set()
        self._indexing = False
        self._warm = False
        self._machine_live = MachineLive()

    @property
    def config(self) -> Config:
        return self.troupe.config

    async def start(self, tell: Callable[[Update], None]) -> None:
        self._tell = tell
        self.memory = await Memory.open(lambda text: tell(Notice(text, "warning")))

    def warm_up(self, draft: str) -> None:
        """While the person types, load what an agent's answer will need."""
        self.troupe.warm_up()
        if "@" in draft and not self._warm:
            self._warm = True
            # Both are lazy imports, which a first use loads.
            asyncio.get_running_loop().run_in_executor(None, lambda: (Run, skeleton(self.me)))

    def configure(self, config: Config) -> None:
        self.troupe.configure(config)
        self._tell(SettingsChanged())

    def rename(self, name: str) -> None:
        self.me = check_name(name)
        for shelf in self.shelves.values():
            if not shelf.named_by_store:
                shelf.me = name
        self._present()
        self._tell(SettingsChanged())

    def add_store(self, store: Store, token: str | None = None) -> Shelf:
        """List a store. It is remembered, with its token, once it has answered."""
        if store.uri not in self.shelves:
            me = self.memory.values.get(f"name:{store.uri}", self.me)
            shelf = self.shelves[store.uri] = Shelf(store, me, self.memory, self._on_shelf)
            self._on_first_answer[shelf] = partial(self._keep_store, shelf, token)
            self._tell(ShelfChanged())
        return self.shelves[store.uri]

    def reopen(self, uri: str) -> None:
        """List a store that was open before, if its address still opens."""
        try:
            self.add_store(open_address(uri, config_path=self.config_path))
        except SwarmsRoomError as error:
            self._tell(Notice(f"{uri}: {error}", "warning"))

    async def remove_store(self, shelf: Shelf, *, forget: bool = True) -> None:
        del self.shelves[shelf.store.uri]
        if self.current and self.current.shelf is shelf:
            self.current = None
        for visit in [visit for visit in self.visits.values() if visit.shelf is shelf]:
            del self.visits[visit.room.uri]
            await visit.room.close()
        if forget:
            self.memory.remember_store(shelf.store.uri, remembered=False)
        self._tell(ShelfChanged())
        await shelf.close()

    def usual_room(self, shelf: Shelf) -> str | None:
        """The room last shown there, else the default one, else the liveliest."""
        last: str | None = self.memory.values.get(f"room:{shelf.store.uri}")
        for name in (last, shelf.store.default_room):
            if name and (name in shelf.rooms or not shelf.rooms or name == last):
                return name
        liveliest = max(shelf.rooms.values(), key=lambda room: room.last_activity or 0, default=None)
        return liveliest.name if liveliest else None

    def enter(self, shelf: Shelf, name: str) -> Visit:
        """Make a room the current one."""
        left, visit = self.current, self._visit(shelf, name)
        if visit is left:
            return visit
        self.current = visit
        if left:
            left.room.show_presence(False)
            left.room.show_typing(False)
            self._leave_if_idle(left)
        self.memory.set_value("store", shelf.store.uri)
        self.memory.set_value(f"room:{shelf.store.uri}", name)
        visit.room.reload()
        self._present()
        return visit

    def take_missed(self, visit: Visit) -> list[Notice]:
        """The notices that came while the room was not shown."""
        return self._missed.pop(visit.room.uri, [])

    def post(self, visit: Visit, text: str, reply_to: str | None = None) -> None:
        visit.room.post(text, reply_to=reply_to)
        for hint in self.troupe.hints(text, list(self.speakers(visit)), visit.room.company.agents):
            self._on_news(visit.room.uri, hint)

    def speakers(self, visit: Visit) -> dict[str, str]:
        """Those known in a room, our own agents apart, each with a word on who it is."""
        spoke = {m.agent_name: m.kind or "" for m in reversed(visit.recent) if " (" not in m.agent_name}
        return {
            **spoke,
            **{name: f"run by {here.person}" for name, here in visit.room.company.agents.items()},
            **{here.person: "person" for here in visit.room.company.agents.values()},
            **dict.fromkeys(visit.room.company.people, "here"),
            visit.room.me: "you",
        }

    def start_run(self, visit: Visit, plan: Plan, posted_task: Message | None, model: Model | None) -> None:
        visit.room.start(plan, posted_task=posted_task, model=model)
        self.memory.set_value(f"cast:{plan.pattern.name}", [agent.agent_name for agent in plan.agents])
        self.memory.set_value("pattern", plan.pattern.name)

    async def resend_outbox(self) -> None:
        """Take up the posts that earlier launches could not send."""
        for waiting in await self.memory.state.outbox.adopt():
            try:
                store = open_address(waiting.room_uri, config_path=self.config_path)
                shelf = self.add_store(store)
                self._visit(shelf, store.room or "").room.resend(waiting.message)
            except SwarmsRoomError as error:
                self._tell(Notice(f"A post for {waiting.room_uri} is still unsent: {error}", "warning"))

    def keep_indexed(self) -> None:
        """Keep search indexes up from now on, in each store in which a room is entered."""
        self._indexing = True
        self._present()

    async def close(self) -> None:
        rooms = [visit.room for visit in self.visits.values()]
        try:
            await asyncio.gather(*(room.close() for room in rooms), *self._chores)
            await asyncio.gather(self.troupe.model.close(), *(s.close() for s in self.shelves.values()))
            self._machine_live.close()
        finally:
            unsent = [Waiting(room.uri, message) for room in rooms for message in room.pending]
            with suppress(AttributeError):  # It never started.
                self.unkept = await self.memory.close(unsent)

    def _visit(self, shelf: Shelf, name: str) -> Visit:
        uri = shelf.store.room_uri(check_name(name, "room's name"))
        if uri not in self.visits:
            room = Room(
                shelf.store,
                name,
                shelf.me,
                partial(self._on_news, uri),
                crew=self.troupe.crew,
                keeper=self.memory.state.outbox,
                spare_live=self._machine_live.channel(uri),
            )
            self.visits[uri] = Visit(shelf, room)
            shelf.include(name)
        return self.visits[uri]

    def _present(self) -> None:
        for visit in self.visits.values():
            visit.room.me = visit.shelf.me
        # Showing up is a write, which would create a store whose address was mistyped.
        if self.current and self.current.shelf.ready:
            self.current.room.show_presence()
            if self._indexing:
                self.current.shelf.store.keep_indexed()

    def _leave_if_idle(self, visit: Visit) -> None:
        if visit is not self.current and not visit.busy and self.visits.get(visit.room.uri) is visit:
            del self.visits[visit.room.uri]
            self._chore(visit.room.close())

    def _chore(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    def _keep_store(self, shelf: Shelf, token: str | None) -> None:
        if not shelf.store.uri.startswith("memory:"):
            self.memory.remember_store(shelf.store.uri)
        if shelf.named_by_store:
            self.memory.set_value(f"name:{shelf.store.uri}", shelf.me)
        # Only a personal token: the admin's is not left on disk.
        if token and shelf.named_by_store:
            try:
                remember_token(shelf.store.uri, token)
            except (SwarmsRoomError, OSError) as error:
                self._tell(Notice(f"The server's token was not saved: {error}", "warning"))
        if not shelf.named_by_store:
            shelf.me = self.me
        self._present()

    def _on_shelf(self, shelf: Shelf) -> None:
        if shelf.ready and (keep := self._on_first_answer.pop(shelf, None)):
            keep()
        mentioned = {(shelf, name) for name, unread in shelf.unread.items() if unread.mentioned}
        for _, name in mentioned - self._mentioned:
            if not (self.current and self.current.room.uri == shelf.store.room_uri(name)):
                self._tell(Alert(f"You were mentioned in {shelf.title(name)}.", elsewhere=True))
        self._mentioned = {entry for entry in self._mentioned if entry[0] is not shelf} | mentioned
        self._tell(ShelfChanged())

    def _on_news(self, uri: str, news: News) -> None:
        if (visit := self.visits.get(uri)) is None:
            if isinstance(news, Returned):
                self.return_to_draft(uri, news)
            return
        if isinstance(news, Arrived):
            self._on_arrival(visit, news)
        elif isinstance(news, RunNews):
            self._on_run_news(visit, news)
        if visit is self.current:
            self._tell(Heard(visit, news))
            return
        if isinstance(news, Returned):
            self.return_to_draft(uri, news)
        elif isinstance(news, Notice):
            self._missed.setdefault(uri, []).append(news)
        # Later, as a post that has just been stored may be about to wake an agent.
        asyncio.get_running_loop().call_soon(self._leave_if_idle, visit)

    def return_to_draft(self, uri: str, returned: Returned) -> None:
        draft = "\n\n".join(filter(None, (returned.message.content, self.memory.drafts.get(uri))))
        self.memory.set_draft(uri, draft)
        self._missed.setdefault(uri, []).append(Notice(f"Not posted. {returned.reason}", "error"))
        self._tell(Alert(f"A post to {uri} came back to its composer. {returned.reason}", elsewhere=True))

    def _on_arrival(self, visit: Visit, arrived: Arrived) -> None:
        page, me = arrived.page, visit.room.me
        if page.reset:
            visit.recent.clear()
        visit.recent.extend(page.messages)
        if visit.room.name not in visit.shelf.rooms and page.messages:
            visit.shelf.refresh()
        if visit is self.current and not page.reset:
            for message in page.messages:
                if message.agent_name != me and mentions_me(message, me):
                    self._tell(Alert(f"{message.agent_name} mentioned you in {visit.title}."))
                    break

    def _on_run_news(self, visit: Visit, news: RunNews) -> None:
        if news.run_id not in visit.runs:
            ours = visit.room.runs.get(news.run_id)
            visit.runs = {run_id: run for run_id, run in visit.runs.items() if not run.ended}
            visit.runs[news.run_id] = (
                Progress(news.run_id, ours.pattern, ours.plan) if ours else Progress(news.run_id, "run", None)
            )
        progress, event = visit.runs[news.run_id], news.event
        progress.apply(event)
        if not isinstance(event, RunEnded):
            return
        if plan := progress.plan:
            cast = [agent.agent_name for agent in plan.agents]
            self.memory.add_run(
                PastRun(
                    plan.pattern.name,
                    cast,
                    plan.options,
                    plan.task,
                    visit.room.uri,
                    event.outcome,
                    event.total,
                )
            )
        elsewhere = visit is not self.current
        if elsewhere and (notice := progress.closing_notice()):
            self._missed.setdefault(visit.room.uri, []).append(notice)
        if event.outcome != "stopped" and (plan or elsewhere):
            self._tell(Alert(f"Your {progress.pattern} in {visit.title} ended: {event.outcome}.", elsewhere))
