"""A pattern of your own, kept in a Markdown file: `python examples/debate.py "Tabs beat spaces."`."""

import asyncio
import sys

from swarms_room import Agent, FileChannel, Option, Profile, Run, pattern


@pattern(
    roles=("for", "against", "judge"),
    least_agents=3,
    most_agents=3,
    options=(Option("rounds", "Rounds", 2, least=1),),
)
async def debate(run: Run, agents: list[Profile], task: str, rounds: int) -> None:
    """Two sides argue a motion, and a judge decides."""
    proposer, opposer, judge = agents
    await run.say_task(task)
    for _ in range(rounds):
        await run.say(await run.ask(proposer, "Argue for the motion, in three sentences."))
        await run.say(await run.ask(opposer, "Argue against the motion, in three sentences."))
    await run.say(await run.ask(judge, "Say which side argued better, and why."))


if __name__ == "__main__":
    cast = [Agent(name, model_name="gpt-5.4") for name in ("Aye", "Nay", "Judge")]
    run = Run(FileChannel("debate.md"))
    asyncio.run(debate.plan(cast, sys.argv[1]).execute(run))
    print(run.output("str"))
