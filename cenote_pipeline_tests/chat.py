"""A chat tool's webhook, on loopback."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from cenote_pipeline_tests.servers import HOST


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.headers["Content-Type"] == "application/json"
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, target = self.server.redirects.get(self.path, (self.server.status, None))
        if not target:
            self.server.bodies.append(json.loads(body))
            self.server.messages.append(json.loads(body).get("text"))
        self.send_response(status)
        self.send_header("Location", target or "")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()


@contextmanager
def chat_server():
    """`messages` has what it was sent at `url`, and `status` is what it answers.

    `redirects` has a status and a target for a path.
    """
    with HTTPServer((HOST, 0), _Handler) as server:
        server.messages, server.bodies, server.status, server.redirects = [], [], 200, {}
        server.url = f"http://{HOST}:{server.server_port}/SECRET"
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
