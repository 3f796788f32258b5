"""Three reviewers vote on a change: `git diff | python examples/review_vote.py`. Exits 0 for a yes."""

import sys

from swarms_room import Agent, Event, MajorityVoting, VotesCounted

reviewers = [
    Agent(concern, system_prompt=f"You are {concern}. Judge code on that alone.", model_name="gpt-5.4")
    for concern in ("Correctness", "Security", "Clarity")
]
events: list[Event] = []
vote = MajorityVoting(reviewers, output_type="final", on_event=events.append)
print(vote.run(f"Is this change ready to merge? Vote yes or no.\n\n{sys.stdin.read()}"))

count = next(event for event in events if isinstance(event, VotesCounted))
print(count.summary)
sys.exit(0 if [winner.casefold() for winner in count.winners] == ["yes"] else 1)
