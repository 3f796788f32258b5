"""Steps that several structures take."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ...errors import ModelError
from ...messages import Message
from ...profile import Profile
from ...run import Run
from ...turns.history import Excerpt, History
from ...turns.prompt import Brief
from ...turns.turn import Reply

_ABOUT_CHARS = 200


@dataclass
class Round:
    """What came of turns that ran side by side."""

    posts: list[Message] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    errors: list[ModelError] = field(default_factory=list)

    def raise_if_silent(self) -> None:
        if self.errors and not self.replies:
            raise self.errors[0]


async def side_by_side(run: Run, turns: Iterable[Awaitable[Reply]]) -> Round:
    """Await the turns at once, then post the replies in the turns' order."""
    outcome = Round()
    for result in await run.gather(turns):
        if isinstance(result, ModelError):
            outcome.errors.append(result)
        else:
            outcome.replies.append(result)
            outcome.posts.append(await run.say(result))
    return outcome


def room_without(run: Run, hidden: Iterable[Message], instruction: str) -> Brief:
    """The room as it is now, less some posts of this run."""
    # By their words, because a file keeps no ids, and strips outer whitespace.
    words = {(post.agent_name, post.content.strip()) for post in hidden}
    history = _Filtered(run.history, lambda post: (post.agent_name, post.content.strip()) not in words)
    return Brief(history, run.task, instruction=instruction)


class _Filtered(History):
    def __init__(self, source: History, keep: Callable[[Message], bool]) -> None:
        super().__init__()
        self._source = source
        self._keep = keep

    async def newest(self, tokens: int) -> Excerpt:
        excerpt = await self._source.newest(tokens)
        return Excerpt([entry for entry in excerpt.entries if self._keep(entry.message)], excerpt.has_older)


def roster(agents: Sequence[Profile]) -> str:
    """A line for each agent, on what it is good at."""
    lines = []
    for agent in agents:
        about = " ".join((agent.agent_description or agent.system_prompt or "").split())[:_ABOUT_CHARS]
        lines.append(f"- {agent.agent_name} ({about})" if about else f"- {agent.agent_name}")
    return "\n".join(lines)
