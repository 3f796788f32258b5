"""Keeps the transcript in step with the current room: its pages, replies in progress and notices."""

import asyncio
from collections.abc import Awaitable, Callable

lazy from swarms_room import (
    START,
    Arrived,
    Company,
    HistoryCut,
    LinkChanged,
    News,
    Notice,
    Queued,
    Remark,
    Returned,
    RunEnded,
    RunNews,
    Sent,
    ToolUsed,
    TurnFailed,
    VotesCounted,
    describe,
    printable,
)

from ..session.visit import Visit
from ..widgets.transcript import Transcript

_PAGE = 60


class Feed:
    """One is made each time that a room is entered."""

    def __init__(self, transcript: Transcript, visit: Visit, read_mark: str | None) -> None:
        self.visit = visit
        self.read_mark = read_mark
        """Where reading had stopped when the room was entered."""
        self.closed = False
        self._transcript = transcript
        self._ours: set[str] = set()
        self._others: set[str] = set()
        self._arrivals = 0
        self._early: list[Notice] | None = []
        self._loaded = asyncio.Event()
        self._was_offline = False
        self._cut_runs: set[str] = set()
        transcript.clear_all()
        for message in visit.room.pending:
            transcript.set_pending(message)
        self._show_our_replies()
        self._show_others_replies(visit.room.company)

    def hear(self, news: News) -> None:
        transcript = self._transcript
        match news:
            case Arrived(page):
                self._arrivals += 1
                if page.reset:
                    transcript.show(page)
                    self._after_first_page(page.cursor)
                else:
                    transcript.append(page.messages)
            case Company():
                self._show_others_replies(news)
            case Queued(message):
                self._ours.discard(message.key)
                transcript.set_pending(message)
            case Sent(message) | Returned(message):
                transcript.drop(message.key)
            case LinkChanged(error):
                self._after_first_page(None)
                if error and not self._was_offline:
                    transcript.notice(error, "error")
                elif not error:
                    transcript.notice("Back online.")
                self._was_offline = error is not None
            case Notice():
                self.notice(news)
            case RunNews():
                self._on_run_news(news)

    def notice(self, notice: Notice) -> None:
        """Until the first page is here, it waits, so that it lands below the history."""
        if self._early is None:
            self._transcript.notice(notice.text, notice.level)
            if notice.level == "error" and not self._transcript.following:
                self._transcript.notify(printable(notice.text), severity="error", markup=False)
        else:
            self._early.append(notice)

    async def older(self, cursor: str) -> None:
        room = self.visit.room
        if page := await self._read(lambda: room.read(lambda c: c.page(before=cursor, limit=_PAGE))):
            self._transcript.add_older(page)

    async def newer(self, cursor: str) -> None:
        room = self.visit.room
        if page := await self._read(lambda: room.read(lambda c: c.page(after=cursor, limit=_PAGE))):
            self._transcript.add_newer(page)

    async def oldest(self) -> None:
        await self.show_after(START)

    async def show_after(self, cursor: str) -> None:
        """Go to the first message after a cursor."""
        room = self.visit.room
        page = await self._read(lambda: room.read(lambda c: c.page(after=cursor, limit=1)))
        if page and page.messages and page.messages[0].cursor:
            await self.go_to(page.messages[0].cursor)

    async def go_to(self, cursor: str) -> None:
        """Select a message, in its context."""
        await self._loaded.wait()
        if found := await self._read(lambda: self.visit.around(cursor)):
            self._transcript.show(found[0], at_end=found[1], focus=cursor)

    async def _read[T](self, read: Callable[[], Awaitable[T]]) -> T | None:
        # A post that arrives during the read is in neither the page nor the window, so read again.
        for _ in range(5):
            arrivals = self._arrivals
            try:
                result = await read()
            except Exception as error:
                if not self.closed:
                    self._transcript.paging_failed()
                    if not self.visit.trouble:
                        self.notice(Notice(describe(error), "error"))
                return None
            if arrivals == self._arrivals:
                break
        return None if self.closed else result

    def _after_first_page(self, newest: str | None) -> None:
        if self._early is not None:
            early, self._early = self._early, None
            self._loaded.set()
            if newest and self.read_mark != newest:
                self._transcript.mark_unread_after(self.read_mark)
            for notice in early:
                self.notice(notice)

    def _on_run_news(self, news: RunNews) -> None:
        self._show_our_replies()
        match event := news.event:
            case TurnFailed():
                self.notice(Notice(f"{event.agent_name} gave no answer: {event.error}", "error"))
            case HistoryCut() if news.run_id not in self._cut_runs:
                self._cut_runs.add(news.run_id)
                self.notice(Notice(event.detail))
            case Remark():
                self.notice(Notice(event.text))
            case VotesCounted():
                self.notice(Notice(event.summary))
            case ToolUsed():
                verb = "asks for" if event.result is None else "could not use" if event.failed else "used"
                detail = (
                    f"{event.arguments}\n→ {event.result}" if event.result is not None else event.arguments
                )
                title = f"{event.agent_name} {verb} {event.tool}"
                self._transcript.activity(event.turn_id + event.call_id, title, detail)
            case RunEnded():
                progress = self.visit.runs.get(news.run_id)
                if notice := progress and progress.closing_notice():
                    self.notice(notice)

    def _show_our_replies(self) -> None:
        pending = {message.key for message in self.visit.room.pending}
        drafts = {key: draft for run in self.visit.runs.values() for key, draft in run.drafts.items()}
        for key, draft in drafts.items():
            if key not in pending:
                me = self.visit.room.me
                self._transcript.set_reply(key, draft.agent_name, draft.text, run_by=me, detail=draft.detail)
        for key in self._ours - drafts.keys() - pending:
            self._transcript.drop(key)
        self._ours = drafts.keys() - pending

    def _show_others_replies(self, company: Company) -> None:
        for reply in company.replies:
            self._transcript.set_reply(
                reply.key, reply.agent_name or "agent", reply.text, run_by=reply.person
            )
        showing = {reply.key for reply in company.replies}
        for key in self._others - showing:
            self._transcript.drop(key)
        self._others = showing
