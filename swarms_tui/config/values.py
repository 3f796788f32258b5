"""The kinds of value that the config holds. No error here repeats a value that could be a secret."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from swarms_room import check_name

# Capitals only: many keys and passwords would pass for a variable's name, and names are shown in errors.
_SECRET_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")


def _secret_variable(name: str) -> str:
    if not _SECRET_VARIABLE.fullmatch(name):
        raise ValueError("Give the name of an environment variable in capitals, not the secret itself.")
    return name


def _passed_variable(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("Give only the name of an environment variable, not its value.")
    return name


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("Give a whole URL, such as http://127.0.0.1:8080/v1.")
    if "@" in parts.netloc:
        raise ValueError("A URL cannot hold a secret. Name its variable in api_key_env.")
    return url


def _agent_name(name: str) -> str:
    if name.casefold() == "all":
        raise ValueError("@all addresses every agent, so no agent can have that name.")
    return check_name(name)


def _false_is_off(value: object) -> object:
    return None if value is False else value


Name = Annotated[str, AfterValidator(lambda name: check_name(name))]
AgentName = Annotated[str, AfterValidator(_agent_name)]
Filled = Annotated[str, Field(min_length=1)]
SecretVariable = Annotated[str, AfterValidator(_secret_variable)]
PassedVariable = Annotated[str, AfterValidator(_passed_variable)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Port = Annotated[int, Field(ge=1, le=65535)]
Count = Annotated[int, Field(gt=0)]
CountCap = Annotated[Count | None, BeforeValidator(_false_is_off)]
CostCap = Annotated[Annotated[float, Field(gt=0)] | None, BeforeValidator(_false_is_off)]
