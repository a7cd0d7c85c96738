"""Tools by which an assistant speaks. In a chat channel, such a call may be its only reply."""

import re

import msgspec

from extractor.agents.shared.reader import Arguments
from extractor.collect.conversation.vocabulary import VOCABULARY

_SPEAKING_TOOL = re.compile("|".join(VOCABULARY.speaking_tools))
_SENDING = ("send", "reply", "thread-reply", "sendWithEffect", "sendAttachment")


class _Sent(msgspec.Struct):
    action: str = "send"
    message: str | None = None
    text: str | None = None
    caption: str | None = None
    target: str | int | None = None
    to: str | int | None = None


def reply_in(tool: str, arguments: Arguments) -> str:
    """What the call says to a person, if anything. An address is shown, since it may not be the owner's."""
    if not _SPEAKING_TOOL.fullmatch(tool):
        return ""
    try:
        sent = msgspec.json.decode(arguments, type=_Sent)
    except (ValueError, RecursionError):
        return ""
    words = (sent.message or sent.text or sent.caption or "").strip() if sent.action in _SENDING else ""
    address = sent.target or sent.to
    return f"[Sent to {address}]\n{words}" if words and address else words
