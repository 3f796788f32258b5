"""The demo's rooms: a made-up team, about to ship a tide-table app called Slackwater."""

from dataclasses import dataclass

PEOPLE = ("Maya", "Jonas", "Priya")
FIRST_ROOM = "launch"


@dataclass(frozen=True, slots=True)
class Line:
    minutes_ago: int
    speaker: str
    text: str
    """`@YOU` becomes a mention of whoever runs the demo."""
    unread: bool = False


_LAUNCH = [
    Line(52, "Maya", "Slackwater ships on Thursday: tide tables that work with no signal."),
    Line(50, "Jonas", "The store page still says *“a tidal data solution”*. We can do better."),
    Line(48, "Priya", "@Coder what can we promise, truthfully?"),
    Line(
        47,
        "Coder",
        "Predictions are computed on the phone, so the whole API is this:\n\n"
        "```python\n"
        'tide = station("Falmouth").predict(days=365)\n'
        'print(f"Next low: {tide.next_low:%a %H:%M}")\n'
        "```\n\n"
        "Promise **a year ahead, offline**. Do not promise storm surges.",
    ),
    Line(9, "Maya", "@Critic who is it really for?"),
    Line(
        8,
        "Critic",
        "| Who | They ask | Signal |\n|---|---|---|\n"
        "| Kayakers | When does it turn? | **None** |\n"
        "| Walkers | Can I get back? | Patchy |\n"
        "| Sailors | How deep at the bar? | Good |",
    ),
    Line(3, "Maya", "Kayakers it is. A tagline, eight words tops?"),
    Line(
        2,
        "Guide",
        "A **demo**: made-up people, and nothing is kept.\n\n"
        "- **F2**, **Enter**: two agents write the tagline\n"
        "- Then type `@Critic is it any good?`\n"
        "- **Alt+A**: the room that mentions you\n"
        "- **F4** has every pattern, **F1** every key",
    ),
]

_INCIDENT = [
    Line(190, "Jonas", "A tester in Cornwall says that low tide was an hour off on Sunday."),
    Line(188, "Priya", "Sunday is when the clocks changed. I have a bad feeling."),
    Line(
        31,
        "Jonas",
        "Found the spot. @Coder what is wrong here?\n\n"
        "```python\n"
        "def samples(day, zone):\n"
        "    start = midnight(day, zone)\n"
        "    for n in range(24):\n"
        "        yield start + timedelta(hours=n)\n"
        "```",
        unread=True,
    ),
    Line(
        30,
        "Coder",
        "Adding a `timedelta` to a local time moves the **wall clock**, and that day had 25 hours. "
        "Step in UTC, and convert only for display:\n\n"
        "```python\n"
        "def samples(day, zone):\n"
        "    at = midnight(day, zone).astimezone(UTC)\n"
        "    while at.astimezone(zone).date() == day:\n"
        "        yield at.astimezone(zone)\n"
        "        at += timedelta(hours=1)\n"
        "```\n\n"
        "More at https://docs.python.org/3/library/zoneinfo.html",
        unread=True,
    ),
    Line(
        12,
        "Priya",
        "@YOU this clock bug blocks the release. Could you ask `@Coder` for a test? "
        "**Ctrl+↑** selects a message, and **Enter** there copies its code.",
        unread=True,
    ),
]

_PRICING = [
    Line(1500, "Maya", "We still have no price. @Writer lay out the choices."),
    Line(
        1499,
        "Writer",
        "### Three ways to charge\n\n"
        "| Plan | Price | For | Against |\n|---|--:|---|---|\n"
        "| Pay once | $9 | Easy to trust | No income later |\n"
        "| Yearly | $5 | Pays for new data | One more subscription |\n"
        "| Free week | $0 | Everyone tries it | Few go on to pay |",
    ),
    Line(75, "Jonas", "An app that works offline should not expire offline.", unread=True),
    Line(
        70,
        "Maya",
        "> should not expire offline\n\nFair. Which price, then? Press **F3** to hear every agent.",
        unread=True,
    ),
]

_RELEASE_NOTES = [
    Line(2900, "Priya", "@Writer draft the release notes for 1.0, please."),
    Line(
        2899,
        "Writer",
        "## Slackwater 1.0\n\n"
        "1. **A year of tides** for 3,000 stations, with no signal needed\n"
        "2. An alarm for when the tide turns\n"
        "3. Station names in their own scripts: 横浜, Αθήνα, Tromsø\n\n"
        "> Predictions ignore the weather. Look at the sea, too.",
    ),
    Line(2880, "Priya", "Good start. Let us tighten these release notes before Thursday."),
]

ROOMS = {"launch": _LAUNCH, "incident": _INCIDENT, "pricing": _PRICING, "release-notes": _RELEASE_NOTES}
