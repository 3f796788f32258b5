"""Where a mail account's secret comes from, and how it is kept out of errors."""

import os
import re

from ...errors import InputError
from ...text import printable_line


def secret_from(variable: str, what: str) -> str:
    """The secret in an environment variable."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) and variable not in os.environ:
        # It may be the secret itself, put where the variable's name belongs.
        raise InputError(f"The account must name an environment variable that holds its {what}.")
    if secret := os.environ.get(variable):
        return secret
    raise InputError(f"There is no {what} for this mail account. Set {variable}.")


def one_line(answer: object, secret: str) -> str:
    """A server's words, fit for an error."""
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else str(answer)
    return printable_line(" ".join(text.replace(secret, "…").split()))[:300]
