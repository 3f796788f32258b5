"""A post as the bytes of a mail, and the bytes of a mail as a letter."""

import base64
import email
import re
import secrets
from collections.abc import Iterator, Sequence
from email.message import Message as Part
from email.parser import HeaderParser
from email.policy import Compat32
from email.utils import formataddr, formatdate
from typing import cast

import webencodings  # type: ignore[import-untyped]

from ...errors import InputError
from ...messages import Message
from ..mail.addresses import addresses_in
from ..mail.headers import AGENT_HEADER, POST_HEADER, Headers, encode_text, post_headers, read_post, title_of
from ..mail.letters import Letter, fingerprint, received_letter
lazy from ..mail.quoting import html_to_text

_MAIL_ID = re.compile(r"<[^\s<>]{1,300}>")
_THREAD_ID = re.compile(r"<?([\w!#$%&'*+/=?^`{|}~.\[\]:-]+@[\w.\[\]:-]+)>?", re.ASCII)
_POST_PREFIX = re.compile(r"^<post-[0-9a-f]{10}\.")
_SOFT_BREAK = re.compile(r"^(?!>|-- $)(.*) \n(?!>)", re.MULTILINE)
_LONGEST_THREAD_ID = 200


def check_thread_id(text: str) -> str:
    """A Message-ID in its angle brackets, which a command line may leave out."""
    if len(text) <= _LONGEST_THREAD_ID and (match := _THREAD_ID.fullmatch(text)):
        return f"<{match[1]}>"
    raise InputError(f"{text[:80]!r} is not a thread's id, which is a Message-ID such as <id@example.org>.")


def new_thread_id(from_address: str) -> str:
    """Short, like the ids made from it: some mail software garbles an id that is longer than a line."""
    return f"<swarms-{secrets.token_hex(8)}@{from_address.rpartition('@')[2]}>"


def new_mail_id(thread_id: str) -> str:
    """It ends with the thread's id, so that a reply which names only its parent is still found."""
    return f"<post-{secrets.token_hex(5)}.{thread_id[1:]}"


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
    text = _payload(email.message_from_bytes(mail)).decode(errors="replace")
    return Letter(
        read_post(headers.first(POST_HEADER), text),
        headers.first("Message-ID"),
        headers.first("Subject"),
        ours=True,
        recipients=addresses_in(headers.first("To")),
        fingerprint=fingerprint(text),
    )


class _ShortHeaders(Compat32):
    """The parser's time grows with the square of a header's length."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value[:2000].encode(errors="surrogateescape").decode(errors="replace")


def _text_and_attachments(mail: bytes) -> tuple[str, list[str]]:
    try:
        parts = list(_leaves(email.message_from_bytes(mail, policy=_ShortHeaders())))
        attachments = [title_of(name) for part in parts if (name := part.get_filename())]
        inline = [part for part in parts if not part.get_filename()]
        # Apple Mail splits its text in parts around each picture.
        plain = "\n".join(_plain_text(part) for part in inline if part.get_content_type() == "text/plain")
        html = (_plain_text(part) for part in inline if part.get_content_type() == "text/html")
        return plain if plain.strip() else next(html, ""), attachments
    except Exception:  # the parser fails in many ways on broken mail, and no one mail may close the room
        return "[This mail cannot be read here. Open it in a mail client.]", []


def _leaves(part: Part) -> Iterator[Part]:
    """Unlike `walk`, this stays out of attached mails, whose text is not the sender's."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in cast(list[Part], part.get_payload()):
            yield from _leaves(child)
    else:
        yield part


def _plain_text(body: Part) -> str:
    # Mail clients name charsets as browsers do: "gb2312" means GBK, and "iso-8859-1" Windows-1252.
    charset = webencodings.lookup(body.get_content_charset("")) or webencodings.UTF8
    text: str = webencodings.decode(_payload(body), charset)[0].replace("\r\n", "\n")
    if body.get_content_subtype() == "html":
        return html_to_text(text)
    if str(body.get_param("format")).lower() == "flowed":
        return _SOFT_BREAK.sub(r"\1" if str(body.get_param("delsp")).lower() == "yes" else r"\1 ", text)
    return text


def _payload(part: Part) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""
