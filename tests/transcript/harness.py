"""A transcript alone in an app that answers its requests from a list."""

from contextlib import asynccontextmanager

from textual.app import App

from swarms_room import START, Message, Page
from swarms_tui.theming import DEFAULT_THEME, load_theme
from swarms_tui.widgets.transcript import Transcript

PAGE = 100


def numbered(first, last):
    return [Message("Bo", f"post {n}.", id=f"id{n}", cursor=str(n)) for n in range(first, last + 1)]


def page_of(*messages):
    return Page(messages, messages[-1].cursor or START if messages else START)


class Host(App):
    def __init__(self, room):
        super().__init__()
        self.room = list(room)
        self.transcript = Transcript()
        self.answering = True
        self.asked, self.seen, self.chosen = [], [], []
        self.register_theme(load_theme(DEFAULT_THEME))
        self.theme = DEFAULT_THEME

    def compose(self):
        yield self.transcript

    def on_mount(self):
        self.transcript.me = "Ana"
        self.transcript.show(self.before(len(self.room) + 1))

    def before(self, position):
        start = max(position - 1 - PAGE, 0)
        return Page(self.room[start : position - 1], str(position - 1), more=start > 0)

    def after(self, position):
        found = self.room[position : position + PAGE]
        return Page(found, str(position + len(found)), more=position + PAGE < len(self.room))

    def on_transcript_need_older(self, event):
        self.asked.append(event.cursor)
        if self.answering:
            self.transcript.add_older(self.before(int(event.cursor)))

    def on_transcript_need_newer(self, event):
        self.asked.append(event.cursor)
        if self.answering:
            self.transcript.add_newer(self.after(int(event.cursor)))

    def on_transcript_need_newest(self):
        self.transcript.show(self.before(len(self.room) + 1))

    def on_transcript_need_oldest(self):
        page = self.after(0)
        self.transcript.show(page, at_end=not page.more, has_older=False)

    def on_transcript_seen(self, event):
        self.seen.append(event.message)

    def on_transcript_chosen(self, event):
        self.chosen.append(event.message)

    async def strips(self):
        """What is on screen once requests are answered and the next frame is drawn."""
        for _ in range(3):
            self.transcript.redraw()
            await self.pilot.pause(0)
        return self.transcript.render_lines(self.transcript.size.region)

    async def lines(self):
        return [strip.text[:-1].rstrip() for strip in await self.strips()]

    async def text(self):
        return "\n".join(await self.lines())

    async def style_of(self, text):
        return next(
            segment.style for strip in await self.strips() for segment in strip if text in segment.text
        )


@asynccontextmanager
async def showing(room=(), size=(80, 24)):
    host = Host(room)
    async with host.run_test(size=size) as host.pilot:
        await host.strips()
        yield host
