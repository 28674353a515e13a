"""A model server on loopback that speaks OpenAI's and Anthropic's protocols, with scripted answers."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: dict | str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0


def completion(text: str | None, finish: str = "stop", usage: bool = True, delay: float = 0.0) -> Answer:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    body = {"id": "1", "object": "chat.completion", "created": 1, "choices": [choice]}
    counts = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Answer({**body, "usage": counts} if usage else body, delay=delay)


def failure(status: int, message: str, **headers: str) -> Answer:
    return Answer({"error": {"message": message, "type": "error"}}, status, headers)


@dataclass
class Server:
    url: str = ""
    requests: list[dict] = field(default_factory=list)
    keys: list[str | None] = field(default_factory=list)


@contextmanager
def loopback(answers: Sequence[Answer] | Callable[[dict], Answer]) -> Iterator[Server]:
    """The last of a list of answers is repeated."""
    seen = Server()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append(request)
            seen.keys.append(self.headers["Authorization"])
            answer = answers(request) if callable(answers) else answers[: len(seen.requests)][-1]
            time.sleep(answer.delay)
            body = answer.body
            content = (
                body if isinstance(body, str) else json.dumps({"model": request["model"], **body})
            ).encode()
            with suppress(ConnectionError):
                self.send_response(answer.status)
                headers = {
                    "Content-Type": "application/json",
                    "Content-Length": len(content),
                    **answer.headers,
                }
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 128

    with Listener(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield seen
        finally:
            server.shutdown()
