"""The conversation that every tool reads, and its true facts."""

import datetime as dt
import json
import re
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

from extractor.reports.evaluation import labelled


@dataclass(frozen=True)
class Message:
    session: str
    line: int  # from 1, in its session
    role: str
    text: str
    at: dt.datetime


@dataclass(frozen=True)
class Claim:
    subject: str
    predicate: str
    object: str
    cited: list[Message]

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"


@dataclass(frozen=True)
class Conversation:
    name: str
    messages: list[Message]  # session after session, in order of time
    facts: list[Claim]  # the true ones

    @property
    def sessions(self) -> list[list[Message]]:
        return [list(messages) for _, messages in groupby(self.messages, lambda message: message.session)]

    @property
    def days(self) -> list[list[Message]]:
        return [list(messages) for _, messages in groupby(self.messages, lambda message: message.at.date())]

    @property
    def characters(self) -> int:
        """Of the sessions as plain text, one message to a line."""
        return sum(len("\n".join(message.text for message in session)) for session in self.sessions)


def shipped() -> Conversation:
    """The set behind `extractor eval`, less its tool output, which the peers do not read, and its repeated facts."""
    messages: list[Message] = []
    facts: list[Claim] = []
    for session in labelled.load().sessions:
        by_old_line = {
            turn.line: Message(session.id, line, turn.role, turn.text, turn.at)
            for line, turn in enumerate(session.turns, 1)
        }
        messages += by_old_line.values()
        for fact in session.facts:
            cited = [message for line, message in by_old_line.items() if fact.source.covers(line)]
            if not fact.repeats:
                facts.append(Claim(fact.subject, fact.predicate, fact.object, cited))
    return Conversation("The shipped labelled set", messages, facts)


def locomo(path: Path) -> Conversation:
    """One conversation of LoCoMo (Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, ACL 2024)."""
    document = json.loads(path.read_text(encoding="utf-8"))
    messages, facts = {}, []
    for name in filter(re.compile(r"session_\d+").fullmatch, document):
        at = dt.datetime.strptime(f"{document[f'{name}_date_time']} +0000", "%I:%M %p on %d %B, %Y %z")
        for line, said in enumerate(document[name], 1):
            role = "user" if said["speaker"] == document["speaker_a"] else "assistant"
            # Its observations name the speakers, so each message starts with its speaker's name.
            messages[said["dia_id"]] = Message(name, line, role, f"{said['speaker']}: {said['text']}", at)
    for name in filter(re.compile(r"session_\d+_observation").fullmatch, document):
        for text, evidence in chain(*document[name].values()):
            if cited := [messages[each] for each in re.findall(r"D\d+:\d+", str(evidence)) if each in messages]:
                facts.append(Claim(*_as_triple(text), cited))
    return Conversation(f"LoCoMo {path.name}", sorted(messages.values(), key=lambda message: message.at), facts)


def _as_triple(sentence: str) -> tuple[str, str, str]:
    """Its first word stands as the subject, and its second as the predicate."""
    subject, predicate, object_ = sentence.split(maxsplit=2)
    if subject.lower() in ("the", "a", "an") and " " in object_:
        subject, (predicate, object_) = f"{subject} {predicate}", object_.split(maxsplit=1)
    return subject, predicate, object_


def one_exchange() -> Conversation:
    """The least that makes a tool load everything, call its model and store a fact."""
    at = dt.datetime(2026, 4, 14, 9, tzinfo=dt.UTC)
    told = Message("short", 1, "user", "The staging API listens on port 8080.", at)
    noted = Message("short", 2, "assistant", "Noted.", at)
    return Conversation("One exchange", [told, noted], [Claim("staging API", "listens on", "port 8080", [told])])
