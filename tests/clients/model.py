"""A scripted Chat Completions server on loopback. It prints its base URL.

Each extraction first gets an age that is out of range, so it succeeds only through a retry.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle

REPLIES = cycle(['{"name": "Ada Voss", "age": 360}', '{"age": 36}'])


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"message": {"content": next(REPLIES)}, "finish_reason": "stop"}
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())


server = HTTPServer(("127.0.0.1", 0), Model)
print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
