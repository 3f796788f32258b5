"""A post as the bytes of a mail, and the bytes of a mail as a letter."""

import base64
import email
import email.policy
import re
from collections.abc import Sequence
from email.message import EmailMessage
from email.parser import HeaderParser
from email.utils import formataddr, formatdate

from ...errors import InputError
from ...messages import Message, new_id
from ..mail.addresses import addresses_in
from ..mail.headers import AGENT_HEADER, POST_HEADER, Headers, encode_text, post_headers, read_post
from ..mail.letters import Letter, fingerprint, received_letter

_MAIL_ID = re.compile(r"<[^\s<>]{1,300}>")
_THREAD_ID = re.compile(r"<?([\w!#$%&'*+/=?^`{|}~.\[\]:-]+@[\w.\[\]:-]+)>?", re.ASCII)
_POST_PREFIX = re.compile(r"^<post-[0-9a-f]{24}\.")
_SOFT_BREAK = re.compile(r"^(?!>|-- $)(.*) \n(?!>)", re.MULTILINE)
_LONGEST_THREAD_ID = 200


def check_thread_id(text: str) -> str:
    """A Message-ID in its angle brackets, which a command line may leave out."""
    if len(text) <= _LONGEST_THREAD_ID and (match := _THREAD_ID.fullmatch(text)):
        return f"<{match[1]}>"
    raise InputError(f"{text[:80]!r} is not a thread's id, which is a Message-ID such as <id@example.org>.")


def new_thread_id(from_address: str) -> str:
    return f"<swarms-{new_id()}@{from_address.rpartition('@')[2]}>"


def new_mail_id(thread_id: str) -> str:
    """It ends with the thread's id, so that a reply which names only its parent is still found."""
    return f"<post-{new_id()}.{thread_id[1:]}"


def threads_named(headers: Headers) -> list[str]:
    """The ids of the threads that a mail may belong to, the oldest ancestor first."""
    named = " ".join(headers.first(name) for name in ("References", "In-Reply-To", "Message-ID"))
    return [_POST_PREFIX.sub("<", mail_id) for mail_id in _MAIL_ID.findall(named)]


def compose(
    message: Message, *, sender: str, to: Sequence[str], subject: str, mail_id: str, parents: Sequence[str]
) -> bytes:
    name = encode_text(message.agent_name)
    headers = {
        "From": formataddr((name, sender)) if name == message.agent_name else f"{name} <{sender}>",
        "To": ",\r\n ".join(to),
        "Subject": encode_text(subject),
        "Date": formatdate(usegmt=True),
        "Message-ID": mail_id,
        **({"In-Reply-To": parents[-1], "References": "\r\n ".join(parents)} if parents else {}),
        AGENT_HEADER: name,
        **{key: value.replace(" ", "\r\n ") for key, value in post_headers(message).items()},
        "MIME-Version": "1.0",
        "Content-Type": 'text/plain; charset="utf-8"',
        # Any other encoding lets servers change line ends and lines that start with "From ".
        "Content-Transfer-Encoding": "base64",
    }
    head = "".join(f"{key}: {value}\r\n" for key, value in headers.items())
    return f"{head}\r\n".encode() + base64.encodebytes(message.content.encode()).replace(b"\n", b"\r\n")


def parse_headers(mail: bytes) -> Headers:
    head = re.split(rb"\r?\n\r?\n", mail, maxsplit=1)[0]
    return Headers(HeaderParser().parsestr(head.decode("utf-8-sig", "replace")).raw_items())


def read_letter(mail: bytes, *, ours: bool, arrived: float) -> Letter:
    headers = parse_headers(mail)
    if not ours:
        text, attachments = _text_and_attachments(mail)
        return received_letter(headers, text, arrived=arrived, attachments=attachments)
    text = _decoded(email.message_from_bytes(mail))
    return Letter(
        read_post(headers.first(POST_HEADER), text),
        headers.first("Message-ID"),
        headers.first("Subject"),
        ours=True,
        recipients=addresses_in(headers.first("To")),
        fingerprint=fingerprint(text),
    )


def _text_and_attachments(mail: bytes) -> tuple[str, list[str]]:
    try:
        parsed = email.message_from_bytes(mail, EmailMessage, policy=email.policy.default)
        body = parsed.get_body(("plain", "html"))
        attachments = [name for part in parsed.walk() if part is not body and (name := part.get_filename())]
        return _plain_text(body) if body is not None else "", attachments
    except Exception:  # the parser fails in many ways on broken mail, and no one mail may close the room
        return "[This mail cannot be read here. Open it in a mail client.]", []


def _plain_text(body: email.message.Message) -> str:
    from ..mail.quoting import html_to_text

    text = _decoded(body).replace("\r\n", "\n").removeprefix("\ufeff")
    if body.get_content_subtype() == "html":
        return html_to_text(text)
    if str(body.get_param("format")).lower() == "flowed":
        return _SOFT_BREAK.sub(r"\1" if str(body.get_param("delsp")).lower() == "yes" else r"\1 ", text)
    return text


def _decoded(part: email.message.Message) -> str:
    payload = part.get_payload(decode=True)
    return payload.decode(part.get_content_charset("utf-8"), "replace") if isinstance(payload, bytes) else ""
