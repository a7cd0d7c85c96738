"""What every reader is, and the content blocks that the formats share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import msgspec

from extractor.collect.conversation.rules import Conversation
from extractor.collect.conversation.sent_replies import reply_in
from extractor.collect.conversation.tool_purpose import Arguments
from extractor.collect.skips import UNKNOWN_RECORD

NOTHING = msgspec.Raw(b"null")
_NO_WORDS = frozenset((
    "thinking", "redacted_thinking", "reasoning", "image", "input_image", "image_url", "local_image", "audio",
    "input_audio", "video", "file", "document", "tool_result", "toolcall", "toolCall", "tool_use", "skill", "mention",
))  # fmt: skip
_WORDS = frozenset(("text", "input_text", "output_text", ""))


class Block(msgspec.Struct, gc=False):
    """Fields that are not named here, and the raw ones, are passed over without being decoded."""

    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    arguments: msgspec.Raw = NOTHING
    input: msgspec.Raw = NOTHING
    tool_use_id: str | None = None
    content: msgspec.Raw = NOTHING
    is_error: bool | None = None


Content = str | list[Block | str] | Block | None


class Reader(ABC):
    """Tells a conversation what each record is. It may raise ValueError, but only before it has told anything."""

    format: ClassVar[str]

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation

    @staticmethod
    @abstractmethod
    def recognises(record: dict[str, Any]) -> bool:
        """Whether this record, one of a file's first, could only be in this format."""

    @abstractmethod
    def read(self, line: bytes) -> None:
        """Called for every line, so it decodes as little as it can."""

    def tool_called(self, timestamp: object, call_id: str, name: str, arguments: Arguments) -> None:
        """A call that sends a message is the assistant's reply too."""
        if reply := reply_in(name, arguments):
            self.conversation.set_time(timestamp)
            self.conversation.assistant_said(call_id, reply, final=False)
        self.conversation.tool_called(call_id, name, arguments)

    def texts(self, content: Content, *, from_person: bool = False) -> list[str]:
        """The words in a message. A person's message in blocks that are all unknown is counted, not lost quietly."""
        if isinstance(content, str):
            return [content]
        if not isinstance(content, list):
            content = [content or Block()]  # which has no words, and is of no known kind
        texts, unknown = [], False
        for block in content:
            if isinstance(block, str):
                texts.append(block)
            elif block.type in _NO_WORDS:  # as most are, so they are spared what follows
                continue
            elif (kind := block.type.strip().lower()) in _WORDS and block.text is not None:
                texts.append(block.text)
            elif kind not in _NO_WORDS:
                unknown = True
        if from_person and unknown and not texts:
            self.conversation.skip(UNKNOWN_RECORD)
        return texts


def blocks_of(content: Content, *kinds: str) -> list[Block]:
    if not isinstance(content, list):
        return []
    return [block for block in content if not isinstance(block, str) and block.type in kinds]


def result_text(content: object) -> str:
    """The text of a tool's result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(result_text, content)))
    if isinstance(content, dict):
        return result_text(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""
