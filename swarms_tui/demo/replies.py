"""The demo's agents, and what they say."""

import re
from collections import Counter

from swarms_room import Request

CONFIG = """\
model_name = "scripted"
notify = "off"

[[agents]]
agent_name = "Writer"
description = "Drafts whatever is asked for."
system_prompt = "You draft what is asked for, plainly and briefly."

[[agents]]
agent_name = "Editor"
description = "Tightens a draft."
system_prompt = "You make the latest draft clearer and shorter."

[[agents]]
agent_name = "Critic"
description = "Finds the weak points."
system_prompt = "You name the worst weakness of the latest proposal, with a fix."

[[agents]]
agent_name = "Coder"
description = "Writes and reviews Python."
system_prompt = "You answer with working code and one line of why."
"""

_TAGLINE = {
    "Writer": [
        "Three to choose from:\n\n1. **Know the tide, even where there is no signal.**\n"
        "2. The sea keeps time. So do we.\n3. A year of tides in your dry bag.",
        "Taking that on board: **No bars. Just sandbars.** With *tide tables that work offline* below it.",
    ],
    "Editor": [
        "The first is right, but it has nine words. Cut it to five:\n\n> **No signal. Know the tide.**\n\n"
        "It opens on the problem and ends on the promise.",
        "Keep the joke for the poster. The store page needs the plain one: **No signal. Know the tide.**",
    ],
    "Critic": [
        "Good, with two worries:\n\n- *Know* sounds like a safety promise, and we ignore the weather.\n"
        "- Nothing says that it is an **app**.\n\nAdd *Offline tide tables* below it, and ship.",
        "Read it to one kayaker. If they ask “does it work offline?”, it has failed.",
    ],
    "Coder": [
        "The store allows 30 characters for a subtitle, so I checked:\n\n"
        '```python\n>>> len("No signal. Know the tide.")\n25\n```\n\nIt fits, with five to spare.'
    ],
}

_CLOCKS = {
    "Writer": [
        "For the testers:\n\n> On the day that the clocks changed, Slackwater showed tides an hour off. "
        "We are very sorry about this, and it is fixed in the next build."
    ],
    "Editor": ["Lead with what to do: **Update before you go out.** Then the cause, then the apology."],
    "Critic": [
        "The fix covers one function. Two things are still open:\n\n"
        "1. The **alarm** does its own arithmetic on local times.\n"
        "2. Lord Howe Island moves its clocks by *half* an hour."
    ],
    "Coder": [
        "One test for the short day, the long day and a plain one:\n\n```python\n"
        "DAYS = {date(2026, 3, 29): 23, date(2026, 10, 25): 25, date(2026, 6, 1): 24}\n\n"
        '@pytest.mark.parametrize(("day", "hours"), DAYS.items())\n'
        "def test_every_real_hour_is_sampled(day, hours):\n"
        '    assert len(list(samples(day, ZoneInfo("Europe/London")))) == hours\n'
        "```\n\nThe old code gives 24 each time, so it fails two of the three."
    ],
}

_PRICE = {
    "Writer": ["**$9, once.** It writes its own line: *Buy it once. The moon does the rest.*"],
    "Editor": ["Agreed, but say what the money buys: **$9, once, for every station.**"],
    "Critic": [
        "Paying once leaves nothing for upkeep. For each 1,000 buyers:\n\n"
        "| Plan | Year 1 | Year 2 | Year 3 |\n|---|--:|--:|--:|\n"
        "| Once | $9,000 | $0 | $0 |\n| Yearly, 60% renew | $5,000 | $3,000 | $1,800 |\n\n"
        "Yearly only wins in year 3, and narrowly. I withdraw the objection."
    ],
    "Coder": ["Paying once is also the least code: no renewals, and no licence check that needs a signal."],
}

_VOTE = {
    "Writer": ["Once"],
    "Editor": ["Once"],
    "Critic": ["Yearly"],
    "Coder": ["Once"],
    "Consensus-Agent": [
        "**Charge once**, by three votes to one.\n\n| Plan | For | Because |\n|---|--:|---|\n"
        "| Once | 3 | No licence check that needs a signal |\n| Yearly | 1 | It pays for upkeep |"
    ],
}

_NOTES = {
    "Writer": [
        "A shorter go:\n\n### Slackwater 1.0\n\n- A year of tides, offline\n- 3,000 stations\n"
        "- An alarm for the turn of the tide"
    ],
    "Editor": ["Better. Put the warning back, though: *Predictions ignore the weather.* It earns its line."],
    "Critic": ["Nobody wants 3,000 stations. They want **theirs**. Link to a map."],
    "Coder": [
        "Add the clock fix, so that the testers see it:\n\n```diff\n+ Right on days when clocks change\n```"
    ],
}

_ANYTHING_ELSE = {
    "Writer": [
        "A real model would draft that for you. I only know my lines: ask me about the **tagline**, "
        "the **price**, the **clock bug** or the **release notes**.",
        "While you are here: **Ctrl+F** searches, and `/inspect Writer` shows just what I am sent.",
    ],
    "Editor": [
        "I would make it shorter. I say that of everything, being scripted. For an editor that reads, "
        "quit, run `swarms-tui`, and press **F8** to set up a model.",
        "Try `/theme`. Some of us look better on paper.",
    ],
    "Critic": [
        "The weak point is me: I cannot read that. Still, three questions fit most plans:\n\n"
        "1. Who is it **for**?\n2. What would show that it **failed**?\n3. What can you **leave out**?"
    ],
    "Coder": [
        "That is not in my script, but this works on any room of yours:\n\n```bash\n"
        'swarms-tui post chat.db "Build 412 passed" --as CI\nswarms-tui tail chat.db -f\n```'
    ],
}

_TOPICS = {
    r"\bonce,? or yearly": _VOTE,
    r"\b(pric|charg|pay|subscri)": _PRICE,
    r"\b(release notes|notes|changelog)": _NOTES,
    r"\b(clock|bug|tests?\b|fix|timezone)": _CLOCKS,
    r"\b(tagline|slogan|any good|store page)": _TAGLINE,
}
_POST = re.compile(r"(?:^|\n\n)([^\n:>*#|-][^\n:]{0,60}): (?=\S)")
_AGENTS = {"Guide", *_TAGLINE}


class Script:
    """Picks a reply by the words of the last post by a person."""

    def __init__(self) -> None:
        self._said: Counter[tuple[str, str]] = Counter()

    def __call__(self, request: Request) -> str | None:
        if request.schema is not None:
            return None
        question, agent = _question(request), request.agent_name.partition(" (")[0]
        topic = next((words for words in _TOPICS if re.search(words, question, re.IGNORECASE)), "")
        if not (lines := _TOPICS.get(topic, _ANYTHING_ELSE).get(agent)):
            return None
        self._said[topic, agent] += 1
        return lines[(self._said[topic, agent] - 1) % len(lines)]


def _question(request: Request) -> str:
    heard = "\n\n".join(str(turn["content"]) for turn in request.messages if turn["role"] == "user")
    unlabelled, *parts = _POST.split(heard)
    posts = zip(parts[::2], parts[1::2], strict=True)
    by_people = [text for speaker, text in posts if _is_a_person(speaker)]
    return by_people[-1] if by_people else unlabelled


def _is_a_person(label: str) -> bool:
    return label.strip('"').partition(" (")[0] not in _AGENTS
