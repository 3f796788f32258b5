"""From the mails of a thread to the messages of a room."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...messages import MAX_CONTENT_CHARS, Message
from ...text import printable_line
from ..paging import START, Listing
from .addresses import addresses_in
from .headers import Headers, fails_authentication, is_automatic, title_of
lazy from .quoting import CUT_NOTE, new_text

UNKNOWN_SENDER = "(unknown sender)"

_LONGEST_TEXT = 1_000_000
_MOST_ATTACHMENTS = 100


@dataclass(frozen=True, slots=True, eq=False)
class Letter:
    """One mail, read."""

    message: Message
    mail_id: str
    """Its Message-ID, which anyone can copy."""
    subject: str
    ours: bool = False
    """The medium vouches that we posted it."""
    recipients: Sequence[str] = ()
    """Known only for our own."""
    fingerprint: int = 0
    """Of its whole text, to know a post of ours that comes back."""


def fingerprint(text: str) -> int:
    return hash(" ".join(text.split()))


def received_letter(
    headers: Headers, text: str, *, arrived: float, attachments: Sequence[str] = (), doubted: bool = False
) -> Letter:
    """Mail that is not known to be ours. Nothing in it can choose its speaker, but for the From address."""
    senders = addresses_in(", ".join(headers.all("From")))
    speaker = senders[0].lower() if len(senders) == 1 else UNKNOWN_SENDER
    if speaker != UNKNOWN_SENDER and (doubted or fails_authentication(headers)):
        speaker += " (unverified)"
    notes = [f"[attachment: {printable_line(name)}]" for name in attachments[:_MOST_ATTACHMENTS]]
    subject = headers.first("Subject")
    head = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + CUT_NOTE
    content = "\n".join([new_text(head, title_of(subject)), *notes]).strip() or "[no new text]"
    content = content[:MAX_CONTENT_CHARS].encode(errors="replace").decode()
    mail_id = headers.first("Message-ID")
    automatic = is_automatic(headers)
    # The same for a mail delivered twice, but not for another mail that borrows its Message-ID.
    identity = ascii((mail_id or arrived, speaker, automatic, content))
    message = Message(
        speaker,
        content,
        id=f"mail-{hashlib.sha256(identity.encode()).hexdigest()[:24]}",
        time=arrived,
        kind=None if automatic else "person",
        quiet=automatic,
    )
    return Letter(message, mail_id, subject, fingerprint=fingerprint(text))


class Thread:
    """A room as its letters, in order of arrival, show it."""

    def __init__(self, letters: Sequence[Letter], correspondents: Iterable[str]) -> None:
        self.letters = letters
        self.posts = [letter for letter in letters if letter.ours]
        shown = _shown(letters, {address.lower() for address in correspondents})
        self.listing = Listing(shown)
        self.messages = self.listing.page(after=START, limit=len(shown)).messages

    def find(self, message_id: str | None) -> Message | None:
        return next((message for message in self.messages if message.id == message_id), None)


def _shown(letters: Sequence[Letter], correspondents: set[str]) -> list[Message]:
    posted = {(letter.mail_id, letter.fingerprint) for letter in letters if letter.ours}
    shown: dict[str | None, Message] = {}
    for letter in letters:
        message = letter.message
        if letter.ours:
            correspondents.update(address.lower() for address in letter.recipients)
        elif (letter.mail_id, letter.fingerprint) in posted:
            continue
        elif message.agent_name not in correspondents:
            message = replace(message, quiet=True)
        shown.setdefault(message.id, message)
    return list(shown.values())
