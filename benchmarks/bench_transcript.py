"""The transcript widget alone: opening, streaming and scrolling. Times are CPU time."""

import asyncio
import gc
import io
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

import psutil
from rich.console import Console, RenderableType
from rich.markdown import Markdown as RichMarkdown
from textual._compositor import CompositorUpdate
from textual.app import App, ComposeResult
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Markdown

from swarms_room import Message, Page
from swarms_tui.widgets.transcript import Transcript
from swarms_tui.widgets.transcript.blocks import Blocks
from swarms_tui.widgets.transcript.body import block_rows

from .harness import Result

SIZE = (120, 40)
TOKENS_PER_SECOND = 500
CHARACTERS_PER_TOKEN = 4
PAGE = 100

SECTION = """## Step {n}

Part {n} explains **why** the `cache` matters, and what it costs when a room grows past a million rows.

- first point of {n}
- second point, with a [link](https://example.org/{n})

```python
def step_{n}(rows: list[str]) -> int:
    return sum(len(row) for row in rows)  # part {n}
```

"""
SHAPES = {
    "Markdown": ("", SECTION),
    "one code block": ("```python\n", "total_{n} = compute(rows[{n}], key='name')  # step {n}\n"),
    "one table": ("| n | name | note |\n|--:|---|---|\n", "| {n} | **row {n}** | a note on row {n} |\n"),
    "Chinese": ("", "第{n}段：这是一个很长的句子，用来检查宽字符的换行速度。"),
}


def text_of(shape: str, characters: int) -> str:
    head, unit = SHAPES[shape]
    return (head + "".join(unit.format(n=n) for n in range(characters // 20)))[:characters]


class Bench(App[None]):
    def __init__(self, widget: Widget) -> None:
        super().__init__()
        self.widget = widget

    def compose(self) -> ComposeResult:
        yield self.widget

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        # A headless app skips making the terminal's bytes, which is part of the cost.
        if isinstance(renderable, CompositorUpdate):
            renderable.render_segments(self.console)
        super()._display(screen, renderable)


@asynccontextmanager
async def transcript() -> AsyncIterator[Transcript]:
    view = Transcript()
    async with Bench(view).run_test(size=SIZE):
        yield view


def paint(view: Transcript) -> None:
    view.on_idle()
    view.render_lines(view.size.region)


async def paced(text: str) -> AsyncIterator[int]:
    """The length of `text` so far, a token at a time."""
    start = time.monotonic()
    for token in range(1, len(text) // CHARACTERS_PER_TOKEN + 1):
        await asyncio.sleep(start + token / TOKENS_PER_SECOND - time.monotonic())
        yield token * CHARACTERS_PER_TOKEN
    await asyncio.sleep(0.1)


async def stream(text: str, agents: int = 1) -> float:
    async with transcript() as view:
        start = time.process_time()
        async for length in paced(text):
            for agent in range(agents):
                view.set_reply(str(agent), f"Agent {agent}", text[:length])
        return time.process_time() - start


async def stream_to_markdown_widget(text: str) -> float:
    markdown = Markdown()
    scroller = VerticalScroll(markdown)
    async with Bench(scroller).run_test(size=SIZE):
        scroller.anchor()
        start = time.process_time()
        writer = Markdown.get_stream(markdown)
        async for length in paced(text):
            await writer.write(text[length - CHARACTERS_PER_TOKEN : length])
        await writer.stop()
        return time.process_time() - start


async def open_message(text: str) -> float:
    async with transcript() as view:
        start = time.process_time()
        view.show(Page([Message("Writer", text, cursor="1")], "1"))
        paint(view)
        return (time.process_time() - start) * 1000


async def memory_growth(messages: int) -> float:
    """Megabytes gained between a fifth of the way through `messages` and their end."""
    sizes = []
    async with transcript() as view:
        for first in range(0, messages, PAGE):
            numbers = range(first, first + PAGE)
            view.append(Message(f"Speaker {n % 50}", f"post **{n}**", cursor=str(n + 1)) for n in numbers)
            for move in view.action_page_up, view.action_page_up, view.action_bottom:
                move()
                paint(view)
            await asyncio.sleep(0)
            if first in (messages // 5, messages - PAGE):
                gc.collect()
                sizes.append(psutil.Process().memory_info().rss / 1e6)
    return sizes[1] - sizes[0]


def against_rich(text: str) -> Result:
    console = Console(file=io.StringIO(), width=SIZE[0])
    console.render_lines(RichMarkdown(SECTION))
    start = time.process_time()
    for block in Blocks(text).items:
        block_rows(block, SIZE[0], "")
    middle = time.process_time()
    console.render_lines(RichMarkdown(text))
    ours, theirs = (middle - start) * 1000, (time.process_time() - middle) * 1000
    return Result("Lay out all of 50 KB of Markdown", ours, "ms", theirs, "rich.markdown")


def measure(quick: bool) -> Iterator[Result]:
    tokens = 500 if quick else 4000
    seconds = tokens / TOKENS_PER_SECOND
    replies = {shape: text_of(shape, tokens * CHARACTERS_PER_TOKEN) for shape in SHAPES}
    for shape, text in replies.items():
        work = f"Transcript CPU, {tokens:,} tokens in {seconds:g} s: {shape}"
        yield Result(work, asyncio.run(stream(text)), "s", goal="at most", target=seconds / 4)
    yield Result(
        "Transcript CPU, eight such replies at once, against one",
        asyncio.run(stream(replies["Markdown"], agents=8)),
        "s",
        asyncio.run(stream_to_markdown_widget(replies["Markdown"])),
        "Textual's Markdown widget",
    )
    yield against_rich(text_of("Markdown", 50_000))
    for label, size in ("300 KB", 300_000), ("2 MB", 2_000_000):
        slowest = max(asyncio.run(open_message(text_of(shape, size))) for shape in SHAPES)
        yield Result(f"Open one {label} message, slowest of {len(SHAPES)} shapes", slowest, "ms")
    messages = 5000 if quick else 50_000
    growth = asyncio.run(memory_growth(messages))
    yield Result(
        f"Memory gained scrolling through {messages:,} messages", growth, "MB", goal="at most", target=5
    )
