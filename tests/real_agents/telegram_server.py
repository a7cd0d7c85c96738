"""As much of Telegram's Bot API as a bot needs to be told something, and to answer."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

BOT = {"id": 1, "is_bot": True, "first_name": "Bot", "username": "the_bot"}
GROUP = {"id": -100, "type": "supergroup", "title": "Team"}


class TelegramServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.updates, self.sent = f"http://127.0.0.1:{self.server_port}", [], []
        self.is_polled = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def deliver(self, sender, text, chat=None):
        number, person = len(self.updates) + 1, {"id": sender, "is_bot": False, "first_name": f"User{sender}"}
        message = _message(number, chat or {"id": sender, "type": "private"}, text) | {"from": person}
        self.updates.append({"update_id": number, "message": message})

    def answer(self, method, fields):
        if method == "getUpdates":
            self.is_polled = True
            time.sleep(0.5)
            return [each for each in self.updates if each["update_id"] >= int(fields.get("offset", 0))]
        if method in ("sendMessage", "editMessageText"):
            self.sent.append(fields["text"])
            return _message(1000 + len(self.sent), {"id": int(fields["chat_id"]), "type": "private"}, fields["text"])
        return {
            "getMe": BOT,
            "getWebhookInfo": {"url": "", "has_custom_certificate": False, "pending_update_count": 0},
        }.get(method, True)


def _message(number, chat, text):
    return {"message_id": number, "date": int(time.time()), "chat": chat, "text": text}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fields = dict(parse_qsl(self.rfile.read(int(self.headers.get("content-length", 0))).decode()))
        body = json.dumps({"ok": True, "result": self.server.answer(self.path.rpartition("/")[2], fields)}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
