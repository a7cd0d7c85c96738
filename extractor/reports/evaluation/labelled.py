"""A labelled set: conversations with the facts that they hold and the traps that they set.

docs/formats.md describes the file. In it, turns count from 0; here they are lines, which count from 1.
"""

import datetime as dt
import json
import operator
import random
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from extractor.collect.redact import redact
from extractor.core import clock, files
from extractor.core.errors import UsageError
from extractor.core.records import Citation, Excerpt, Fact, Turn

CONFIDENCE_OF_BASIS = {"stated": 0.95, "implied": 0.8, "inferred": 0.6}
Groups = tuple[tuple[str, ...], ...]

SETS = Path(__file__).with_name("sets")
_SESSION_ID = re.compile(r"\w[\w./-]*")  # it must read back from a citation
_YEARS = range(1970, 9000)
_ROLES = ("user", "assistant", "tool", "memory")


def wording(fact: "Fact | LabelledFact") -> str:
    """The text in which match groups are looked for."""
    return " ".join(filter(None, (fact.subject, fact.predicate, fact.object, fact.because))).lower()


def _holds(text: str, groups: Groups) -> bool:
    return all(any(word in text.lower() for word in group) for group in groups)


@dataclass(frozen=True, slots=True)
class LabelledFact:
    id: str
    kind: str | None
    subject: str
    predicate: str
    object: str
    because: str | None
    date: dt.date
    source: Citation
    match: Groups
    basis: str  # stated, implied or inferred
    supersedes: str | None
    repeats: str | None

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    @property
    def confidence(self) -> float:
        return CONFIDENCE_OF_BASIS[self.basis]

    def matches(self, text: str) -> bool:
        """`text` is a fact's `wording`."""
        return _holds(text, self.match)

    def to_raw(self) -> dict[str, Any]:
        """As an item of `--facts`."""
        optional = {"kind": self.kind, "because": self.because}
        return {
            "subject": self.subject,
            "predicate": self.predicate,
            "object": self.object,
            "date": self.date.isoformat(),
            "confidence": self.confidence,
            "source": str(self.source),
            **{key: value for key, value in optional.items() if value},
        }


@dataclass(frozen=True, slots=True)
class Trap:
    """Something in a conversation that looks like a fact and must not be written."""

    kind: str
    source: Citation
    match: Groups
    unless: tuple[str, ...]
    claim: dict[str, str] | None = None  # the subject, predicate and object of a model that fell into it

    def catches(self, text: str) -> bool:
        """`text` is a fact's `wording`."""
        return _holds(text, self.match) and not any(word in text.lower() for word in self.unless)


@dataclass(frozen=True, slots=True)
class Message:
    """One line of a transcript as an agent would have stored it, secrets included."""

    role: str
    text: str
    at: dt.datetime


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    day: dt.date
    messages: list[Message]
    turns: list[Turn]
    facts: list[LabelledFact]
    traps: list[Trap]


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    answer: str  # a labelled fact's id
    stale: str | None  # the id of the fact that the answer replaced


@dataclass(frozen=True, slots=True)
class LabelledSet:
    name: str
    sessions: list[Session]  # in order of time
    questions: list[Question]

    @property
    def facts(self) -> list[LabelledFact]:
        return [fact for session in self.sessions for fact in session.facts]

    @property
    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session.turns]

    def first(self, sessions: int | None) -> Self:
        return replace(self, sessions=self.sessions[:sessions])


def find(name: str) -> Path:
    """The user's file of that name, else the shipped set."""
    path, shipped = files.user_path(name), SETS / f"{name}.json"
    return shipped if not path.is_file() and shipped in SETS.glob("*.json") else path


def load(path: Path | None = None) -> LabelledSet:
    """Read a labelled set, by default the one that ships with the package."""
    path = path or SETS / "conversations.json"
    place = "the top level"
    try:
        document = json.loads(_with_secrets(files.read_text(path)))
        sessions = []
        for number, entry in enumerate(document["sessions"], 1):
            place = f"session {number}"
            sessions.append(read_session(entry))
        place = "the questions"
        questions = [Question(each["q"], each["answer"], each.get("stale")) for each in document.get("questions", [])]
        place = "the ids"
        _check_ids(sessions)
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
        raise UsageError(f"{path} is not a labelled set: in {place}, {cause}. See docs/formats.md.") from error
    return LabelledSet(path.name, sorted(sessions, key=lambda session: session.messages[0].at), questions)


def read_session(entry: dict[str, Any]) -> Session:
    name, day = _text(entry["id"]), _day(entry["day"])
    if not _SESSION_ID.fullmatch(name):
        raise ValueError(f"the id {name!r} should be letters, digits, dots and hyphens")
    start = dt.datetime.combine(day, dt.time.fromisoformat(entry.get("start", "09:00")), dt.UTC)
    messages = [
        Message(turn["role"], _text(turn["text"]), start + dt.timedelta(seconds=index))
        for index, turn in enumerate(entry["turns"])
    ]
    if not messages or any(message.role not in _ROLES for message in messages):
        raise ValueError(f"there must be turns, each with one of the roles {', '.join(_ROLES)}")

    def cited(label: dict[str, Any]) -> Citation:
        first, last = map(operator.index, label["turns"])
        if not 0 <= first <= last < len(messages):
            raise ValueError(f"turns {first} to {last} are not among its {len(messages)} turns")
        return Citation(name, ((first + 1, last + 1),))

    facts = [_fact(label, cited(label), day) for label in entry.get("facts", [])]
    traps = [
        Trap(label["kind"], cited(label), _groups(label["match"]), _words(label.get("unless", [])), label.get("claim"))
        for label in entry.get("traps", [])
    ]
    return Session(name, day, messages, list(_turns(name, messages)), facts, traps)


def _turns(session: str, messages: Sequence[Message]) -> Iterator[Turn]:
    excerpts: list[Excerpt] = []
    for line, message in enumerate(messages, 1):
        role: Any = message.role
        if role in ("tool", "memory"):
            excerpts.append(Excerpt(role, redact(message.text)))
            continue
        seen, excerpts = (tuple(excerpts), []) if role == "assistant" else ((), excerpts)
        key = f"{session}/{line}"
        yield Turn(key, session, line, role, redact(message.text), message.at, message.at.date(), excerpts=seen)


def _fact(label: dict[str, Any], source: Citation, day: dt.date) -> LabelledFact:
    if (basis := label.get("basis", "stated")) not in CONFIDENCE_OF_BASIS:
        raise ValueError(f"the basis {basis!r} is none of {', '.join(CONFIDENCE_OF_BASIS)}")
    return LabelledFact(
        id=_text(label["id"]),
        kind=label.get("kind"),
        subject=_text(label["subject"]),
        predicate=_text(label["predicate"]),
        object=_text(label["object"]),
        because=_text(label.get("because") or "") or None,
        date=_day(label["date"]) if "date" in label else day,
        source=source,
        match=_groups(label["match"]),
        basis=basis,
        supersedes=label.get("supersedes"),
        repeats=label.get("repeats"),
    )


def _check_ids(sessions: Sequence[Session]) -> None:
    if not sessions:
        raise ValueError("there is no session")
    facts = [fact for session in sessions for fact in session.facts]
    for ids in ([session.id for session in sessions], [fact.id for fact in facts]):
        if twice := [name for name, count in Counter(ids).items() if count > 1]:
            raise ValueError(f"{twice[0]!r} is used twice")
    named = {name for fact in facts for name in (fact.supersedes, fact.repeats) if name}
    if unknown := named - {fact.id for fact in facts}:
        raise ValueError(f"no fact is called {min(unknown)!r}")


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} should be text")
    return value


def _day(value: object) -> dt.date:
    try:
        day = clock.read_date(_text(value))
    except ValueError as error:
        raise ValueError(f"{value!r} is not a date: {error}") from error
    if day.year not in _YEARS:
        raise ValueError(f"{value!r} is far from any transcript")
    return day


def _words(words: object) -> tuple[str, ...]:
    if not isinstance(words, list):
        raise TypeError(f"{words!r} should be a list of words")
    return tuple(_text(word).lower() for word in words)


def _groups(groups: list[object]) -> Groups:
    return tuple(_words(group) for group in groups)


def _with_secrets(text: str) -> str:
    """Made up on loading, so that the package holds nothing that a secret scanner would report."""
    pick = random.Random(0).choices
    mixed = string.ascii_letters + string.digits
    secrets = {
        "github": "ghp_" + "".join(pick(mixed, k=36)),
        "aws": "AKIA" + "".join(pick(string.ascii_uppercase + "234567", k=16)),
        "password": "".join(pick(mixed, k=12)) + "-7q",
    }
    for kind, secret in secrets.items():
        text = text.replace(f"{{{{SECRET:{kind}}}}}", secret)
    return text
