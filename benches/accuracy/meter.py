"""A proxy before the model's server, so that every system's calls and tokens are counted in the same way."""

import json
import threading
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

MODEL_CALLS = {"/api/chat", "/api/generate", "/v1/chat/completions"}


@dataclass
class Usage:
    calls: int = 0
    tokens: int = 0
    # The server failed, which says nothing about the system that called it.
    is_spoiled: bool = False


def send(url: str, method: str, path: str, body: bytes) -> tuple[int, bytes]:
    connection = HTTPConnection(urlsplit(url).netloc)
    try:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def count_tokens(body: bytes) -> int:
    # A reply that is streamed has its counts in the last line.
    reply = json.loads(body.splitlines()[-1])
    if "usage" in reply:
        return int(reply["usage"]["total_tokens"])
    return int(reply.get("prompt_eval_count", 0) + reply.get("eval_count", 0))


class Meter(ThreadingHTTPServer):
    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = upstream
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.usage = Usage()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Meter

    def forward(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, body = send(self.server.upstream, self.command, self.path, request)
        except OSError:
            status, body = 502, b"{}"
        usage = self.server.usage
        if status >= 500:
            usage.is_spoiled = True
        if status == 200 and self.path in MODEL_CALLS:
            usage.calls += 1
            usage.tokens += count_tokens(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = forward

    def log_message(self, format: str, *args: Any) -> None:
        pass
