"""The conversation that every tool reads, and its true facts."""

import datetime as dt
import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks import locomo_grounding
from extractor.core.records import Turn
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
    """One LoCoMo conversation. Its observations name the speakers, so each message starts with its speaker's name."""
    document = json.loads(path.read_text(encoding="utf-8"))
    speakers = {"user": document["speaker_a"], "assistant": document["speaker_b"]}

    def as_messages(turns: Iterable[Turn]) -> list[Message]:
        return [
            Message(turn.session, turn.line, turn.role, f"{speakers[turn.role]}: {turn.text}", turn.at)
            for turn in turns
        ]

    turns, facts = locomo_grounding.read_turns(document), []
    for text, cited in locomo_grounding.read_observations(document, turns):
        triple = locomo_grounding.as_fact(text, cited)
        facts.append(Claim(triple["subject"], triple["predicate"], triple["object"], as_messages(cited)))
    return Conversation(f"LoCoMo {path.name}", as_messages(sorted(turns.values(), key=lambda turn: turn.at)), facts)


def one_exchange() -> Conversation:
    """The least that makes a tool load everything, call its model and store a fact."""
    at = dt.datetime(2026, 4, 14, 9, tzinfo=dt.UTC)
    told = Message("short", 1, "user", "The staging API listens on port 8080.", at)
    noted = Message("short", 2, "assistant", "Noted.", at)
    return Conversation("One exchange", [told, noted], [Claim("staging API", "listens on", "port 8080", [told])])
