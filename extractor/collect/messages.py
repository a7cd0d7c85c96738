"""The task of reading one source, and the messages that come of it. Both may pass between processes.

A source is a file. It holds one copy of a session, or many if it is an agent's store, where each has a name.
As in the store, a day is a date's ordinal and an instant is microseconds since 1970.
"""

from datetime import tzinfo
from typing import Literal, NamedTuple

from extractor.collect.skips import SkipsByDay
from extractor.core.records import Arrival, Role

ONLY_COPY = ""  # the name of the copy in a file that holds one

KEY_LENGTH = 20  # of a message's key. Its other turns have that key and a number

Verdict = Literal["file", "recirculate", "skip", "unreadable"]  # take a journal now, look again later, or neither

UNASKED = "Given unasked:\n"  # opens such an excerpt, which counts as no recall


class TurnRow(NamedTuple):
    """The columns of `turns` that a reading finds out."""

    key: str
    line: int
    at: int
    day: int
    role: Role
    text: str
    excerpts: str | None = None
    arrival: Arrival = "typed"
    place: int = 0
    folder: str = ""


class Place(NamedTuple):
    """How the transcripts in one folder are to be read."""

    agent: str
    owners: frozenset[str]
    rules: int  # a checksum of everything that would give other turns from the same bytes


class EarlierReading(NamedTuple):
    bookmark: bytes | None  # None: start again, for a day that was not kept
    whole_days: frozenset[int]  # those whose turns are all in the store


class Task(NamedTuple):
    path: str
    source: int  # its row in `sources`
    stamp: int
    size: int
    place: Place
    first_seen: int  # dates the turns that have no time
    earlier: dict[str, EarlierReading]  # by the copy's name
    days: range  # whose turns to keep
    zone: tzinfo
    deleted_sessions: bool


class SessionInfo(NamedTuple):
    """The columns of `copies` that a reading finds out."""

    session: str
    program: str
    agent: str
    cwd: str
    remote: str
    started_at: int
    first_key: str


class Ending(NamedTuple):
    first_line: int  # where this reading began
    bookmark: bytes
    skips: SkipsByDay
    partial_days: set[int]  # those with turns that were not kept
    taken_back: tuple[tuple[int, int], ...] = ()  # the first and last lines of all that was rewound


class Portion(NamedTuple):
    """Some turns of one copy. The last portion has the ending."""

    source: int
    name: str
    info: SessionInfo
    rows: list[TurnRow]
    withdrawn: list[str]  # keys of turns that later lines took back
    ending: Ending | None


class Assessment(NamedTuple):
    """What was made of a journal: a row of the table `journals`."""

    source: int
    session: str
    at: int
    is_scan: bool
    score: int
    verdict: Verdict
    words: str
    entities: str


class Outcome(NamedTuple):
    """A source's last message. After a warning or an error it is read again next time."""

    source: int
    names: tuple[str, ...] = ()  # every copy that it holds now
    forgotten: tuple[str, ...] = ()  # sessions that its agent was told to forget
    unknown: str | None = None  # why it is not a transcript
    warnings: tuple[str, ...] = ()
    error: str | None = None


Message = Portion | Assessment | Outcome
