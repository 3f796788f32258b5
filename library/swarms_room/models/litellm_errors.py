"""Turn what litellm raises into one line that names the cause and the fix, and holds no key."""

import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from ..backoff import parse_retry_after
from ..errors import ContextOverflow, ModelError, ModelUnavailable
from ..text import printable_line
from .base import Request

_LINK_ERRORS = {"TransportError", "ClientConnectionError", "ConnectionError"}
"""By name, because three HTTP libraries are in play, each with classes of its own."""
_LITELLM_PREFIX = re.compile(r"^(?:litellm\.\w+: |\w+Error: |\w+Exception(?: \w+)? ?[-:] ?)+")
_SECRET_NAME = re.compile("key|token|secret|password|authorization", re.IGNORECASE)
_KEY_SHAPED = re.compile(
    r"\bsk-[\w*.-]+|[\w-]*\*{3,}[\w-]*|(?<=Bearer )\S+|(?<=key=)[^&\s]+|(?<=//)[^/\s]+(?=@)"
)
_NO_KEY = re.compile(
    r"missing .{0,30}(credentials|key)|api.key.{0,40}(must be set|is required)", re.IGNORECASE
)
_WRONG_KEY = re.compile(r"(invalid|incorrect).(x-)?api.key|api key not valid", re.IGNORECASE)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)(?: is| of)?|tokens allowed|limit of|tokens >) \(?(\d[\d,]*)"
)


def explain(litellm: Any, error: Exception, request: Request, model: str, provider: str) -> ModelError:
    """`model` and `provider` are as litellm knows them."""
    name = printable_line(request.endpoint.model_name)
    said = _provider_said(error, request)
    status = getattr(error, "status_code", 0)
    causes = list(_causes(error))
    server = _server(causes, request, provider)

    if any(isinstance(cause, litellm.ContextWindowExceededError) for cause in causes):
        size = _WINDOW.search(str(error))
        window = int(size[1].replace(",", "")) if size else None
        return ContextOverflow(f"The request is too long for {name}: {said}", window)
    if isinstance(error, litellm.Timeout):
        return ModelUnavailable(f"{name} at {server} was silent for {request.timeout:g} s.")
    if any(kind.__name__ in _LINK_ERRORS for cause in causes for kind in type(cause).__mro__):
        return _link_failure(causes, name, server)
    if status == 401 or _NO_KEY.search(said) or _WRONG_KEY.search(said):
        return ModelError(_key_advice(litellm, request, model, provider, server))
    if status == 404:
        return ModelError(f"{server} does not know the model {name}. Check the name and the base URL: {said}")
    if status == 402 or "insufficient_quota" in f"{error} {getattr(error, 'body', '')}":
        return ModelError(f"The account for {name} is out of credit: {said}")
    if status in (408, 409, 429) or status >= 500:
        headers = getattr(error, "litellm_response_headers", None) or {}
        trouble = "is rate limited" if status == 429 else f"failed at {server} ({status})"
        return ModelUnavailable(f"{name} {trouble}: {said}", parse_retry_after(headers.get("retry-after")))
    return ModelError(f"The request to {name} was refused: {said}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _server(causes: list[BaseException], request: Request, provider: str) -> str:
    """Host and port only: the rest of a URL can hold a secret."""
    if request.endpoint.base_url:
        return urlsplit(request.endpoint.base_url).netloc
    # The innermost request is the real one; litellm makes up those on its own errors.
    for cause in reversed(causes[1:]):
        if sent := vars(cause).get("_request") or vars(cause).get("request"):
            return str(sent.url.netloc.decode())
    return provider


def _link_failure(causes: list[BaseException], name: str, server: str) -> ModelError:
    kinds = {type(cause).__name__ for cause in causes}
    if "SSLCertVerificationError" in kinds:
        return ModelError(
            f"The certificate of {server} is not trusted. Point SSL_CERT_FILE at its authority."
        )
    if "ConnectError" in kinds:
        return ModelUnavailable(
            f"Cannot reach {server} for {name}. Check the address, and that it is running."
        )
    return ModelUnavailable(f"The connection to {server} was lost before {name} finished.")


def _key_advice(litellm: Any, request: Request, model: str, provider: str, server: str) -> str:
    endpoint = request.endpoint
    name = printable_line(endpoint.model_name)
    if endpoint.api_key:
        return f"{server} refused the key given for {name}. Check that key."
    if endpoint.base_url:
        return (
            f"{server} wants a key for {name}. Give it as llm_api_key, or name its variable as api_key_env "
            "in the config: a provider's own variable is never sent to a base URL."
        )
    if missing := litellm.validate_environment(model)["missing_keys"]:
        return f"There is no key for {name}. Set {' or '.join(missing)} in the environment."
    variable = f"{provider.upper()}_API_KEY"
    if variable not in os.environ:
        return f"{server} refused the credentials for {name}. Check them."
    if not os.environ[variable].strip():
        return f"There is no key for {name}: {variable} is empty."
    return f"{server} refused the key for {name}. Check {variable}."


def _provider_said(error: Exception, request: Request) -> str:
    text = str(error).partition("Traceback (most recent call last)")[0].partition(" Original exception:")[0]
    for secret in sorted(_secrets(request), key=len, reverse=True):
        # A stand-in key such as "x" is hidden only where it stands alone.
        text = re.sub(re.escape(secret) if len(secret) >= 8 else rf"\b{re.escape(secret)}\b", "[key]", text)
    text = _KEY_SHAPED.sub("[key]", _LITELLM_PREFIX.sub("", text[:1000]))
    return printable_line(textwrap.shorten(text, 300, placeholder="…")) or type(error).__name__


def _secrets(request: Request) -> set[str]:
    named: Mapping[str, Any] = {**os.environ, **request.extra, **request.extra.get("extra_headers", {})}
    values = [value for name, value in named.items() if isinstance(value, str) and _SECRET_NAME.search(name)]
    secrets = {value.removeprefix("Bearer ").strip() for value in values if len(value) >= 8}
    return (secrets | {(request.endpoint.api_key or "").strip()}) - {""}
