"""AgentMail's five endpoints on loopback, built from the types of its SDK."""

import itertools
import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

API_KEY = "am_test_key"
INBOX = "agents@agentmail.test"
FOOTER = "\n\n--\nSent via AgentMail"
HANG_UP = "hang up"

_SEND_FIELDS = {"to", "cc", "bcc", "reply_to", "subject", "text", "html", "labels", "headers", "attachments"}


class FakeAgentMail:
    """Use as a context manager."""

    def __init__(self):
        self.mails = []
        self.requests = []
        self.bodies_served = 0
        self.faults = []
        """For the next sends: `(status, headers)`, or `HANG_UP` to send and then give no answer."""
        self.hidden = set()
        """Ids of mails that reads do not show yet."""
        self.lagging = False
        self.largest_page = 100
        self._answers = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def account(self):
        return {"inbox_id": INBOX, "base_url": self.base_url}

    def receive(self, thread_id, sender, text, **fields):
        """A mail from outside arrives."""
        with self._lock:
            return self._add(thread_id, {"from": sender, "text": text, "labels": ["received"], **fields})

    def answer(self, method, path, query, headers, body):
        """(status, JSON, headers), or `HANG_UP`."""
        with self._lock:
            self.requests.append((method, path))
            if headers.get("Authorization") != f"Bearer {API_KEY}":
                return _error(401, "Unauthorized", f"Invalid key {headers.get('Authorization')}")
            match method, [unquote(part) for part in path.split("/")[1:]]:
                case _, ["v0", "inboxes", inbox, *_] if inbox != INBOX:
                    return _error(404, "NotFoundError", "Inbox not found")
                case "GET", [_, _, _, "threads"]:
                    return self._list(query)
                case "GET", [_, _, _, "threads", thread_id] if self._thread(thread_id):
                    return self._get(thread_id, query)
                case "DELETE", [_, _, _, "threads", thread_id] if self._thread(thread_id):
                    self.mails = [mail for mail in self.mails if mail["thread_id"] != thread_id]
                    return 200, {}, {}
                case "POST", [_, _, _, "messages", "send"]:
                    return self._send(None, body, headers.get("Idempotency-Key"))
                case "POST", [_, _, _, "messages", parent_id, "reply"] if "subject" not in body:
                    for parent in self.mails:
                        if parent["message_id"] == parent_id:
                            return self._send(parent, body, headers.get("Idempotency-Key"))
            return _error(404, "NotFoundError", "Not found")

    def _send(self, parent, body, key):
        fault = self.faults.pop(0) if self.faults else None
        if fault and fault != HANG_UP:
            return _error(fault[0], "Error", "Scripted fault", fault[1])
        if not body.get("to") or set(body) - _SEND_FIELDS:
            return _error(400, "ValidationError", "Request validation failed")
        request = (parent and parent["message_id"], body)
        if key is None or key not in self._answers:
            quote = f"\n\nOn Monday {INBOX} wrote:\n> {parent['text'][:80]}" if parent else ""
            fields = {
                "from": f"AgentMail <{INBOX}>",
                "to": [body["to"]] if isinstance(body["to"], str) else body["to"],
                "subject": f"Re: {parent['subject']}" if parent else body.get("subject"),
                "text": body.get("text", "") + FOOTER + quote,
                "labels": ["sent", *body.get("labels", [])],
                "headers": body.get("headers"),
            }
            mail = self._add(parent["thread_id"] if parent else f"thread-{next(self._numbers)}", fields)
            if self.lagging:
                self.hidden.add(mail["message_id"])
            self._answers[key] = request, {name: mail[name] for name in ("message_id", "thread_id")}
        first_request, sent = self._answers[key]
        if first_request != request:
            return _error(409, "ConflictError", "The idempotency key was used for another request")
        return fault or (200, sent, {})

    def _add(self, thread_id, fields):
        number = next(self._numbers)
        now = (
            (datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=number)).isoformat().replace("+00:00", "Z")
        )
        mail = {
            "inbox_id": INBOX,
            "thread_id": thread_id,
            "message_id": f"<{number}/a?b#c@agentmail.test>",
            "to": [INBOX],
            "subject": "Re: Plans",
            "size": len(fields["text"] or ""),
            **dict.fromkeys(("timestamp", "created_at", "updated_at"), now),
            **fields,
        }
        self.mails.append(mail)
        return mail

    def _thread(self, thread_id):
        mails = [m for m in self.mails if m["thread_id"] == thread_id and m["message_id"] not in self.hidden]
        return sorted(mails, key=lambda mail: mail["timestamp"])

    def _summary(self, thread_id):
        mails = self._thread(thread_id)
        return {
            "inbox_id": INBOX,
            "thread_id": thread_id,
            "labels": sorted({label for mail in mails for label in mail["labels"]}),
            "timestamp": mails[-1]["timestamp"],
            "senders": sorted({mail["from"] for mail in mails}),
            "recipients": sorted({address for mail in mails for address in mail["to"]}),
            "subject": mails[0]["subject"],
            "last_message_id": mails[-1]["message_id"],
            "message_count": len(mails),
            "size": sum(mail["size"] for mail in mails),
            "created_at": min(mail["created_at"] for mail in mails),
            "updated_at": max(mail["updated_at"] for mail in mails),
        }

    def _list(self, query):
        unwanted = {
            label for label in ("spam", "unauthenticated") if query.get(f"include_{label}") != ["true"]
        }
        summaries = [
            self._summary(name) for name in {m["thread_id"] for m in self.mails} if self._thread(name)
        ]
        threads = [
            summary
            for summary in sorted(summaries, key=lambda summary: summary["timestamp"], reverse=True)
            if set(json.loads(query.get("labels", ["[]"])[0])) <= set(summary["labels"])
            and unwanted.isdisjoint(summary["labels"])
        ]
        page, paging = self._page(threads, query)
        return 200, {"threads": page, **paging}, {}

    def _get(self, thread_id, query):
        page, paging = self._page(self._thread(thread_id)[::-1], query)
        self.bodies_served += len(page)
        return 200, {**self._summary(thread_id), "messages": page[::-1], **paging}, {}

    def _page(self, newest_first, query):
        start = int(query.get("page_token", [0])[0])
        end = start + min(int(query.get("limit", [100])[0]), self.largest_page)
        page = newest_first[start:end]
        return page, {
            "count": len(page),
            **({"next_page_token": str(end)} if end < len(newest_first) else {}),
        }


def _error(status, name, message, headers=None):
    return status, {"name": name, "message": message}, headers or {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        answer = self.server.fake.answer(self.command, url.path, parse_qs(url.query), self.headers, body)
        if answer == HANG_UP:
            self.close_connection = True
            return
        status, value, headers = answer
        payload = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **headers,
        }.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass
