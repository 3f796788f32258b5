"""An OpenAI-style chat server on loopback, as strict as the pickiest provider.

By hand: `python -m tests.support.fake_model [--port P] [--delay S] [--words N]` prints its base URL.
"""

import argparse
import contextlib
import json
import re
import select
import socket
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-fake-0123456789abcdef"
CUT = object()
"""A step of a `Reply`: drop the connection here."""


class Hold:
    """A step of a `Reply`: say nothing until `release()`, or until the client hangs up."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()
        self.closed_by_client = threading.Event()

    def release(self):
        self.released.set()


class Reply:
    """A scripted answer. Each step is a chunk of text, seconds to wait, a `Hold` or `CUT`.

    `tool_calls` are pairs of name and arguments; `usage` is input and output tokens.
    """

    def __init__(self, *steps, finish_reason=None, tool_calls=(), usage=None):
        self.steps = steps
        self.text = "".join(step for step in steps if isinstance(step, str))
        self.finish_reason = finish_reason or ("tool_calls" if tool_calls else "stop")
        self.usage = usage
        self.tool_calls = [
            {
                "index": index,
                "id": f"call_{index}",
                "type": "function",
                "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
            }
            for index, (name, args) in enumerate(tool_calls)
        ]


@dataclass
class Failure:
    """An HTTP error in OpenAI's shape."""

    status: int
    message: str = "the fake model was told to fail"
    headers: dict = field(default_factory=dict)


def words(text):
    """`text` in the chunks that it is streamed in."""
    return re.findall(r"\s*\S+|\s+", text)


def text_of(turn):
    content = turn.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def speaker(body):
    """The name in a system prompt that starts `You are <name>.`"""
    match = re.match(r"You are (.+?)\.(?:\s|$)", text_of(body["messages"][0]))
    return match[1] if match else "Model"


def prompt_tokens(body):
    return sum(len(text_of(turn)) // 4 + 4 for turn in body["messages"])


def objection(turns):
    """Why some provider would refuse these turns, if one would."""
    for turn in turns:
        if not text_of(turn).strip() and not turn.get("tool_calls"):
            return f"a {turn['role']} turn is blank"
        if "name" in turn and not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", turn["name"]):
            return f"the name {turn['name']!r} does not match the pattern"
    roles = "".join("c" if turn.get("tool_calls") else turn["role"][0] for turn in turns)
    if not re.fullmatch(r"s?u(au|ct+u?|(?<=t)au)*", roles):
        return f"roles must alternate, starting and ending with user: {[turn['role'] for turn in turns]}"
    return None


class FakeModel:
    """Set `reply` to a function of the request's body that gives text, a `Reply`, a `Failure`, or
    `None` for the default, `<name> says <k>`. It runs in the request's own thread, so it may block.
    """

    def __init__(self, port=0):
        self.reply = lambda body: None
        self.window = None
        """If set, longer prompts (at four characters a token) are refused."""
        self.names = ["small", "large"]
        """The models that it lists."""
        self.requests = []
        self.headers = []
        """Those of each request, with names in lower case."""
        self.peak_concurrency = 0
        self._active = 0
        self._said = Counter()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {"OPENAI_API_BASE": self.base_url, "OPENAI_API_KEY": KEY}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """Give these replies to the next requests, then the default."""
        remaining = iter(replies)
        self.reply = lambda body: next(remaining, None)

    def requests_of(self, name):
        return [body for body in self.requests if speaker(body) == name]

    @contextlib.contextmanager
    def _serving(self, body, headers):
        with self._lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self._active += 1
            self.peak_concurrency = max(self.peak_concurrency, self._active)
        try:
            yield
        finally:
            with self._lock:
                self._active -= 1

    def _answer(self, body):
        if problem := objection(body["messages"]):
            return Failure(400, problem)
        if self.window and (size := prompt_tokens(body)) > self.window:
            return Failure(
                400,
                f"This model's maximum context length is {self.window} tokens. "
                f"However, your messages resulted in {size} tokens.",
            )
        answer = self.reply(body)
        if answer is None:
            name = speaker(body)
            with self._lock:
                self._said[name] += 1
                answer = f"{name} says {self._said[name]}"
        return Reply(*words(answer)) if isinstance(answer, str) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        model = self.server.model
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        self._send_json(200 if self.path == "/v1/models" else 404, {"data": [{"id": n} for n in model.names]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model = self.server.model
        # The last bytes go out after the count drops, so calls made in turn never seem to overlap.
        with model._serving(body, self.headers):
            is_chat = self.path.endswith("/chat/completions")
            answer = model._answer(body) if is_chat else Failure(404, f"no such route: {self.path}")
            if isinstance(answer, Reply):
                self._play(body, answer)
        if isinstance(answer, Failure):
            return self._send_json(answer.status, {"error": {"message": answer.message}}, answer.headers)
        return self._finish(body, answer)

    def _play(self, body, reply):
        if body.get("stream"):
            self._send_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for step in reply.steps:
            if step is CUT:
                raise ConnectionAbortedError
            if isinstance(step, Hold):
                self._hold(step)
            elif not isinstance(step, str):
                time.sleep(step)
            elif body.get("stream"):
                self._send_events(_chunk(body, {"role": "assistant", "content": step}))

    def _hold(self, hold):
        hold.reached.set()
        while not hold.released.wait(0.02):
            if select.select([self.connection], [], [], 0)[0] and self._client_left():
                hold.closed_by_client.set()
                raise ConnectionAbortedError

    def _client_left(self):
        try:
            return not self.connection.recv(1, socket.MSG_PEEK)
        except ConnectionError:
            return True

    def _finish(self, body, reply):
        tokens_in, tokens_out = reply.usage or (prompt_tokens(body), len(reply.text.split()))
        usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
        usage["total_tokens"] = tokens_in + tokens_out
        if not body.get("stream"):
            message = {"role": "assistant", "content": reply.text, "tool_calls": reply.tool_calls or None}
            choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
            self._send_json(200, _envelope(body, "chat.completion", choices=[choice], usage=usage))
            return
        events = [_chunk(body, delta) for call in reply.tool_calls for delta in _in_two_deltas(call)]
        events.append(_chunk(body, {}, reply.finish_reason))
        if body.get("stream_options", {}).get("include_usage"):
            events.append(json.dumps(_envelope(body, "chat.completion.chunk", choices=[], usage=usage)))
        self._send_events(*events, "[DONE]", then=b"0\r\n\r\n")

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self._send_head(
            status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}
        )
        self.wfile.write(data)

    def _send_events(self, *events, then=b""):
        data = "".join(f"data: {event}\n\n" for event in events).encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(data), data, then))


def _envelope(body, kind, **fields):
    return {"id": "chatcmpl-fake", "object": kind, "created": 1, "model": body["model"], **fields}


def _chunk(body, delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return json.dumps(_envelope(body, "chat.completion.chunk", choices=[choice]))


def _in_two_deltas(call):
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    half = len(arguments) // 2
    yield {"tool_calls": [{**call, "function": {"name": name, "arguments": arguments[:half]}}]}
    yield {"tool_calls": [{"index": call["index"], "function": {"arguments": arguments[half:]}}]}


@pytest.fixture
def fake_model(monkeypatch):
    """The running server. OpenAI model names reach it, in this process and in its children."""
    with FakeModel() as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        yield model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.0, help="seconds before each chunk")
    parser.add_argument("--words", type=int, default=0, help="further words in each reply")
    options = parser.parse_args()
    said = Counter()

    def reply(body):
        name = speaker(body)
        said[name] += 1
        text = f"{name} says {said[name]}" + "".join(f" word{n}" for n in range(options.words))
        return Reply(*(step for word in words(text) for step in (options.delay, word) if step))

    with FakeModel(options.port) as model, contextlib.suppress(KeyboardInterrupt):
        model.reply = reply
        print(model.base_url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
