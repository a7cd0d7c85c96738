"""A loopback model over OpenAI's Chat Completions and Gemini's API, which answers from a script."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SUMMARY = "<state_snapshot>In short: billing changes its database.</state_snapshot>"


class Call(NamedTuple):
    name: str
    arguments: dict
    then: str  # what is said once it has returned


class ChatServer(ThreadingHTTPServer):
    """`script` maps a prompt to a reply or a Call. Whatever else is asked, such as a title, gets the SUMMARY."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.script, self.requests = f"http://127.0.0.1:{self.server_port}", script, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply(self, body):
        self.requests.append(body)
        has_result = False
        for message in reversed(body.get("messages") or body.get("contents") or []):
            written = json.dumps(message)
            if message.get("role") == "tool" or '"functionResponse"' in written:
                has_result = True
            elif message.get("role") != "user":
                if not has_result:  # the last prompt is none of the script's
                    break
            elif prompt := max((each for each in self.script if each in written), key=written.rfind, default=None):
                reply = self.script[prompt] if body.get("tools") else SUMMARY
                return reply.then if has_result and isinstance(reply, Call) else reply
        return SUMMARY


def _gemini(reply):
    part = (
        {"text": reply} if isinstance(reply, str) else {"functionCall": {"name": reply.name, "args": reply.arguments}}
    )
    usage = {"promptTokenCount": 9000, "candidatesTokenCount": 20, "totalTokenCount": 9020}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage, "totalTokens": 100}


def _completion(reply, key):
    message, reason = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, Call):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
        message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": 9000, "completion_tokens": 20, "total_tokens": 9020}
    choice = {"index": 0, key: message, "finish_reason": reason}
    return {"id": uuid.uuid4().hex, "created": 0, "model": "scripted", "choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply, is_streamed = self.server.reply(body), body.get("stream") or ":stream" in self.path
        is_gemini = "/models/" in self.path
        answer = json.dumps(_gemini(reply) if is_gemini else _completion(reply, "delta" if is_streamed else "message"))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        ending = "" if is_gemini else "data: [DONE]\n\n"
        self.wfile.write((f"data: {answer}\n\n{ending}" if is_streamed else answer).encode())

    def log_message(self, *args):
        pass
