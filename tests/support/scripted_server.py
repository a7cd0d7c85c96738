"""A loopback server that speaks the Anthropic (with batches), OpenAI and Ollama wire formats, and keeps a bill.

It is for faults and accounting; it says nothing about any model's quality.

    with ScriptedServer(lambda text: '{"facts": []}') as server:
        server.point(monkeypatch)      # claude-* now goes here, in child processes too
        ...
        assert server.texts == [...] and server.bill <= 2_000_000

The script is given each request's last user text, and returns the reply's text, a dict to send as JSON, a `Say`
or a `Fault`. `in_turn(a, b, c)` makes a script from a list.
"""

import json
import math
import threading
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NO_FACTS = '{"facts": []}'
KEY = "sk-ant-scripted-0123456789"
HANG = math.inf  # as a delay: until `server.resume()`, or the server closes
_BATCHES = "/v1/messages/batches"
_HIDDEN_PROMPT_TOKENS = 2000
_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


@dataclass(frozen=True)
class Say:
    """A reply, billed as soon as the request arrives."""

    text: str = NO_FACTS
    stop: str = "end_turn"  # Anthropic's name; translated for the other formats
    delay: float = 0
    tokens: tuple[int, int] | None = None  # input and output, instead of the server's own count
    usage: dict | None = field(default_factory=dict)  # more usage fields; None leaves usage out
    drop: bool = False  # close the connection instead of answering
    raw: bytes | None = None  # send this body instead


@dataclass(frozen=True)
class Fault:
    """An HTTP error, not billed. In a batch it is an errored item, or `Fault(type="expired")`."""

    status: int = 500
    message: str = "scripted fault"
    type: str = "api_error"
    headers: dict = field(default_factory=dict)
    details: dict | None = None

    @property
    def body(self):
        return {"type": "error", "error": {"type": self.type, "message": self.message, "details": self.details}}


@dataclass(frozen=True)
class Seen:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else "".join(block["text"] for block in content)

    @property
    def max_tokens(self):
        body = self.body
        return body.get("max_tokens") or body.get("max_completion_tokens") or body["options"]["num_predict"]


def in_turn(*replies):
    """A script that gives these replies in order, and then keeps giving the last."""
    waiting = list(replies)
    return lambda text: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class ScriptedServer:
    def __init__(self, script=lambda text: NO_FACTS, *, worst_case=False, rates=(2, 10)):
        self.script = script
        self.worst_case = worst_case  # bill a token for every byte, a hidden prompt, and all of max_tokens
        self.rates = rates  # dollars per million input and output tokens
        self.requests = []  # a `Seen` for each model request, batch items included
        self.bill = 0  # micro-dollars
        self.most_at_once = 0
        self.batches = {}
        self.batches_end = True  # False keeps them in progress
        # Called with "create", "created", "list", "poll" or "results". It may return a Fault or Say(drop=True).
        self.on_batch_step = lambda step: None
        self.ollama_show = {}  # what /api/show says of any model
        self._at_once = 0
        self._changed = threading.Condition()
        self._resumed = threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.resume()
        self._http.shutdown()
        self._http.server_close()

    def point(self, monkeypatch):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", self.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def wait_for(self, count, timeout=120):
        """Block until `count` model requests have arrived."""
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.requests) >= count, timeout), "too few requests arrived"

    def resume(self):
        """End every delay, now and later."""
        self._resumed.set()

    def _take(self, seen, share=1):
        """Record, script and bill one model request."""
        reply = self.script(seen.text)
        if not isinstance(reply, Say | Fault):
            reply = Say(reply if isinstance(reply, str) else json.dumps(reply))
        tokens = self._count(seen, reply) if isinstance(reply, Say) else (0, 0)
        with self._changed:
            self.bill += math.ceil((tokens[0] * self.rates[0] + tokens[1] * self.rates[1]) * share)
            self.requests.append(seen)
            self._changed.notify_all()
        return reply, tokens

    def _count(self, seen, reply):
        if reply.tokens:
            return reply.tokens
        prompt = json.dumps(seen.body, ensure_ascii=False)
        size = max(len(prompt.encode()), len(unicodedata.normalize("NFKC", prompt).encode()))
        if self.worst_case:
            return size + _HIDDEN_PROMPT_TOKENS, seen.max_tokens
        return size // 4, min(len(reply.text) // 4 + 1, seen.max_tokens)

    def _complete(self, seen, shape):
        reply, tokens = self._take(seen)
        if isinstance(reply, Fault):
            return reply
        with self._changed:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        self._resumed.wait(None if reply.delay == HANG else reply.delay)
        with self._changed:
            self._at_once -= 1
        return reply if reply.drop else reply.raw or shape(seen, reply, tokens)

    def _create_batch(self, seen):
        if fault := self.on_batch_step("create"):
            return fault
        results = []
        for item in seen.body["requests"]:
            request = Seen(seen.path, seen.headers, item["params"])
            reply, tokens = self._take(request, share=0.5)
            if isinstance(reply, Say):
                result = {"type": "succeeded", "message": _anthropic(request, reply, tokens)}
            elif reply.type in ("expired", "canceled"):
                result = {"type": reply.type}
            else:
                result = {"type": "errored", "error": reply.body}
            results.insert(0, {"custom_id": item["custom_id"], "result": result})
        name = f"msgbatch_{len(self.batches) + 1}"
        self.batches[name] = (datetime.now(UTC).isoformat(), results)
        return self.on_batch_step("created") or self._batch(name, ended=False)

    def _batch(self, name, ended):
        created, results = self.batches[name]
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        for item in results:
            counts[item["result"]["type"] if ended else "processing"] += 1
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts,
            "created_at": created,
            "results_url": f"{self.url}{_BATCHES}/{name}/results" if ended else None,
        }

    def _get(self, path):
        if path == _BATCHES:
            listed = [self._batch(name, self.batches_end) for name in reversed(self.batches)]
            return self.on_batch_step("list") or {"data": listed, "has_more": False}
        name, _, tail = path.removeprefix(f"{_BATCHES}/").partition("/")
        if name not in self.batches:
            return Fault(404, "not found", "not_found_error")
        if tail == "results":
            lines = "".join(json.dumps(item) + "\n" for item in self.batches[name][1])
            return self.on_batch_step("results") or lines.encode()
        return self.on_batch_step("poll") or self._batch(name, self.batches_end)

    def _post(self, seen):
        if seen.path == _BATCHES:
            return self._create_batch(seen)
        if seen.path == "/api/show":
            return self.ollama_show
        for ending, shape in (("/v1/messages", _anthropic), ("/chat/completions", _openai), ("/api/chat", _ollama)):
            if seen.path.endswith(ending):
                return self._complete(seen, shape)
        return Fault(404, "not found", "not_found_error")


def _anthropic(seen, reply, tokens):
    thinking = {"type": "thinking", "thinking": "", "signature": "c2ln"}
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": seen.body["model"],
        "content": [thinking, {"type": "text", "text": reply.text}] if reply.text else [],
        "stop_reason": reply.stop,
    }
    if reply.usage is not None:
        message["usage"] = {"input_tokens": tokens[0], "output_tokens": tokens[1], **reply.usage}
    return message


def _openai(seen, reply, tokens):
    message = {"role": "assistant", "content": reply.text}
    choice = {"index": 0, "finish_reason": _FINISH_REASONS.get(reply.stop, reply.stop), "message": message}
    body = {"id": "chat-1", "object": "chat.completion", "created": 1, "model": seen.body["model"], "choices": [choice]}
    if reply.usage is not None:
        counts = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
        body["usage"] = counts | reply.usage
    return body


def _ollama(seen, reply, tokens):
    body = {
        "model": seen.body["model"],
        "message": {"role": "assistant", "content": reply.text},
        "done": True,
        "done_reason": _FINISH_REASONS.get(reply.stop, reply.stop),
    }
    return body if reply.usage is None else body | {"prompt_eval_count": tokens[0], "eval_count": tokens[1]}


class _Http(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.owner._get(self.path.partition("?")[0]))

    def do_POST(self):
        size = int(self.headers["content-length"])
        if len(body := self.rfile.read(size)) == size:  # else the client was killed while it wrote
            headers = {name.lower(): value for name, value in self.headers.items()}
            self._send(self.server.owner._post(Seen(self.path.partition("?")[0], headers, json.loads(body))))

    def _send(self, reply):
        if isinstance(reply, Say):
            return
        status, headers, body = (
            (reply.status, reply.headers, reply.body) if isinstance(reply, Fault) else (200, {}, reply)
        )
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self.send_response(status)
            for name, value in {"content-type": "application/json", "content-length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client timed out or was killed

    def log_message(self, *args):
        pass
