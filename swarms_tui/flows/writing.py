"""Composing in an editor, and the name that posts go under."""

import asyncio
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from textual.app import SuspendNotSupported

from swarms_room import InputError, check_name, skeleton

from ..config import set_value
from ..screens.chat import ChatScreen


async def compose_in_editor(chat: ChatScreen, _: str) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "post.md"
        draft.write_text(chat.composer.text, encoding="utf-8")
        try:
            command = [*shlex.split(editor, posix=os.name != "nt"), str(draft)]
            # The loop goes on meanwhile, so that runs and presence do. Only drawing is held back.
            with chat.app.batch_update(), chat.app.suspend():
                status = await asyncio.to_thread(_edit, command)
        except (ValueError, SuspendNotSupported) as error:
            raise InputError(f"Cannot start the editor {editor!r}: {error}") from None
        chat.refresh()
        if isinstance(status, OSError):
            raise InputError(f"Cannot start the editor {editor!r}: {status.strerror}. Set EDITOR.")
        if status:
            raise InputError(f"The editor ended with status {status}, so the draft is as it was.")
        chat.composer.set_text(draft.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n"))


def _edit(command: list[str]) -> int | OSError:
    # Returned, not raised: Textual does not take the terminal back after an exception.
    try:
        return subprocess.call(command)
    except OSError as error:
        return error


async def nick(chat: ChatScreen, name: str) -> None:
    session, visit = chat.session, chat.session.current
    if not name:
        raise InputError(f"You are {session.me}. To change that: /nick NAME")
    if visit and visit.shelf.named_by_store:
        raise InputError(f"This server knows you as {visit.shelf.me}, by your token.")
    taken = [
        *session.troupe.agents,
        *(signal.person for signal in (visit.room.company.here if visit else ())),
    ]
    for other in taken:
        if skeleton(other) == skeleton(check_name(name)) and other != session.me:
            raise InputError(f"{name} could be taken for {other}, who is here.")
    session.rename(name)
    chat.notice(f"You are now {name}.")
    session.configure(await asyncio.to_thread(set_value, session.config_path, "name", name))
