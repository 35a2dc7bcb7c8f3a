"""A stand-in for a paid model: both APIs on loopback, answered by a brain that the test writes."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dsheval.gateway.reference import answer


@dataclass
class Raw(Exception):
    """A brain raises this to send any reply: an error, or pieces of a stream. `cut` drops the connection after them."""

    status: int = 200
    body: bytes | Iterable[bytes] = b"{}"
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})
    cut: bool = False


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, brain):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.brain = brain
        self.requests = []
        self.closing = threading.Event()  # A brain that hangs waits on this.
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        content = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Seen(self.path, headers, json.loads(content)))
        try:
            response = answer(self.server.brain, self.path, content)
            self._send(Raw(response.status_code, response.content, {"content-type": response.headers["content-type"]}))
        except Raw as raw:
            self._send(raw)

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in {**raw.headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in filter(None, [raw.body] if isinstance(raw.body, bytes) else raw.body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if raw.cut:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
