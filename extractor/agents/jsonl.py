"""One `{"role", "content"}` object to a line, which any agent can be made to write."""

from typing import Any, cast, get_args

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.agent import Agent, Vocabulary
from extractor.agents.shared.reader import (
    Content,
    Reader,
    one_result,
    result_text,
)
from extractor.core.records import Arrival

_TIME_KEYS = ("timestamp", "createdat", "created", "createtime", "sentat", "datetime", "ts")
_ASSISTANTS = ("assistant", "ai", "model", "bot", "agent")
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class PlainReader(Reader):
    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        fields = _with_plain_keys(record)
        return "role" in fields and ("content" in fields or "text" in fields)

    def read(self, line: bytes) -> None:
        conversation = self.conversation
        record = _with_plain_keys(_decode(line))
        given = record.get("content", record.get("text"))
        content = _as_content(given)
        if "role" not in record and content is None:
            return
        conversation.set_time(_timestamp(record))
        if not conversation.state.first_key:
            conversation.set_session(record.get("sessionid"))
        conversation.set_cwd(record.get("cwd"))
        if conversation.abandoned:
            return
        role = str(record.get("role")).strip().lower()
        if role in ("user", "human", "guest"):
            self._person(record, content, guest=role == "guest")
        elif role in _ASSISTANTS:
            self._assistant(record, content)
        elif role in ("tool", "function", "toolresult"):
            text = None if record.get("iserror") else result_text(given)
            conversation.tool_returned(one_result(str(record.get("toolcallid")), text))
        elif role in ("system", "developer"):
            conversation.skip("system prompt")
        else:
            conversation.skip_unknown()

    def _person(self, record: dict[str, Any], content: Content, *, guest: bool) -> None:
        arrival = record.get("arrival")
        letters = chat.unwrap("\n".join(self.texts(content, from_person=True)))
        message = [letter.said("guest" if guest or letter.group else "user") for letter in letters if letter.text]
        if arrival in get_args(Arrival):
            message = [said._replace(arrival=cast(Arrival, arrival)) for said in message]
        if message:
            self.conversation.person_said(record.get("id"), *message)
        elif letters[0].machine:
            self.conversation.machine_prompted(letters[0].machine)

    def _assistant(self, record: dict[str, Any], content: Content) -> None:
        text = "\n".join(self.texts(content)).strip()
        listed = record.get("toolcalls")
        calls = [call for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
        if text in ("HEARTBEAT_OK", "NO_REPLY"):
            self.conversation.assistant_stayed_silent(to_heartbeat=text == "HEARTBEAT_OK")
        elif text:
            self.conversation.assistant_said(record.get("id"), text, final=not calls)
        for call in calls:
            if isinstance(function := call.get("function"), dict):
                arguments = msgspec.json.encode(function.get("arguments"))
                self.conversation.tool_called(str(call.get("id")), str(function.get("name")), arguments)


def _with_plain_keys(record: dict[str, Any]) -> dict[str, Any]:
    """`created_at`, `createdAt` and `Created At` are one key."""
    return {key.lower().replace("_", "").replace("-", "").replace(" ", ""): value for key, value in record.items()}


def _as_content(given: object) -> Content:
    if isinstance(given, str):
        return given
    content: Content = msgspec.json.decode(msgspec.json.encode(given), type=Content)  # blocks have raw fields
    return content


def _timestamp(record: dict[str, Any]) -> object:
    if key := next((key for key in _TIME_KEYS if record.get(key)), None):
        return record[key]
    day, time = record.get("date"), record.get("time")
    is_only_a_time_of_day = isinstance(time, str) and ":" in time[:3]
    return f"{day} {time}" if day and is_only_a_time_of_day else time or day


AGENT = Agent(
    "jsonl",
    'JSON Lines of {"role", "content"}',
    PlainReader,
    vocabulary=Vocabulary(shell_tools=("run_command",), file_tools=("view",)),
    has_session_ids=False,
    order=99,  # many an agent's records have these two keys among others
)
