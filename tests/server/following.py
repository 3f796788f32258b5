"""Readers for the tests: one as the app follows a room, one on the bare event stream."""

import json
import threading
from contextlib import contextmanager

import httpx
from httpx_sse import connect_sse

from swarms_room import START, ChannelUnavailable


class Follower:
    """Looks only when woken, so a missed wake shows as a missed message."""

    def __init__(self, channel):
        self.channel = channel
        self.messages, self.signals, self.error, self.resets = [], [], None, 0
        self._woken = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def texts(self):
        return [message.content for message in self.messages]

    def __enter__(self):
        self._unwatch = self.channel.watch(self._woken.set)
        self._woken.set()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._unwatch()
        self._stopped = True
        self._woken.set()
        self._thread.join()

    def _run(self):
        cursor = START
        while self._woken.wait() and not self._stopped:
            self._woken.clear()
            try:
                self.signals = self.channel.live.read()
                page = self.channel.page(after=cursor, limit=1000)
            except ChannelUnavailable as error:
                self.error = error
                continue
            self.error, cursor = None, page.cursor
            self.resets += page.reset
            self.messages = [*([] if page.reset else self.messages), *page.messages]
            if page.more:
                self._woken.set()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def request(method, url, token=None, **options):
    headers = bearer(token) if token else {}
    return httpx.request(method, url, headers=headers, verify=False, trust_env=False, timeout=60, **options)


@contextmanager
def events(url, token, **headers):
    """The stream's events as (name, data), after its greeting and without heartbeats."""
    with (
        httpx.Client(verify=False, trust_env=False, timeout=60) as client,
        connect_sse(client, "GET", url, headers=bearer(token) | headers) as source,
    ):
        source.response.raise_for_status()
        stream = ((each.event, json.loads(each.data)) for each in source.iter_sse() if each.event != "ping")
        assert next(stream)[0] == "hello"
        yield stream
