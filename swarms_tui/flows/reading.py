"""Moving through the transcript while the composer keeps the focus."""

from ..screens.chat import ChatScreen
from ..session.shelf import mentions_me


async def page_up(chat: ChatScreen, _: str) -> None:
    chat.transcript.action_page_up()


async def page_down(chat: ChatScreen, _: str) -> None:
    chat.transcript.action_page_down()


async def top(chat: ChatScreen, _: str) -> None:
    chat.transcript.action_top()


async def bottom(chat: ChatScreen, _: str) -> None:
    chat.transcript.action_bottom()


async def select(chat: ChatScreen, _: str) -> None:
    chat.set_focus(chat.transcript)
    chat.transcript.action_select_previous()


async def first_unread(chat: ChatScreen, _: str) -> None:
    if chat.transcript.jump_to_unread():
        return
    recent = chat.visit.recent
    if chat.feed and chat.feed.read_mark and all(message.cursor != chat.feed.read_mark for message in recent):
        await chat.feed.show_after(chat.feed.read_mark)
    else:
        chat.notify("Nothing is new since you left.")


async def last_mention(chat: ChatScreen, _: str) -> None:
    if chat.transcript.jump_to_mention():
        return
    room, feed = chat.visit.room, chat.feed
    hits = await room.read(lambda channel: channel.search(f"@{room.me}"), lane="search")
    found = next((hit for hit in hits if hit.agent_name != room.me and mentions_me(hit, room.me)), None)
    if feed and found and found.cursor:
        await feed.go_to(found.cursor)
    else:
        chat.notify("Nobody has mentioned you here.")
