"""The five calls of AgentMail's HTTP API that a room needs."""

import json
import threading
import time
from typing import Any
from urllib.parse import quote

import httpx

from ...backoff import Backoff, parse_retry_after
from ...errors import ChannelError, ChannelRefused, ChannelUnavailable, FormatError, InputError, StoreNotFound
from ..mail.secrets import one_line

DEFAULT_BASE_URL = "https://api.agentmail.to"
PAGE_SIZE = 100

_TRIES = 3
_LONGEST_PAUSE = 5.0

Json = dict[str, Any]


class NotFound(ChannelError):
    """No such inbox, thread or message."""


class Inbox:
    """Every call is safe to repeat, so each is tried again after a 429, a 5xx or a dropped link."""

    def __init__(self, inbox_id: str, api_key: str, base_url: str, timeout: float) -> None:
        if not (api_key.isascii() and api_key.isprintable()) or " " in api_key:
            raise InputError("The AgentMail API key holds a space or another character that no key has.")
        if not base_url.startswith(("https://", "http://")) or set(base_url) & set("@?# "):
            raise InputError(f"The base_url must be like {DEFAULT_BASE_URL}, with no login or query.")
        self._inbox_id = inbox_id
        self._api_key = api_key
        self._url = f"{base_url.rstrip('/')}/v0/inboxes/{_segment(inbox_id)}"
        self._timeout = timeout
        self._lock = threading.Lock()
        self._client: httpx.Client | None = None
        self._not_before = 0.0

    def threads(self, label: str) -> list[Json]:
        """The summaries of the threads with a label. One doubtful reply must not hide a whole room."""
        query: Json = {
            "labels": json.dumps([label]),
            "limit": PAGE_SIZE,
            "include_spam": True,
            "include_unauthenticated": True,
        }
        threads: list[Json] = []
        while True:
            try:
                page = self._call("GET", "/threads", needs=("threads",), params=query)
            except NotFound:
                raise StoreNotFound(f"AgentMail has no inbox {self._inbox_id} for this key.") from None
            threads += [thread for thread in page["threads"] if label in thread["labels"]]
            if not page.get("next_page_token"):
                return threads
            query["page_token"] = page["next_page_token"]

    def thread(self, thread_id: str, limit: int, token: str | None = None) -> Json:
        """A summary with the newest messages, or with the older ones that `token` leads to."""
        query = {"limit": limit, **({"page_token": token} if token else {})}
        needs = ("messages", "message_count")
        return self._call("GET", f"/threads/{_segment(thread_id)}", needs=needs, params=query)

    def send(self, body: Json, key: str, reply_to: str | None) -> Json:
        path = f"/messages/{_segment(reply_to)}/reply" if reply_to else "/messages/send"
        needs = ("message_id", "thread_id")
        return self._call("POST", path, needs=needs, json=body, headers={"Idempotency-Key": key})

    def delete(self, thread_id: str) -> None:
        self._call("DELETE", f"/threads/{_segment(thread_id)}", needs=())

    def close(self) -> None:
        with self._lock:
            if self._client:
                self._client.close()
            self._client = None

    def _call(self, method: str, path: str, *, needs: tuple[str, ...], **request: Any) -> Json:
        backoff = Backoff()
        for _ in range(_TRIES - 1):
            try:
                return self._call_once(method, path, needs, request)
            except ChannelUnavailable as error:
                if (pause := backoff.next(error.retry_after)) > _LONGEST_PAUSE:
                    raise
                time.sleep(pause)
        return self._call_once(method, path, needs, request)

    def _call_once(self, method: str, path: str, needs: tuple[str, ...], request: Json) -> Json:
        if (wait := self._not_before - time.monotonic()) > 0:
            raise ChannelUnavailable(f"AgentMail asked for a pause; {wait:.0f} s of it are left.", wait)
        with self._lock:
            client = self._client = self._client or httpx.Client(
                headers={"Authorization": f"Bearer {self._api_key}"}, timeout=self._timeout
            )
        try:
            response = client.request(method, self._url + path, **request)
        except httpx.InvalidURL as error:
            raise InputError(f"The base_url for AgentMail cannot be used: {error}") from None
        except httpx.HTTPError as error:
            raise ChannelUnavailable(f"Cannot reach AgentMail: {one_line(error, self._api_key)}") from None
        if not response.is_success:
            raise self._error(response)
        answer = _json_object(response)
        if not all(key in answer for key in needs):
            raise FormatError("The answer is not one of AgentMail's. Check base_url.")
        return answer

    def _error(self, response: httpx.Response) -> ChannelError:
        answer, status = _json_object(response), response.status_code
        cause = answer.get("message") or answer.get("errors") or response.reason_phrase
        words = f"AgentMail answered {status}: {one_line(cause, self._api_key)}"
        # 409: a request with this idempotency key was taken before, and its mail has yet to show.
        if status in (408, 409, 429) or status >= 500:
            retry_after = parse_retry_after(response.headers.get("Retry-After"))
            self._not_before = time.monotonic() + (retry_after or 0)
            return ChannelUnavailable(words, retry_after)
        if status == 404:
            return NotFound(words)
        return ChannelRefused(f"{words} (check the API key)" if status == 401 else words)


def _segment(value: str) -> str:
    return quote(value, safe="@")


def _json_object(response: httpx.Response) -> Json:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
