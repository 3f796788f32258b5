"""Mail addresses: those that we are given, and those that mail claims."""

import re
from collections.abc import Iterable
from email.utils import getaddresses

from ...errors import InputError, LimitError

MAX_RECIPIENTS = 50

_LONGEST_HEADER = 20_000
_ADDRESS = re.compile(r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]{1,64}@[A-Za-z0-9.-]{1,120}")


def addresses_in(header: str) -> list[str]:
    """The well-formed addresses in a header, without display names."""
    try:
        found = getaddresses([header[:_LONGEST_HEADER]])
    except RecursionError:  # comments within comments
        return []
    return [address for _, address in found if _ADDRESS.fullmatch(address) and "=?" not in address]


def check_address(text: str) -> str:
    """The bare address in `ana@example.org` or `Ana <ana@example.org>`."""
    found = addresses_in(text) if text.isprintable() else []
    if len(found) != 1 or not text.strip().removesuffix(">").endswith(found[0]) or text.count("@") > 1:
        raise InputError(f"{text.strip()!r} is not a mail address such as ana@example.org.")
    return found[0]


def check_recipients(to: str | Iterable[str]) -> list[str]:
    """Each address once, from a list or from text with commas or semicolons between them."""
    entries = re.findall(r'(?:"[^"]*"|[^,;])+', to if isinstance(to, str) else ",".join(to))
    addresses = [check_address(entry) for entry in entries if entry.strip()]
    recipients = list({address.lower(): address for address in addresses}.values())
    if len(recipients) > MAX_RECIPIENTS:
        raise LimitError(f"A mail room can have {MAX_RECIPIENTS} recipients; this one has {len(recipients)}.")
    return recipients
