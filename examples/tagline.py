"""A writer and an editor work on a tagline: `python examples/tagline.py "a tide table"`.

Run `swarms-tui chat.db#taglines` beside it to watch. What you post there reaches their next turn.
"""

import sys

from swarms_room import Agent, Caps, SqliteChannel, one_to_one

product = " ".join(sys.argv[1:]) or "a tide table"
writer = Agent("Writer", system_prompt="You are a copywriter. Reply with one tagline.", model_name="gpt-5.4")
editor = Agent("Editor", system_prompt="You are an editor. Reply with a shorter one.", model_name="gpt-5.4")

with SqliteChannel("chat.db", name="taglines") as room:
    task = f"Write a tagline for {product}."
    print(one_to_one(writer, editor, task, 2, "final", channel=room, caps=Caps(cost=0.50)))
