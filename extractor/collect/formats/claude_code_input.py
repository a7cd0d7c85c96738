"""The ways other than its prompt in which a person's words reach Claude Code: the queue, forms, plans and channels."""

import re
from collections import deque
from typing import Any, NamedTuple

import msgspec

from extractor.collect.conversation.markup import Said
from extractor.collect.formats import senders
from extractor.collect.formats.forms import Question

_CHANNEL = re.compile(r"<channel ([^<>]{0,2000})>")
_ATTRIBUTE = re.compile(r'(\w{1,40})="([^"]{0,500})"')
_GROUP = re.compile(r"^-|@g\.us$|;\+;")  # the ids that Telegram, WhatsApp and iMessage give to groups
_MOST_QUEUED = 100
_APPROVAL = ("User has approved", "The user has approved")


class Queued(NamedTuple):
    line: int
    timestamp: Any
    text: str


class Queue:
    """What was typed while the agent worked. Some versions record a message that the agent then took nowhere else."""

    def __init__(self) -> None:
        self._waiting: deque[Queued] = deque(maxlen=_MOST_QUEUED)
        self._is_draining = False  # the next prompt is one that waited

    @property
    def is_waiting(self) -> bool:
        return any(each.text for each in self._waiting)

    def apply(self, operation: str, item: Queued) -> Queued | None:
        """Returns the message that went to the agent in mid-work, unless it has a record of its own."""
        if operation == "enqueue":
            self._waiting.append(item)
        elif operation == "popAll":  # back into the editor
            self._waiting.clear()
        elif operation in ("remove", "dequeue") and self._waiting:
            texts = [each.text for each in self._waiting]
            taken = self._waiting[texts.index(item.text) if item.text and item.text in texts else 0]
            self._waiting.remove(taken)
            self._is_draining = operation == "dequeue"
            return taken if operation == "remove" and taken.text else None
        return None

    def recorded(self, text: str) -> None:
        """This message has a record of its own."""
        texts = [each.text for each in self._waiting]
        if text in texts:
            self._waiting[texts.index(text)] = Queued(0, None, "")

    def prompted(self) -> None:
        """A prompt that did not wait shows that the queue is empty, as after a restart."""
        if not self._is_draining:
            self._waiting.clear()
        self._is_draining = False


class _Annotation(msgspec.Struct):
    notes: str | None = None


class _Details(msgspec.Struct):
    questions: list[Question] = []
    answers: dict[str, str | list[str]] = {}
    annotations: dict[str, _Annotation] | None = None
    plan: str | None = None


def said_in_result(details: msgspec.Raw, result: str) -> list[Said]:
    """A form's questions and answers, or an approved plan. No tool's output can set the details."""
    try:
        found = msgspec.json.decode(details, type=_Details)
    except ValueError:  # another tool's
        return []
    if found.plan and result.startswith(_APPROVAL):
        return [Said(found.plan, arrival="plan")]
    parts = []
    for question in found.questions:
        answer = found.answers.get(question.question, "")
        answer = answer if isinstance(answer, str) else ", ".join(answer)
        notes = (found.annotations or {}).get(question.question, _Annotation()).notes
        parts += question.answered("\n".join(filter(None, (answer, notes))), [answer, *answer.split(", ")])
    return parts


def said_in_channel(text: str, owners: frozenset[str]) -> list[Said]:
    """A message from a chat. One with no sender is a webhook's or an alert."""
    opening = _CHANNEL.search(text, 0, 3000)
    about = dict(_ATTRIBUTE.findall(opening[1])) if opening else {}
    sender = about.get("user_id") or about.get("user") or about.get("sender")
    if not opening or not sender:
        return []
    channel = about.get("source", "").rpartition(":")[2]
    if naming := [owner for owner in owners if ":" not in owner or owner.startswith(f"{channel}:")]:
        is_owner = senders.is_listed(naming, [sender], channel)
    else:
        is_owner = not _GROUP.search(about.get("chat_id", ""))
    words = text[opening.end() :].rsplit("</channel>", 1)[0].strip()
    return [Said(words, "user" if is_owner else "guest")] if words else []
