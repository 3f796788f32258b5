"""Starting and stopping runs."""

from contextlib import suppress

from swarms_room import (
    InputError,
    Pattern,
    ScriptedModel,
    SwarmsRoomError,
    all_patterns,
    get_pattern,
    printable,
)

from ..config import save_cast
from ..screens.chat import ChatScreen
from ..screens.dialogs import Choice, Picker
from ..screens.launcher import Launcher
from ..session.launch import Launch
lazy from .setup import setup


async def one_to_one(chat: ChatScreen, _: str) -> None:
    await launch(chat, "one_to_one")


async def broadcast(chat: ChatScreen, _: str) -> None:
    await launch(chat, "broadcast")


async def launch(chat: ChatScreen, argument: str) -> None:
    """`argument` is a pattern's name, and may go on with a task. With none, every pattern is listed."""
    session, visit = chat.session, chat.visit
    name, *task = argument.split(maxsplit=1) or [""]
    patterns = [] if name else all_patterns()
    last = session.memory.values.get("pattern")
    pattern = get_pattern(name) if name else next((p for p in patterns if p.name == last), patterns[0])
    typed, last_post = "".join(task) or chat.composer.text, None
    if not typed.strip():
        with suppress(SwarmsRoomError):
            last_post = await visit.last_task(session.troupe.agents)
    await confirm_and_start(
        chat, Launch(session, pattern, typed, last_post), patterns, from_composer=not task
    )


async def confirm_and_start(
    chat: ChatScreen, launch: Launch, patterns: list[Pattern], *, from_composer: bool = False
) -> None:
    """Show the launcher. Whatever is typed into it returns to the composer if no run starts."""
    session, visit, opening_task = chat.session, chat.visit, launch.task
    session.troupe.warm_up()

    def keep_cast(name: str, agents: list[str]) -> None:
        if not agents:
            raise InputError("The cast is empty.")
        if "," in name or name.casefold() in map(str.casefold, session.troupe.agents):
            raise InputError("A cast cannot have an agent's name, nor a comma in its own.")
        session.configure(save_cast(session.config_path, name, agents))

    while (answer := await chat.ask(Launcher(launch, patterns, visit.room.estimate, keep_cast))) == "setup":
        await setup(chat, "")
    if edited := printable(launch.task) != printable(opening_task):
        (chat.composer.set_text if from_composer else chat.composer.restore)(launch.task)
    if answer != "start":
        return
    plan = launch.plan()
    session.start_run(
        visit, plan, launch.posted_task(), ScriptedModel() if launch.missing_model(plan) else None
    )
    if not launch.posted_task():
        session.memory.add_input(launch.task)
        if from_composer or edited:
            chat.composer.set_text(chat.composer.text.removeprefix(launch.task).lstrip("\n"))
    chat.transcript.action_bottom()


async def stop_mine(chat: ChatScreen, _: str) -> None:
    """The same key first backs out of a list of completions, or of a selection."""
    if chat.composer.dismiss_suggestions():
        return
    if chat.focused is not chat.composer:
        chat.back_to_composer()
    elif visit := chat.session.current:
        for run_id in list(visit.room.runs):
            visit.room.stop(run_id)


async def stop_any(chat: ChatScreen, _: str) -> None:
    room = chat.visit.room
    runs = [Choice(run_id, ours.pattern, "yours") for run_id, ours in room.runs.items()]
    runs += [Choice(run.run_id, run.pattern, f"run by {run.person}") for run in room.company.runs]
    if not runs:
        chat.notify("Nothing is running here.")
    elif run_id := runs[0].value if len(runs) == 1 else await chat.ask(Picker("Stop a run", runs)):
        room.stop(run_id)
