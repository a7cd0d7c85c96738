"""Tools by which an assistant speaks. In a chat channel, such a call may be its only reply."""

import re

import msgspec

from extractor.collect.conversation.tool_purpose import Arguments

# OpenClaw's, Claude Code's own, and those of its channel plugins.
_SPEAKING_TOOL = re.compile(r"(?:openclaw\W|mcp__openclaw__)?(?:message|tts)|SendUserMessage|mcp__.*__reply")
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
