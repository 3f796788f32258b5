"""A database's address: what libpq needs to connect, and what may be shown."""

import re
from urllib.parse import quote, urlencode

from ...errors import ChannelError, InputError
from ..registry import split_fragment

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise ChannelError(
        'PostgreSQL needs the postgres extra. In a clone of swarms-tui, run: pip install ".[postgres]"'
    ) from None

_SECRET_OPTION = re.compile("password|secret|_key$")


class Address:
    def __init__(self, uri: str) -> None:
        base, self.room = split_fragment(uri)
        self.options = _parse(base)
        if not self.options or _has_stray_password(self.options, uri.partition("#")[2]):
            # It is not quoted: in an address that does not parse, the password could be anywhere.
            raise InputError(
                "A PostgreSQL address looks like postgresql://user:password@host:5432/database. "
                "Percent-encode any of @ / # % in the password."
            )
        self.uri = _without_secrets(self.options)
        self.label = self.options.get("dbname", self.uri)


def _parse(uri: str) -> dict[str, str]:
    scheme, _, rest = uri.partition("://")
    if scheme.lower() not in ("postgresql", "postgres"):
        return {}
    try:
        return {name: str(value) for name, value in conninfo_to_dict(f"postgresql://{rest}").items()}
    except psycopg.Error, UnicodeError:
        return {}


def _has_stray_password(options: dict[str, str], fragment: str) -> bool:
    """An unescaped @, / or # in a password spills part of it into the host, port, database or room."""
    place = options.get("host", "") + options.get("dbname", "" if "user" in options else fragment)
    return "@" in place or not re.fullmatch("[0-9,]*", options.get("port", ""))


def _without_secrets(options: dict[str, str]) -> str:
    """Other options stay, so that a saved address does not lose its `sslmode`."""
    shown = {name: value for name, value in options.items() if not _SECRET_OPTION.search(name)}
    user = f"{quote(shown.pop('user'), safe='')}@" if "user" in shown else ""
    database = quote(shown.pop("dbname", ""), safe="")
    server = ""
    if re.fullmatch(r"[\w.-]+", shown.get("host", "")):
        server = shown.pop("host") + (f":{shown.pop('port')}" if "port" in shown else "")
    query = f"?{urlencode(shown, quote_via=quote)}" if shown else ""
    return f"postgresql://{user}{server}/{database}{query}"
