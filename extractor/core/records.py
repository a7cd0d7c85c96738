"""The immutable records that pass between the stages."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, get_args

from extractor.core.shapes import Record

Role = Literal["user", "assistant", "guest"]
# How a turn's words got into the conversation. A message that holds several kinds is several turns on one line.
Arrival = Literal["typed", "form", "plan", "pasted", "forwarded", "quoted", "expanded", "injected", "scheduled"]
Kind = Literal["decision", "solution", "config", "capability", "correction", "external"]
Origin = Literal["extracted", "user", "synthesis"]
Status = Literal["pending", "active", "superseded", "archived", "retired"]
Reach = Literal["no", "project", "everywhere"]  # of a rule
Gate = Literal["schema", "confidence", "concrete", "citation", "grounding", "scaffolding", "echo", "secret"]

KINDS: tuple[Kind, ...] = get_args(Kind)
MAIN_SCOPE = "main"  # OpenClaw's main agent, and transcripts that name no project; learned.md leaves it unsaid
EVERYWHERE = "everywhere"  # the scope of the rules that the owner gave for all their projects
GUESS_BELOW = 0.7  # the lowest confidence band
REDACTED = "[REDACTED]"

MIN_SESSION_PREFIX = 4  # characters of an id in a citation; a shorter one is unique only by luck
_LINE_RANGE = re.compile(r"\s*L?(\d{1,12})\s*(?:(?:-|–|—|\.\.)\s*L?(\d{1,12})\s*)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Redacted text that the assistant saw before it spoke. Exact checks and metrics read it; a model never does."""

    kind: Literal["tool", "memory"]  # a successful tool result, or a search or read of the memory
    text: str


@dataclass(frozen=True, slots=True)
class Turn:
    """What one speaker said, cleaned and redacted."""

    key: str  # the same in every copy of the transcript
    session: str
    line: int  # 1-based and physical
    role: Role
    text: str
    at: dt.datetime
    day: dt.date  # of `at`, in the workspace's time zone
    program: str = "openclaw"
    agent: str = "main"  # the agent or project that the clean text's heading names
    scope: str = MAIN_SCOPE
    excerpts: tuple[Excerpt, ...] = ()
    arrival: Arrival = "typed"

    @property
    def is_owners_own(self) -> bool:
        """Whether the owner put it in their own words. Nothing else can give a rule."""
        return self.role == "user" and self.arrival in ("typed", "form")


@dataclass(frozen=True, slots=True)
class Citation:
    """Lines of one session. Both ends of a range are included."""

    session: str
    ranges: tuple[tuple[int, int], ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `id:326,690-692`. Raises ValueError."""
        session, _, lines = text.strip().removeprefix("[").removesuffix("]").rpartition(":")
        matches = [_LINE_RANGE.fullmatch(part) for part in lines.split(",")]
        ranges = tuple((int(match[1]), int(match[2] or match[1])) for match in matches if match)
        if not session.strip() or len(ranges) < len(matches) or any(not 0 < first <= last for first, last in ranges):
            raise ValueError(f"{text!r} is not of the form SESSION:LINE or SESSION:FIRST-LAST")
        return cls(session.strip(), ranges)

    @classmethod
    def of_lines(cls, session: str, lines: Iterable[int]) -> Self:
        ranges: list[tuple[int, int]] = []
        for line in sorted(set(lines)):
            first = ranges.pop()[0] if ranges and ranges[-1][1] == line - 1 else line
            ranges.append((first, line))
        return cls(session, tuple(ranges))

    def covers(self, line: int) -> bool:
        return any(first <= line <= last for first, last in self.ranges)

    def __str__(self) -> str:
        lines = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in self.ranges)
        return f"{self.session}:{lines}"


@dataclass(frozen=True, slots=True)
class Evidence:
    """One cited turn, kept so that a fact can be explained after its transcript is gone."""

    turn_key: str
    source: str  # SESSION:LINE
    role: Role
    at: dt.datetime
    quote: str


@dataclass(frozen=True, slots=True)
class Rejection(Record):
    subject: str
    predicate: str
    object: str
    source: str
    gate: Gate
    reason: str


@dataclass(frozen=True, slots=True)
class Folded(Record):
    """A repeat, which got no line of its own."""

    subject: str
    predicate: str
    object: str
    source: str
    into: str  # the known fact's id


@dataclass(frozen=True, slots=True)
class Fact(Record):
    JSON_KEYS: ClassVar[tuple[str, ...]] = (
        *("id", "subject", "predicate", "object", "kind", "because"),
        *("date", "confidence", "source", "scope", "origin", "status"),
    )

    id: str
    subject: str
    predicate: str
    object: str
    date: dt.date  # when it happened
    day: dt.date  # the transcript day, whose heading it stands under
    confidence: float
    source: str  # empty for a user's line that cites nothing
    scope: str = MAIN_SCOPE
    kind: Kind | None = None
    because: str | None = None
    origin: Origin = "extracted"
    status: Status = "active"
    rule: bool = False
    until: dt.date | None = None
    superseded_on: dt.date | None = None
    superseded_by: str | None = None

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.subject, self.predicate, self.object

    @property
    def statement(self) -> str:
        return " ".join(part for part in (self.subject, self.predicate, self.object) if part)


@dataclass(frozen=True, slots=True)
class Hints:
    """What the proposer believes. The judge has the last word."""

    repeats: tuple[str, ...] = ()  # ids of known facts
    replaces: tuple[str, ...] = ()
    rule: Reach = "no"
    unsure: bool = False  # it wants a person to look


@dataclass(frozen=True, slots=True)
class Candidate:
    """A proposed fact that has passed the exact checks. It names turns by their keys, so it can be stored."""

    fact: Fact
    cited: tuple[str, ...]
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    hints: Hints = Hints()
    not_found: tuple[str, ...] = ()  # values and names of which code is unsure
    elsewhere: tuple[str, ...] = ()  # names that the session has, though not in the cited turns
    confirmed: bool = False  # a tool result bears it out
    recalled: bool = False  # the assistant had just read it in the memory


Support = Literal["whole", "no-reason", "no", "unsure"]
Lasting = Literal["yes", "passing", "unadopted", "hypothetical", "order", "vague", "recalled", "unsure"]
Basis = Literal["owner", "result", "assistant", "guess", "other"]
# "replaces" holds both ways: the times of the evidence say which of the two is the later.
Relation = Literal["same", "replaces", "other", "maybe same", "maybe replaces"]


@dataclass(frozen=True, slots=True)
class Verdict:
    judge: str
    support: Support
    lasting: Lasting
    basis: Basis
    rule: Reach
    reason: str
    relations: Mapping[str, Relation]  # by the known fact's id; one of which the judge cannot tell is left out

    def related(self, relation: Relation) -> list[str]:
        return [id for id, found in self.relations.items() if found == relation]
