"""A server with only the three calls that `swarms` asks for, at any path."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PlainServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.rooms = defaultdict(list)
        self.requests = []
        self.answers = {}
        """A method's fixed answer, as (status, headers, body)."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients may hang up without reading the answer."""


class _Handler(BaseHTTPRequestHandler):
    def _answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers))
        rows = self.server.rooms[self.path]
        if self.command == "POST":
            rows.append(json.loads(body))
        elif self.command == "DELETE":
            rows.clear()
        usual = (200, {}, json.dumps(rows).encode() if self.command == "GET" else b"")
        status, headers, answer = self.server.answers.get(self.command, usual)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(answer)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = do_DELETE = _answer

    def log_message(self, *_):
        pass
