"""A model on loopback that answers at once and parses nothing, so a turn's time is all the client's.

The tests' fake model refuses turns that do not alternate, which is how swarms sends a room.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ANSWER = {"role": "assistant", "content": "Done."}
_CHOICE = {"index": 0, "message": _ANSWER, "delta": _ANSWER, "finish_reason": "stop"}
_REPLY = json.dumps({"id": "1", "created": 0, "model": "instant", "choices": [_CHOICE]})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        streams = b'"stream":true' in request[-2000:].replace(b" ", b"")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {_REPLY}\n\ndata: [DONE]\n\n" if streams else _REPLY).encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def instant_model() -> Iterator[dict[str, str]]:
    """The environment that sends `openai/` models to it, and keeps litellm off the network."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "OPENAI_API_BASE": f"http://127.0.0.1:{server.server_port}/v1",
                "OPENAI_API_KEY": "none",
                "LITELLM_LOCAL_MODEL_COST_MAP": "True",
                "LITELLM_OFFLINE_MODE": "true",
            }
        finally:
            server.shutdown()
