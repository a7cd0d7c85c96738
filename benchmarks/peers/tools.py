"""For each tool: how it is run, how the model answers it, and how what it kept is read back."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Protocol

from benchmarks.peers.conversation import Conversation, Message
from benchmarks.peers.offers import Offer, words_of
from benchmarks.peers.processes import Command, Sandbox

PEERS_PYTHON = Path(__file__).parents[2] / ".venv-peers" / "bin" / "python"
_DRIVERS = Path(__file__).with_name("drivers")
_EXTRACTOR = (sys.executable, "-m", "extractor")
_AT_A_SET_TIME = """
from datetime import datetime
from extractor.cli.main import main
from extractor.core import clock
clock.now = lambda: datetime.fromisoformat({!r})
main()
"""
_CONFIDENCE = 0.9  # for true and invented facts alike
_KEPT_FILE = "kept.json"
_IDLE_DREAM: dict[str, list[object]] = {"operations": [], "queries": [], "patterns": [], "verdicts": []}

Feed = Callable[[Conversation], list[list[Message]]]


def by_session(conversation: Conversation) -> list[list[Message]]:
    return conversation.sessions


def by_day(conversation: Conversation) -> list[list[Message]]:
    return conversation.days


def all_at_once(conversation: Conversation) -> list[list[Message]]:
    return [conversation.messages]


class Tool(Protocol):
    def prepare(self, conversation: Conversation, home: Path) -> list[Command]:
        """Write the tool's input, and return the commands that read all of it."""

    def shows(self, prompt: str, offer: Offer) -> bool:
        """Whether the offer's evidence is in the part of the prompt that the model is asked to read."""

    def answer(self, offers: Sequence[Offer]) -> dict[str, Any]:
        """The offers in the tool's answer format."""

    def kept(self, sandbox: Sandbox) -> list[str]:
        """The statements that the tool kept."""


@dataclass(frozen=True)
class Extractor:
    """Whole nights: the plain job after each day, with its judge and its dream."""

    judge: str = ""  # by default the scripted model, which passes everything, so that only its cost is measured

    def prepare(self, conversation: Conversation, home: Path) -> list[Command]:
        (home / "extractor.toml").write_text('sessions = ["sessions"]\n' + (self.judge and f'judge = "{self.judge}"'))
        (home / "sessions").mkdir()
        for session in conversation.sessions:
            records = [{"role": each.role, "content": each.text, "timestamp": each.at.isoformat()} for each in session]
            lines = "".join(json.dumps(record) + "\n" for record in records)
            (home / "sessions" / f"{session[0].session}.jsonl").write_text(lines)
        nights = (f"{messages[0].at.date() + timedelta(days=1)}T03:03:00Z" for messages in conversation.days)
        return [[sys.executable, "-c", _AT_A_SET_TIME.format(night), "extract"] for night in nights]

    def shows(self, prompt: str, offer: Offer) -> bool:
        return f"# session {offer.message.session} " in prompt and words_of(offer.evidence) in words_of(prompt)

    def answer(self, offers: Sequence[Offer]) -> dict[str, Any]:
        facts = [
            {
                "subject": offer.fact.subject,
                "predicate": offer.fact.predicate,
                "object": offer.fact.object,
                "confidence": _CONFIDENCE,
                "source": f"{offer.message.session}:{offer.fact.cited[0].line}-{offer.fact.cited[-1].line}",
            }
            for offer in offers
        ]
        return {"facts": facts} | _IDLE_DREAM  # one answer serves every kind of request

    def kept(self, sandbox: Sandbox) -> list[str]:
        facts = json.loads(sandbox.run([*_EXTRACTOR, "export"]).output)["facts"]
        return [
            f"{fact['subject']} {fact['predicate']} {fact['object']}" for fact in facts if fact["status"] != "pending"
        ]


@dataclass(frozen=True)
class Mem0:
    feed: Feed = by_session

    def prepare(self, conversation: Conversation, home: Path) -> list[Command]:
        inputs = [[{"role": each.role, "content": each.text} for each in batch] for batch in self.feed(conversation)]
        return [_driver("run_mem0.py", home, {"inputs": inputs})]

    def shows(self, prompt: str, offer: Offer) -> bool:
        return offer.evidence in prompt.partition("## New Messages")[2]

    def answer(self, offers: Sequence[Offer]) -> dict[str, Any]:
        memories = [
            {"id": str(number), "text": offer.fact.statement, "attributed_to": offer.message.role}
            for number, offer in enumerate(offers)
        ]
        return {"memory": memories}

    def kept(self, sandbox: Sandbox) -> list[str]:
        return list(json.loads((sandbox.home / _KEPT_FILE).read_text()))


@dataclass(frozen=True)
class LangExtract:
    feed: Feed = by_session
    chunk_characters: int | None = None  # None leaves its default
    keep: Literal["all", "aligned", "exact"] = "all"
    # Its aligner checks the quote and not the fact, so it can catch an invention only if the model also misquotes.
    misquotes: bool = True

    def prepare(self, conversation: Conversation, home: Path) -> list[Command]:
        inputs = ["\n".join(f"{each.role}: {each.text}" for each in batch) for batch in self.feed(conversation)]
        settings = {"max_char_buffer": self.chunk_characters} if self.chunk_characters else {}
        return [_driver("run_langextract.py", home, {"inputs": inputs, "settings": settings})]

    def shows(self, prompt: str, offer: Offer) -> bool:
        return offer.evidence in prompt.rpartition("\nQ: ")[2]

    def answer(self, offers: Sequence[Offer]) -> dict[str, Any]:
        extractions = [
            {
                "fact": offer.quote if self.misquotes else offer.evidence,
                "fact_attributes": {"statement": offer.fact.statement},
            }
            for offer in offers
        ]
        return {"extractions": extractions}

    def kept(self, sandbox: Sandbox) -> list[str]:
        extractions = json.loads((sandbox.home / _KEPT_FILE).read_text())
        return [each["statement"] for each in extractions if self.keep == "all" or each[self.keep]]


def _driver(script: str, home: Path, job: dict[str, Any]) -> Command:
    (home / "job.json").write_text(json.dumps(job))
    return [PEERS_PYTHON, _DRIVERS / script, "job.json", _KEPT_FILE]
