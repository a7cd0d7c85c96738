"""A loopback model for the real agents, over Anthropic's Messages and OpenAI's Responses, both streamed.

Asked the QUESTION, it can answer only with what it was given: by the search tool if it is told of one, else by a hook.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUESTION = "Which port does the staging API use?"
TOKENS = {"input_tokens": 900, "output_tokens": 20}


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.search = None  # the call that this agent's model makes: name, input and, for Codex, namespace
        self.prompts = []
        self.results = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply(self, body):
        """Text, or a tool call."""
        self.prompts.append(json.dumps(body))
        items = body.get("messages") or body["input"]
        if QUESTION not in json.dumps(items) or not body.get("tools"):
            return "Noted."
        if not self.search:
            return _answer("".join(re.findall("<dreaming-memory>.*?</dreaming-memory>", self.prompts[-1])))
        blocks = [block for item in items for block in [item, *item.get("content", ())] if isinstance(block, dict)]
        results = [
            json.dumps(block) for block in blocks if block.get("type") in ("tool_result", "function_call_output")
        ]
        if not results:
            return self.search
        self.results.append(results[-1])
        return _answer(results[-1])


def _answer(known):
    port = re.search(r"port \d+", known)
    return f"The staging API listens on {port[0]}." if port else "I found nothing."


def _messages(reply):
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    if isinstance(reply, str):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": reply["name"], "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}, "tool_use"
    yield "message_start", {"message": message | {"content": [], "usage": TOKENS}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": stop}, "usage": TOKENS}
    yield "message_stop", {}


def _responses(reply):
    name = uuid.uuid4().hex
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    else:
        item = {"type": "function_call", "call_id": f"call_{name}", "arguments": json.dumps(reply["input"])}
        item |= {"name": reply["name"], "namespace": reply["namespace"]}
    yield "response.created", {"response": {"id": name}}
    yield "response.output_item.done", {"output_index": 0, "item": item | {"id": f"item_{name}"}}
    yield "response.completed", {"response": {"id": name, "usage": TOKENS | {"total_tokens": sum(TOKENS.values())}}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        stream = {"/v1/messages": _messages, "/v1/responses": _responses}.get(self.path.partition("?")[0])
        if stream is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, data in stream(self.server.reply(body)):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())

    def log_message(self, *args):
        pass
