"""A stand-in for an OpenAI-compatible server, on the loopback address."""

import json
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
    message, reason = kinds[luck % len(kinds)]
    return {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": reason}


class ChatServer(ThreadingHTTPServer):
    """`mishap(number)` may give a request a status, or "drop" to send nothing."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.answered, self.lock = 0, [], threading.Lock()
        self.mishap = lambda number: None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            number = self.server.requests = self.server.requests + 1
        if (key := self.headers["Authorization"]) != f"Bearer {KEY}":
            self.send(401, {"error": {"message": f"Incorrect API key provided: {key}"}})
        elif asked["model"] not in (MODEL, "smollm2"):
            self.send(404, {"error": {"message": f"model {asked['model']} not found"}})
        elif (mishap := self.server.mishap(number)) == "drop":
            self.close_connection = True
        elif mishap:
            self.send(mishap, {"error": {"message": f"trouble for {key}"}})
        else:
            self.server.answered.append(prompt := asked["messages"][-1]["content"])
            self.send(200, {"choices": [answer_to(prompt)], "usage": {"total_tokens": 10}})

    def send(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
