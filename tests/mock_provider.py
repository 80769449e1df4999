"""A Chat Completions server on loopback, for checks that run the command from Python."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# From a document to the value to reply with, or to an HTTP status.
Answer = Callable[[str], dict[str, object] | int]


@contextmanager
def serve(answer: Answer) -> Iterator[str]:
    """Yields the server's base URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        # Buffered, so that a response is one packet.
        wbufsize = -1

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            status, body = respond(answer(document_of(request["messages"][1]["content"])))
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def document_of(content: str | list[dict[str, str]]) -> str:
    prompt = content if isinstance(content, str) else "".join(part["text"] for part in content)
    return prompt.split("<document>")[1].split("</document>")[0].strip()


def respond(value: dict[str, object] | int) -> tuple[int, bytes]:
    if isinstance(value, int):
        return value, json.dumps({"error": {"message": "refused"}}).encode()
    choice = {"message": {"content": json.dumps(value)}, "finish_reason": "stop"}
    return 200, json.dumps({"choices": [choice]}).encode()
