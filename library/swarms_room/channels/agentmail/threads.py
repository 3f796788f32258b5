"""One of AgentMail's threads, kept up to date with as few requests as will do."""

from dataclasses import replace
from datetime import datetime

from ...messages import Message
from ..mail.addresses import addresses_in
from ..mail.headers import AGENT_HEADER, POST_HEADER, Headers, read_post
from ..mail.letters import Letter, fingerprint, received_letter
from .api import PAGE_SIZE, Inbox, Json
lazy from ..mail.quoting import html_to_text

LENGTH_HEADER = "X-Swarms-Length"
ROOM_LABEL = "swarms-room"

_DOUBTING_LABELS = {"unauthenticated", "spam", "blocked"}

Key = tuple[float, str, bool]
"""When a mail arrived, its id, and whether we sent it: an id alone can be copied."""


def version_of(summary: Json) -> str:
    return f"{summary['message_count']}-{summary.get('last_message_id')}-{summary.get('updated_at')}"


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


class RemoteThread:
    def __init__(self, thread_id: str) -> None:
        self.id = thread_id
        self.letters: dict[Key, Letter] = {}
        self.version: str | None = None

    def update(self, inbox: Inbox) -> None:
        """Page back from the newest mail until all are accounted for."""
        page = inbox.thread(self.id, limit=1 if self.letters else PAGE_SIZE)
        version, count = version_of(page), page["message_count"]
        if version == self.version:
            return
        seen: dict[Key, Letter] = {}
        while True:
            for mail in page["messages"]:
                # `timestamp` may be the sender's own Date; `created_at` is the service's.
                key = (seconds(mail["created_at"]), mail["message_id"], "sent" in mail["labels"])
                seen[key] = self.letters.get(key) or _read_letter(mail, arrived=key[0])
            if not (token := page.get("next_page_token")):
                break
            missing = count - len(self.letters | seen)
            overlaps = not seen.keys().isdisjoint(self.letters)
            if missing == 0 and overlaps:
                seen = self.letters | seen
                break
            page = inbox.thread(self.id, PAGE_SIZE if overlaps else min(abs(missing) + 1, PAGE_SIZE), token)
        self.letters, self.version = seen, version


def _read_letter(mail: Json, arrived: float) -> Letter:
    given = (mail.get("headers") or {}).items()
    fields = {"from": mail.get("from"), "subject": mail.get("subject"), "message-id": mail["message_id"]}
    others = [(name, value) for name, value in given if name.lower() not in fields]
    headers = Headers([*((name, value or "") for name, value in fields.items()), *others])
    labels = set(mail["labels"])
    text = mail.get("text") or ""
    # Only the service can give the label "sent", so only then are our headers believed.
    if "sent" in labels and headers.first(AGENT_HEADER):
        return _own_letter(mail, headers, text, arrived)
    if not text and mail.get("html"):
        text = html_to_text(mail["html"])
    attachments = [file.get("filename") or "unnamed" for file in mail.get("attachments") or []]
    doubted = bool(labels & _DOUBTING_LABELS)
    letter = received_letter(headers, text, arrived=arrived, attachments=attachments, doubted=doubted)
    if {"sent", ROOM_LABEL} <= labels:  # a post that lost its headers must not be answered as a person's
        unnamed = replace(letter.message, kind=None, quiet=True)
        return replace(letter, message=unnamed, ours=True, recipients=_recipients(mail))
    return letter


def _own_letter(mail: Json, headers: Headers, text: str, arrived: float) -> Letter:
    length = headers.first(LENGTH_HEADER)
    # The service adds a footer and the quoted thread after the post.
    content = text[: int(length)] if length.isdecimal() else text
    if header := headers.first(POST_HEADER):
        message = read_post(header, content)
    else:  # posted by swarms
        message = Message(headers.first(AGENT_HEADER), content, id=mail["message_id"], time=arrived)
    return Letter(
        message,
        mail["message_id"],
        headers.first("Subject"),
        ours=True,
        recipients=_recipients(mail),
        fingerprint=fingerprint(text),
    )


def _recipients(mail: Json) -> list[str]:
    return addresses_in(", ".join(mail.get("to") or []))
