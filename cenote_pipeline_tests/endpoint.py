"""An embedding endpoint on loopback, which throttles, fails and answers wrongly when told to."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cenote_pipeline_tests.servers import HOST

KEY = "sk-hush-heron"
_SYNONYMS = {"puppy": "dogs"}


def vector_of(text, model="small"):
    """A bag of words. Each model has its own length."""
    vector = [0.01] * (64 + len(model))
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(_SYNONYMS.get(word, word).encode()) % len(vector)] += 1
    return vector


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((HOST, 0), _Handler)
        self.url = f"http://{HOST}:{self.server_port}/v1"
        self.requests, self.embedded = [], []
        self.statuses, self.lasting_status, self.refused_word = [], 200, "\0"
        self.alter, self.before_answer = lambda data: data, lambda: None

    def settings(self, model="small"):
        return {"embedding_model": model, "embedding_url": self.url}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        own, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        own.requests.append(texts := body["input"])
        own.before_answer()
        status = own.statuses.pop(0) if own.statuses else own.lasting_status
        if self.headers["Authorization"] != f"Bearer {KEY}":
            status = 401
        if any(own.refused_word in text for text in texts):
            status = 400
        answer = {"error": {"message": f"{self.headers['Authorization']} {texts}"}}
        if status == 200:
            own.embedded += texts
            data = [
                {"index": n, "embedding": vector_of(t, body["model"])} for n, t in enumerate(texts)
            ]
            answer = {"data": own.alter(data[::-1])}
        self.send_response(status)
        self.send_header("Content-Length", str(len(encoded := json.dumps(answer).encode())))
        if status == 429:
            self.send_header("Retry-After", "6.5")
        self.send_header("Location", own.url)
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


@contextmanager
def running_endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
