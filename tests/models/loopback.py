"""A model server on loopback that speaks the providers' protocols, with scripted answers."""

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
    events: list[str] | None = None
    """Sent in place of the body to a client that asks for a stream."""
    gap: float = 0.0


def events(*bodies: dict) -> list[str]:
    return [
        f"event: {body.get('type')}\n" * ("type" in body) + f"data: {json.dumps(body)}\n\n" for body in bodies
    ]


def completion(text: str | None, finish="stop", usage=True, delay=0.0, read=100, **fields) -> Answer:
    """With no `finish` the stream breaks off."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    body = {"id": "1", "object": "chat.completion", "created": 1, "choices": [choice], **fields}
    counts = {"prompt_tokens": read, "completion_tokens": 20, "total_tokens": read + 20}
    pieces = [{"delta": {"content": line}} for line in (text or "").splitlines(keepends=True)]
    pieces += [{"delta": {}, "finish_reason": finish}] * bool(finish)
    chunks = [{"choices": [{"index": 0, **piece}]} for piece in pieces]
    chunks += [{"choices": [], "usage": counts}] * bool(usage and finish)
    stream = events(
        *({**body, "object": "chat.completion.chunk", "model": "coder", **chunk} for chunk in chunks)
    )
    stream += ["data: [DONE]\n\n"] * bool(finish)
    return Answer({**body, "usage": counts} if usage else body, delay=delay, events=stream)


def claude(text: str, finish: str | None = "end_turn", **counts: int) -> Answer:
    usage = {"input_tokens": 10, "output_tokens": 1, **counts}
    stream = events(
        {"type": "message_start", "message": {"id": "1", "role": "assistant", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": finish}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    )
    return Answer({}, events=stream if finish else stream[:3])


def gemini(text: str) -> Answer:
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    return Answer({}, events=events({"candidates": [candidate], "usageMetadata": usage}))


def ollama(text: str, read: int = 100) -> Answer:
    said = {"model": "coder", "message": {"role": "assistant", "content": text}, "done": False}
    counts = {"done": True, "done_reason": "stop", "prompt_eval_count": read, "eval_count": 20}
    lines = [said, {**said, "message": {"role": "assistant", "content": ""}, **counts}]
    return Answer({}, events=[json.dumps(line) + "\n" for line in lines])


def failure(status: int, message: str, **headers: str) -> Answer:
    return Answer({"error": {"message": message, "type": "error"}}, status, headers)


@dataclass
class Server:
    url: str = ""
    requests: list[dict] = field(default_factory=list)
    keys: list[str | None] = field(default_factory=list)


PORTS: set[int] = set()
"""Of the servers that this process has started."""


@contextmanager
def loopback(answers: Sequence[Answer] | Callable[[dict], Answer]) -> Iterator[Server]:
    """The last of a list of answers is repeated."""
    seen = Server()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.endswith("/api/show"):
                return self.send_error(404)
            seen.requests.append(request)
            seen.keys.append(self.headers["Authorization"])
            answer = answers(request) if callable(answers) else answers[: len(seen.requests)][-1]
            time.sleep(answer.delay)
            if answer.events is not None and (request.get("stream") or "streamGenerate" in self.path):
                return self.stream(answer)
            body = answer.body
            content = (
                body if isinstance(body, str) else json.dumps({"model": request.get("model"), **body})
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
            return None

        def stream(self, answer):
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in answer.events:
                    self.wfile.write(event.encode())
                    time.sleep(answer.gap)

        def log_message(self, *arguments):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 128

    with Listener(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        PORTS.add(server.server_port)
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield seen
        finally:
            server.shutdown()
