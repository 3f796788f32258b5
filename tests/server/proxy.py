"""A TCP proxy that misbehaves on demand."""

import contextlib
import socket
import threading


class Proxy:
    """Stands between clients and a port on loopback.

    `hold_streams` keeps back whatever an event stream says, as a buffering proxy does.
    `stall` keeps back every answer. `lose_answers` hangs up on that many POSTs once the server has answered.
    """

    def __init__(self, port):
        self.target = port
        self.hold_streams = self.stall = self.refuse = False
        self.lose_answers = 0
        self.requests = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self.cut()

    def cut(self):
        while self._sockets:
            _hang_up(self._sockets.pop())

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client):
        with contextlib.suppress(OSError), contextlib.ExitStack() as ending:
            ending.callback(_hang_up, client)  # A plain close is not sent while another thread reads.
            if self.refuse:
                return
            with socket.create_connection(("127.0.0.1", self.target)) as server:
                self._sockets += [client, server]
                asked = []
                threading.Thread(
                    target=self._relay_requests, args=(client, server, asked), daemon=True
                ).start()
                held = b""
                while data := server.recv(65536):
                    held += data
                    if self.lose_answers and asked[-1].startswith("POST"):
                        self.lose_answers -= 1
                        break
                    if not self.stall and not (self.hold_streams and "/events" in asked[-1]):
                        client.sendall(held)
                        held = b""

    def _relay_requests(self, client, server, asked):
        with contextlib.suppress(OSError):
            while data := client.recv(65536):
                if data.startswith((b"GET ", b"POST ", b"DELETE ")):
                    asked.append(data.partition(b" HTTP/")[0].decode())
                    self.requests.append(asked[-1])
                server.sendall(data)
        _hang_up(server)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
