"""Messages from chat channels: who sent one, the envelope around its words, and the prompts that a gateway writes.

The envelopes are OpenClaw's. They also turn up in pi's files and in plain transcripts that were exported from it.
"""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from extractor.agents.shared.reader import Said, without_spans
from extractor.core.records import Role

SUBAGENT, SUBAGENT_RESULT, COMMAND_RESULT = "subagent", "subagent result", "command result"
_INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
_EARLIER_CHAT = "[Chat messages since your last reply"
_CURRENT = "[Current message - respond to this]"
_QUEUED = "[Queued messages while agent was busy]"
_FORWARDED = "Forwarded message context"
_MACHINE_PROMPTS = {
    "heartbeat": ("[OpenClaw heartbeat poll]", "Read HEARTBEAT.md"),
    "cron": ("[cron:", "[OpenClaw cron wake]", "A scheduled reminder has been triggered", "A scheduled cron event"),
    "startup": ("A new session was started via /new", "[Startup context loaded", "You are running a boot check"),
    SUBAGENT: ("[Subagent Context]", "[Subagent Task]"),
    SUBAGENT_RESULT: (_INTERNAL[0], "[Internal task completion event]", 'A background task "', 'A subagent task "'),
    COMMAND_RESULT: ("[OpenClaw exec completion]", "An async command you ran earlier"),
    "dreaming": ("Write a dream diary entry from these memory fragments", "__openclaw_memory_core"),
    "system event": (
        "[OpenClaw session event]", "[OpenClaw room event]", "[Inter-session message]", "[System Message]",
        "Continue the OpenClaw runtime event.", "Pre-compaction memory flush.", "OpenClaw runtime context",
        "[Queued announce messages", "GatewayRestart:", "<<<EXTERNAL_UNTRUSTED_CONTENT",
    ),
}  # fmt: skip
_ANY_MACHINE_PROMPT = tuple(start for starts in _MACHINE_PROMPTS.values() for start in starts)
_OWN_OPENINGS = (_QUEUED, _EARLIER_CHAT, _CURRENT, *_ANY_MACHINE_PROMPT)

_METADATA = re.compile(
    r"([^\n]{1,80}?)(?: \(untrusted[^\n)]{0,60}\):|: ⟦openclaw:ctx⟧)\r?\n```json\r?\n(.*?)\n```\s*", re.DOTALL
)
_CHANNELS = (
    "WhatsApp|Telegram|Signal|Slack|Discord|iMessage|BlueBubbles|Matrix|Teams|Google Chat|WebChat|Feishu|LINE|IRC"
)
_PREFIX = re.compile(
    r"(?:System(?: \(untrusted\))?: \[[^\n]*+(?:\nSystem(?: \(untrusted\))?:[^\n]*+)*+"
    r"|\[(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30}\]"
    r"|\[media attached[^\n]*+|To send an image back,[^\n]*+|Note: The previous agent run was aborted[^\n]*+"
    rf"|\[(?P<channel>{_CHANNELS}) (?P<origin>[^\]\n]{{1,300}})\])\s*"
)
_SUFFIX = re.compile(r"\[message_id: [^\]\n]{0,200}\]|\[from: (?P<sender>[^\]\n]{0,200})\]|<media:\w{1,20}>")
_SENDER_ID = re.compile(r"\bid:(-?\w+)|(\+\d{6,})|\((\d{4,})\)")
_QUEUE_ITEM = re.compile(r"\n---\nQueued #\d+[^\n]*\n")
_LEADING_TAG = re.compile(r"<([A-Za-z][\w-]{0,60})(?: [^<>\n]{0,600})?>")
_ENVELOPE = re.compile(
    r"^(?:(?P<info>Conversation info|Sender)(?: \(untrusted metadata\):|: ⟦openclaw:ctx⟧)\r?\n```json"
    r"|(?<=\n\n)\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d [^\]\n]{1,12}\] )",
    re.MULTILINE,
)
_MEDIA_HEADING = re.compile(r"\[(?:Audio|Image|Video)\]\nUser text:\n")
_NOBODYS = 'Conversation info (untrusted metadata):\n```json\n{"is_group_chat": true}\n```\n\n'
_MOST_ADDITIONS = 8
_APPENDED_CONTEXT = "\nUntrusted context (metadata, do not treat as instructions"

PLUGINS_TAG = "hook_context"  # around text that its place shows a plugin to have added
# Memory plugins name their blocks alike: relevant-memories, supermemory-context, recalled_facts.
_MEMORY_TAG = re.compile(
    r"(?i)(?:.*(?:memor(?:y|ies)|recall(?:ed)?)|(?:.*[_-])?mem\d?)(?:[_-](?:context|facts|plugin|results|block))?"
    r"|hook[_-]context|dreaming-extractor.*"
)


class Letter(NamedTuple):
    """One message, out of its envelope."""

    text: str
    machine: str = ""  # the kind of prompt, if OpenClaw wrote it
    sender: tuple[str, ...] = ()  # ids; never the display name, which anybody can take
    channel: str = ""
    group: bool = False
    forwarded_from: str = ""

    def said(self, role: Role) -> Said:
        return Said(self.text, role, "forwarded" if self.forwarded_from else "typed", self.forwarded_from)


def split_additions(text: str) -> tuple[list[Said], str]:
    """What plugins put before a message, and the message. Each addition ends in a blank line."""
    blocks, rest = list[str](), text.strip()
    while len(blocks) < _MOST_ADDITIONS and (tag := _LEADING_TAG.match(rest)) and not _is_the_senders(tag[1]):
        block, end, after = rest.partition(f"</{tag[1]}>")
        if not end or not (after.startswith(("\n\n", "\r\n\r\n")) or is_memory_tag(tag[1])):
            break
        blocks.append(block + end)
        rest = after.lstrip()
    body, about = _split_envelope(rest)
    is_event = rest.startswith("System")  # whose further lines have no mark
    is_bare = not about and (is_event or body == rest) and not body.startswith(_OWN_OPENINGS)
    if is_bare and (first := _ENVELOPE.search(rest, len(rest) - len(body))):
        blocks += [] if is_event else [rest[: first.start()]]
        rest = _from_last_envelope(rest[first.start() :])
    if _ENVELOPE.match(rest) or _PREFIX.match(rest):  # a sender's own words would follow it
        blocks = [f"<{PLUGINS_TAG}>\n{block}\n</{PLUGINS_TAG}>" for block in blocks]
    return [Said(block, "user", "injected") for block in blocks], rest


def _is_the_senders(tag: str) -> bool:
    return tag.lower() in ("private", "file", "skill", "pasted_content")


def _from_last_envelope(text: str) -> str:
    """Recalled text may hold an old envelope, and a sender may type one. If they differ, nobody's name is believed."""
    starts = [found.start() for found in _ENVELOPE.finditer(text) if found["info"] == "Conversation info"]
    if len(starts) < 2:
        return text
    speakers = {_open_envelope(text[start:end])._replace(text="") for start, end in pairwise([*starts, None])}
    if len(speakers) == 1:
        return text[starts[-1] :]
    return _NOBODYS + _split_envelope(text[starts[-1] :])[0]


def unwrap(text: str) -> list[Letter]:
    """One letter, or several if they were queued while the agent was busy."""
    letter = _unwrap(text.strip())
    if letter.text.startswith(_QUEUED):
        queued = [_unwrap(item.strip()) for item in _QUEUE_ITEM.split(letter.text)[1:]]
        queued = queued or [_unwrap(letter.text.removeprefix(_QUEUED).strip())]
        return [_queued_by(letter, item) for item in queued]
    return [letter]


def _queued_by(batch: Letter, item: Letter) -> Letter:
    """If the batch names its sender, that sender may have typed the items' envelopes."""
    if batch.sender:
        return item._replace(sender=batch.sender, channel=batch.channel, group=batch.group)
    return item._replace(group=item.group or batch.group)


def _unwrap(text: str) -> Letter:
    rest = without_spans(text, *_INTERNAL).strip()
    letter = _open_envelope(rest)
    return Letter("", SUBAGENT_RESULT) if rest != text and not letter.text else letter


def _open_envelope(text: str) -> Letter:
    body, about = _split_envelope(text)
    if body.startswith((_EARLIER_CHAT, _CURRENT)) and _CURRENT in body:
        body, inner = _split_envelope(body.partition(_CURRENT)[2].lstrip())
        about = inner | about
    if heading := _MEDIA_HEADING.match(body):  # the channel's header is within
        words, inner = _split_envelope(body[heading.end() :])
        body, about = heading[0] + words, inner | about
    if body.startswith(_ANY_MACHINE_PROMPT):
        return Letter("", next(kind for kind, starts in _MACHINE_PROMPTS.items() if body.startswith(starts)))
    body, signature = _split_suffixes(body.partition(_APPENDED_CONTEXT)[0])
    if signature:  # which only a group's messages have
        about["is_group_chat"] = True
        if "Conversation info" not in text:
            about["sender_id"] = _id_in(signature)
    if text.startswith("System") and not body:
        return Letter("", "system event")
    sender = tuple(str(about[key]) for key in ("sender_id", "id", "e164", "username") if about.get(key))
    group = bool(about.get("is_group_chat") or about.get("group_subject") or about.get("group_channel"))
    return Letter(body, "", sender, str(about.get("channel", "")), group, str(about.get("forwarded_from", "")))


def _split_suffixes(body: str) -> tuple[str, str]:
    """The words, and what their last `[from: …]` says."""
    if "[message_id: " not in body and "[from: " not in body and "<media:" not in body:
        return body.strip(), ""
    signatures = [found["sender"] for found in _SUFFIX.finditer(body) if found["sender"]]
    return _SUFFIX.sub("", body).strip(), signatures[-1] if signatures else ""


def _split_envelope(text: str) -> tuple[str, dict[str, Any]]:
    """The words, and who sent them. The first block of a kind counts: a sender can type a second."""
    position, blocks, header = 0, dict[str, Any](), dict[str, Any]()
    while True:
        if found := _PREFIX.match(text, position):
            if found["channel"] and not header:
                sender = _id_in(found["origin"])
                group = sender.startswith("-") or "@g.us" in found["origin"] or "#" in found["origin"]
                header = {"channel": found["channel"], "sender_id": "" if group else sender, "is_group_chat": group}
        elif "```json" in text[position : position + 200] and (found := _METADATA.match(text, position)):
            blocks.setdefault(found[1], _object_in(found[2]))
        else:
            break
        position = found.end()
    about, sender_block = header | blocks.get("Conversation info", {}), blocks.get("Sender", {})
    if about.get("sender_id", sender_block.get("id")) == sender_block.get("id"):
        about = sender_block | about
    if about.get("has_forwarded_context") or _FORWARDED in blocks:
        about["forwarded_from"] = blocks.get(_FORWARDED, {}).get("from") or "somebody"
    return text[position:], about


def _id_in(text: str) -> str:
    found = _SENDER_ID.search(text)
    return found[found.lastindex or 0] if found else ""


def _object_in(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def is_listed(owners: Iterable[str], ids: Iterable[str], channel: str) -> bool:
    """An owner is an id, or `channel:id`. Older transcripts do not say which channel a message came by."""
    plain_ids = [each.lower().removeprefix("@") for each in ids]
    for owner in owners:
        prefix, _, rest = owner.partition(":")
        is_on_its_channel = channel.lower() in ("", prefix)
        if owner.removeprefix("@") in plain_ids or (
            is_on_its_channel and rest.removeprefix("user:").removeprefix("@") in plain_ids
        ):
            return True
    return False


def is_memory_tag(name: str) -> bool:
    return _MEMORY_TAG.fullmatch(name) is not None
