"""What is asked of a reader, which may be in another process, and what it sends back."""

from datetime import tzinfo
from typing import NamedTuple

UNDATED = 0  # days are ordinals here
TOO_LONG = "line over 16 MiB"
BROKEN = "broken line"
UNKNOWN_RECORD = "record of unknown type"
BAD_TIME = "unreadable timestamp"

Skips = dict[str, tuple[int, int]]  # reason: how many, and the line of the first
TurnRow = tuple[str, int, int, int, str, str, str | None]  # key, line, at, day, role, text, excerpts


class Place(NamedTuple):
    """What a transcript's folder says about it."""

    agent: str = "main"
    owners: frozenset[str] = frozenset()


class Known(NamedTuple):
    """A copy of a session that was read before."""

    bookmark: bytes | None  # None: start again, for a day that was not kept
    whole_days: frozenset[int]


class Job(NamedTuple):
    path: str
    size: int
    place: Place
    first_seen: int
    known: dict[str, Known]
    days: range  # whose turns to keep
    zone: tzinfo
    deleted_sessions: bool
    rules: int  # changes with anything that would give other turns from the same bytes


class Heading(NamedTuple):
    session: str
    program: str
    agent: str
    cwd: str
    remote: str
    started: int
    opening: str


class Ending(NamedTuple):
    first_line: int  # where this reading began
    bookmark: bytes
    days: dict[int, tuple[bool, Skips]]  # whether all the day's turns were kept, and what was skipped


class Portion(NamedTuple):
    """Some turns of one copy. The last portion has the ending."""

    path: str
    name: str
    heading: Heading
    rows: list[TurnRow]
    withdrawn: list[str]  # keys of turns that later lines took back
    ending: Ending | None


class Outcome(NamedTuple):
    """A source's last message."""

    path: str
    names: tuple[str, ...] = ()  # every copy that it holds now
    forgotten: tuple[str, ...] = ()  # sessions that its agent was told to forget
    unknown: str | None = None  # why it is not a transcript
    warnings: tuple[str, ...] = ()  # after either of these it is read again next time
    error: str | None = None


Message = Portion | Outcome
