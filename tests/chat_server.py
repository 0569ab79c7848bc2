"""A stand-in for an OpenAI-compatible server, on the loopback address."""

import json
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY, MODEL = "sk-test-0123456789", "org/small:1b"


def answer_to(prompt):
    """It depends only on the prompt, and is now and then no move."""
    moves = prompt.partition("Answer with one of: ")[2].partition(".\n")[0].rstrip(".").split("; ")
    luck = zlib.crc32(prompt.encode())
    move = f"Answer: {moves[luck // 99 % len(moves)]}"
    kinds = [({"content": ""}, "stop"), ({"content": move}, "length")]
    kinds += [
        ({"content": None, "refusal": "I cannot."}, "stop"),
        *[({"content": move}, "stop")] * 7,
    ]
    return choice(*kinds[luck % len(kinds)])


def choice(message, ending="stop"):
    return {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": ending}


class ChatServer(ThreadingHTTPServer):
    """`mishap(number)` may give a request a status, a status with a body and perhaps headers, or
    "drop" to send nothing. `answer(prompt)` gives the others their choice."""

    request_queue_size = 128

    def __init__(self, key=KEY):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.answered, self.lock = 0, [], threading.Lock()
        self.key, self.served, self.latest = key, "small-v1", None
        self.mishap, self.answer = lambda number: None, answer_to
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may hang up
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        server, asked = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        with server.lock:
            number = server.requests = server.requests + 1
        server.latest, key = (self.headers, asked), self.headers["Authorization"]
        if server.key and key != f"Bearer {server.key}":
            self.send(401, {"error": {"message": f"Incorrect API key provided: {key}"}})
        elif asked["model"] not in (MODEL, "smollm2", "a+b,c"):
            self.send(404, {"error": {"message": f"model {asked['model']} not found"}})
        elif (mishap := server.mishap(number)) == "drop":
            self.close_connection = True
        elif isinstance(mishap, tuple):
            self.send(*mishap)
        elif mishap:
            self.send(mishap, {"error": {"message": f"trouble for {key}"}})
        else:
            server.answered.append(prompt := asked["messages"][-1]["content"])
            usage, choices = {"total_tokens": 10}, [server.answer(prompt)]
            self.send(200, {"model": server.served, "choices": choices, "usage": usage})

    def send(self, status, body, headers=()):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name in headers:
            self.send_header(name, headers[name])
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
