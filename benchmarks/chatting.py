"""What a person does in a chat app, timed the same way for ours and for any other."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tests.support.fake_model import FakeModel, Reply

from .pane import Pane

TOKENS_PER_SECOND = 500
KEY_SECONDS = 0.1
LAST_TOKEN = "finis"
MENTION = "@Agent1 "

_CHARACTERS_PER_TOKEN = 4
_SECTION = """## Step {n}

Part {n} explains **why** the `cache` matters, and what it costs when a room grows past a million rows.

- the first point of part {n}
- the second point, which is *longer* than the first

```python
def step_{n}(rows: list[str]) -> int:
    return sum(len(row) for row in rows)
```

"""
_AGENTS = "".join(f'[[agents]]\nagent_name = "Agent{n}"\n' for n in range(1, 9))


def our_app(uri: object, home: Path, env: Mapping[str, str] | None = None) -> Pane:
    """With eight agents, and signed with the name of `home`."""
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f'name = "{home.name}"\nmodel_name = "openai/gpt-4o"\n{_AGENTS}')
    command = [Path(sys.executable).with_name("swarms-tui"), uri]
    return Pane(command, home, {"SWARMS_TUI_HOME": str(home), **(env or {})})


def launch_ms(database: Path, word: str) -> float:
    with our_app(database, database.with_name("Me")) as pane:
        return pane.ms_to_ready(word)


def in_turns[T](sides: Mapping[T, Callable[[], float]], repeats: int) -> dict[T, float]:
    """Each side's median. They alternate, after one round that only warms the caches."""
    _, *rounds = ({name: side() for name, side in sides.items()} for _ in range(repeats + 1))
    return {name: statistics.median(each[name] for each in rounds) for name in sides}


def paced_echo_ms(pane: Pane) -> float:
    time.sleep(KEY_SECONDS)
    return pane.echo_ms()


def echoes_for(pane: Pane, seconds: float) -> list[float]:
    end, echoes = time.perf_counter() + seconds, []
    while time.perf_counter() < end:
        echoes.append(paced_echo_ms(pane))
    return echoes


def first_text(pane: Pane, model: FakeModel, prefix: str) -> float:
    """Type for 5 s and send. Gives the ms until an instant model's text shows."""
    model.reply = lambda body: "Certainly"
    pane.type(prefix)
    echoes_for(pane, 5)
    return pane.ms_until("Certainly", "Enter")


class PacedReply(Reply):
    """Markdown at `TOKENS_PER_SECOND`, on a schedule that does not drift."""

    def __init__(self, tokens: int) -> None:
        sections = tokens * _CHARACTERS_PER_TOKEN // len(_SECTION) + 1
        super().__init__("".join(_SECTION.format(n=n) for n in range(sections)))
        self.steps = self._steps()
        self.ended = 0.0

    def _steps(self) -> Iterator[str | float]:
        start = time.perf_counter()
        for token, place in enumerate(range(0, len(self.text), _CHARACTERS_PER_TOKEN)):
            yield max(0.0, start + token / TOKENS_PER_SECOND - time.perf_counter())
            yield self.text[place : place + _CHARACTERS_PER_TOKEN]
        # The time that it was due: a client that reads slowly holds the sender back.
        self.ended = start + len(self.text) / _CHARACTERS_PER_TOKEN / TOKENS_PER_SECOND
        yield LAST_TOKEN


@dataclass(frozen=True)
class Streamed:
    lag_seconds: float
    app_cpu: float
    helper_cpu: float


def long_reply(
    pane: Pane, model: FakeModel, prefix: str, tokens: int, has: Callable[[str, float], float] | None = None
) -> Streamed:
    """`has` waits for a word and gives the time that it came, in place of `pane.shows`."""
    reply = PacedReply(tokens)
    model.reply = lambda body: reply
    pane.type(f"{prefix}go on")
    pane.settle()
    before = pane.cpu_seconds()
    pane.keys("Enter")
    shown = (has or pane.shows)(LAST_TOKEN, 180)
    pane.settle()
    after = pane.cpu_seconds()
    return Streamed(shown - reply.ended, after[0] - before[0], after[1] - before[1])


def echo_ms_while_eight_stream(pane: Pane, model: FakeModel, seconds: float) -> float:
    """Ours only. Each agent sends `TOKENS_PER_SECOND`."""
    model.reply = lambda body: PacedReply(int((seconds + 2) * TOKENS_PER_SECOND))
    pane.type("/run ConcurrentWorkflow Explain")
    pane.ms_until("model call", "Enter")
    pane.ms_until("Step", "Enter")
    time.sleep(0.5)
    echoes = echoes_for(pane, seconds)
    if model.peak_concurrency < 8:
        raise RuntimeError(f"Only {model.peak_concurrency} agents streamed at once.")
    pane.keys("Escape")
    return statistics.median(echoes)
