"""What can be done with one message."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from datetime import datetime

from rich.text import Text

from swarms_room import (
    ChannelRefused,
    CommsChannel,
    InputError,
    Message,
    Usage,
    copy_room,
    printable,
    printable_line,
    split_marks,
)

from ..browser import open_link
from ..screens.chat import ChatScreen
from ..screens.dialogs import Choice, Picker
from ..screens.facts import Facts
from ..screens.parts import Item, Menu, gist, keyed
from ..screens.reader import Document, Reader
from ..session.shelf import Shelf
from ..widgets.ink import Ink
from ..widgets.transcript import code_blocks, links, unformatted
from .saving import ask_destination, ask_new_room, copy, file_name, own_shelf, patiently, takes_copies

Action = Callable[[ChatScreen, Message], Awaitable[None]]

_MOST_QUOTED = 2000
_QUESTION_WITHIN = 500
_LONGEST_LINK = 1000
_READ_FOR_HEADING = 400
_IF_NOT_COPIED = "If nothing arrives, use Save to a file."


async def act(chat: ChatScreen, _: str) -> None:
    recent = chat.visit.recent
    if not (message := chat.transcript.selected or (recent[-1] if recent else None)):
        raise InputError("There is no message here yet.")
    ink = Ink(chat.app.current_theme)
    blocks, targets = await asyncio.to_thread(lambda: (code_blocks(message.content), links(message.content)))

    def items() -> Iterator[Item[Action]]:
        yield keyed(ink, "c", _copy, "Copy")
        if blocks:
            yield keyed(ink, "b", _copy_code, "Copy a code block", str(len(blocks)))
        yield keyed(ink, "s", _save, "Save to a file")
        yield keyed(ink, "q", _quote, "Quote in a reply")
        if agent := _agent_of(chat, message):
            yield keyed(ink, "a", _ask_again, f"Ask {agent} again", "posts a mention")
        yield keyed(ink, "f", _fork, "Fork the room from here")
        if targets:
            yield keyed(ink, "o", _open, "Open a link", str(len(targets)))
        yield keyed(ink, "r", _show_raw, "Raw text")
        yield keyed(
            ink, "d", _show_details, "Details", "model, tokens, cost, time" * (message.kind != "person")
        )

    start = gist(unformatted(message.content[:_READ_FOR_HEADING]), 100)
    heading = Text.assemble(ink.speaker(message.agent_name, bold=True), "  ", ink(start, "muted"))
    if action := await chat.ask(Menu("Message", list(items()), heading)):
        await action(chat, message)


def quotation(text: str) -> str:
    """`text` as `> ` lines, in which no mention wakes anyone."""
    text = split_marks(text)[0].strip()
    lines = (text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}…").splitlines()
    return "\n".join(f"> {line}".rstrip() for line in lines)


async def _copy(chat: ChatScreen, message: Message) -> None:
    copy(chat, message.content, _IF_NOT_COPIED)


async def _copy_code(chat: ChatScreen, message: Message) -> None:
    if (code := await _pick(chat, "Copy a code block", await _code_choices(message))) is not None:
        copy(chat, code, _IF_NOT_COPIED)


async def _save(chat: ChatScreen, message: Message) -> None:
    choices = [Choice(message.content, "The whole message"), *await _code_choices(message)]
    if (text := await _pick(chat, "Save to a file", choices)) is None:
        return
    suggested = file_name(message.agent_name, "md" if text == message.content else "txt")
    if target := await ask_destination(chat, "Save to a file", suggested):
        await asyncio.to_thread(target.write, lambda file: file.write(text.removesuffix("\n") + "\n"))
        chat.notice(f"Saved to {target.path}")


async def _code_choices(message: Message) -> list[Choice[str]]:
    choices = []
    for code in await asyncio.to_thread(code_blocks, message.content):
        lines = code.count("\n") + 1
        choices.append(Choice(code, gist(code, 100), f"{lines:,} line{'s' * (lines != 1)}"))
    return choices


async def _pick(chat: ChatScreen, title: str, choices: list[Choice[str]]) -> str | None:
    return choices[0].value if len(choices) == 1 else await chat.ask(Picker(title, choices))


async def _quote(chat: ChatScreen, message: Message) -> None:
    speaker = printable_line(message.agent_name)
    chat.composer.set_text(f"> {speaker} wrote:\n{quotation(message.content)}\n\n{chat.composer.text}")
    chat.quoted = message
    chat.back_to_composer()


def _agent_of(chat: ChatScreen, message: Message) -> str | None:
    """`Analyst (layer 1/3)` is the agent `Analyst`. Someone else's agent may be kept here by a host."""
    if message.kind == "person":
        return None
    names = message.agent_name, message.agent_name.rpartition(" (")[0] or message.agent_name
    ours = next((name for name in names if name in chat.session.troupe.agents), None)
    return ours or (names[1] if message.kind == "agent" else None)


async def _ask_again(chat: ChatScreen, message: Message) -> None:
    visit = chat.visit
    page = await visit.room.read(lambda channel: channel.page(before=message.cursor, limit=_QUESTION_WITHIN))
    earlier = [] if page.reset else page.messages[::-1]
    answered = [other for other in earlier if other.key == message.reply_to]
    questions = answered or [other for other in earlier if not _agent_of(chat, other)]
    if not questions:
        raise InputError(f"No question comes before this message. Ask @{_agent_of(chat, message)} yourself.")
    request = f"@{_agent_of(chat, message)} please answer this again:\n\n"
    question = questions[0].content
    # Asking a third time must not quote the second asking.
    text = question if question.startswith(request) else request + quotation(question)
    chat.session.post(visit, text, questions[0].key)
    chat.back_to_composer()
    chat.transcript.action_bottom()


async def _fork(chat: ChatScreen, message: Message) -> None:
    shelf = chat.visit.shelf
    why_not = f"{shelf.store.label} cannot take other people's messages from you."
    if await takes_copies(shelf):
        try:
            await _fork_into(chat, message, shelf, f"Everyone in {shelf.store.label} will see it.")
            return
        except ChannelRefused as refusal:
            why_not = str(refusal)
    await _fork_into(chat, message, await own_shelf(chat.session), f"{why_not} It goes into your own store.")


async def _fork_into(chat: ChatScreen, message: Message, shelf: Shelf, note: str) -> None:
    visit = chat.visit
    note = f"A copy of this room up to this message. {note}"
    if not (name := await ask_new_room(chat, "Fork the room", shelf, f"{visit.title[:60]}-fork", note)):
        return

    def fork(source: CommsChannel) -> int:
        return copy_room(source, shelf.store.channel(name), until=message.cursor)

    count = await patiently(chat, "Copying the room…", visit.room.read(fork, lane="copy"))
    shelf.refresh()
    chat.enter(shelf, name)
    chat.notice(f"Forked from {visit.title}, with {count:,} message{'s' * (count != 1)}.")


async def _open(chat: ChatScreen, message: Message) -> None:
    targets = await asyncio.to_thread(links, message.content)
    if not (target := await _pick(chat, "Links", [Choice(target, target) for target in targets])):
        return
    ink = Ink(chat.app.current_theme)
    items, heading = [keyed(ink, "c", "copy", "Copy the link")], target
    if len(target) <= _LONGEST_LINK:
        items.insert(0, keyed(ink, "o", "open", "Open it"))
    else:
        heading = f"{target[:200]}…\n\nThis link is too long to show whole, so it can only be copied."
    choice = await chat.ask(Menu("This link leads to", items, Text(printable(heading)), wide=True))
    if choice == "copy":
        copy(chat, target)
    elif choice and not await asyncio.to_thread(open_link, target):
        copy(chat, target, "There is no desktop here to open the link on.")


async def _show_raw(chat: ChatScreen, message: Message) -> None:
    async def load() -> Document:
        summary = f"{len(message.content):,} characters, as stored. Control characters show as symbols."
        return Document(summary, [("", message.content)], message.content)

    if text := await chat.ask(Reader(f"Raw text from {message.agent_name}", load)):
        copy(chat, text, _IF_NOT_COPIED)


async def _show_details(chat: ChatScreen, message: Message) -> None:
    facts = {"Speaker": message.agent_name, "Kind": message.kind, "Time": _full_time(message.time)}
    if message.kind != "person":
        usage = message.usage or Usage()
        facts |= {
            "Run by": message.run_by,
            "Model": usage.model,
            "Tokens in": _known("{:,}", usage.input_tokens),
            "Tokens out": _known("{:,}", usage.output_tokens),
            "Cost": _known("${:,.6f}", usage.cost),
            "Took": _known("{:,.1f} s", usage.seconds),
        }
    if marks := split_marks(message.content)[1]:
        facts["Marked as"] = ", ".join(marks)
    await chat.ask(Facts("Details", facts | {"Characters": f"{len(message.content):,}", "Id": message.id}))


def _known(shape: str, number: float | None) -> str | None:
    return None if number is None else shape.format(number)


def _full_time(moment: float | None) -> str | None:
    try:
        return None if moment is None else f"{datetime.fromtimestamp(moment).astimezone():%a %Y-%m-%d %X %Z}"
    except OverflowError, OSError, ValueError:  # Another program may have stored any number.
        return None
