"""One `{"role", "content"}` object to a line, which any agent can be made to write."""

from typing import Any

import msgspec

from extractor.collect.conversation.rules import Conversation
from extractor.collect.conversation.tool_use import text_of
from extractor.collect.formats import envelopes
from extractor.collect.formats.reader import Content, Reader
from extractor.collect.messages import UNKNOWN_RECORD

_TIME_KEYS = ("timestamp", "created_at", "createdat", "time", "ts", "date", "datetime")
_ASSISTANTS = ("assistant", "ai", "model", "bot", "agent")
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class PlainReader(Reader):
    format = "jsonl"

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        conversation.state.program = self.format

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        keys = {key.strip().lower() for key in record}
        return "role" in keys and not keys.isdisjoint(("content", "text"))

    def read(self, line: bytes) -> None:
        conversation, state = self.conversation, self.conversation.state
        record = {key.strip().lower(): value for key, value in _decode(line).items()}
        given = record.get("content", record.get("text"))
        content: Content = (
            given if isinstance(given, str) else msgspec.json.decode(msgspec.json.encode(given), type=Content)
        )
        if "role" not in record and content is None:
            return
        conversation.time(next((record[key] for key in _TIME_KEYS if record.get(key)), None))
        if not state.opening:
            state.session = str(record.get("session_id") or record.get("sessionid") or state.session)
            state.cwd = str(record.get("cwd") or state.cwd)
        role = str(record.get("role")).strip().lower()
        if role in ("user", "human", "guest"):
            self._person(record, content, guest=role == "guest")
        elif role in _ASSISTANTS:
            self._assistant(record, content)
        elif role in ("tool", "function", "toolresult"):
            failed = record.get("is_error") or record.get("iserror")
            conversation.result(list, [(str(record.get("tool_call_id")), None if failed else text_of(given))])
        else:
            conversation.skip("system prompt" if role in ("system", "developer") else UNKNOWN_RECORD)

    def _person(self, record: dict[str, Any], content: Content, *, guest: bool) -> None:
        letters = envelopes.unwrap("\n".join(self.texts(content, from_person=True)))
        if text := "\n".join(letter.text for letter in letters).strip():
            self.conversation.person(record.get("id"), text, "guest" if guest or letters[0].group else "user")
        elif letters[0].machine:
            self.conversation.machine(letters[0].machine)

    def _assistant(self, record: dict[str, Any], content: Content) -> None:
        text = "\n".join(self.texts(content)).strip()
        listed = record.get("tool_calls")
        calls = [call for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
        if text in ("HEARTBEAT_OK", "NO_REPLY"):
            self.conversation.silence(to_heartbeat=text == "HEARTBEAT_OK")
        elif text:
            self.conversation.assistant(record.get("id"), text, final=not calls)
        for call in calls:
            if isinstance(function := call.get("function"), dict):
                arguments = msgspec.json.encode(function.get("arguments"))
                self.conversation.call(str(call.get("id")), str(function.get("name")), arguments)
