"""What a reading leaves for the next one. It is stored for good, so it holds no conversation."""

from typing import NamedTuple

import msgspec

from extractor.agents.shared.reader import Session
from extractor.collect.skips import UNDATED, SkipsByDay


class Step(NamedTuple):
    """A prompt, by its line and its place in the tree of records."""

    line: int
    follows: int  # the line of the prompt before it on its branch
    parent: str  # the id of the record that it follows
    left: int = 0  # if it began a branch: the last prompt of the one that it left,
    left_at: str = ""  # and that branch's last record


class Given(NamedTuple):
    """A line of memory that the agent was handed, as checksums."""

    words: frozenset[int]
    values: frozenset[int]


class State(Session):
    """All that a reading needs to go on from a prompt."""

    remote: str = ""
    folder: str = ""  # where it works now, if that is not `cwd`
    at: int = 0  # of the last record
    day: int = UNDATED
    silenced: str = "no person spoke"  # why replies to the last person are dropped; empty if they are kept
    machine_prompt: str = ""  # the kind that has come since the last person spoke
    off_record_day: int = UNDATED
    prompted_at: int = 0  # when a person last spoke
    talk: set[str] = msgspec.field(default_factory=set)  # the keys of the turns since the last long pause
    steps: tuple[Step, ...] = ()
    last_record: str = ""
    taken_back: tuple[tuple[int, int], ...] = ()  # first and last lines
    given: tuple[Given, ...] = ()


class Bookmark(msgspec.Struct):
    """The start of the last exchange. Reading on from there, a later line can still change what that exchange gives."""

    state: State
    line: int = 1
    offset: int = 0
    skips: SkipsByDay = {}  # before this line
    rules: int = 0
    end: int = 0  # the size or the last row that was read
    check: str = ""  # of what was read, to tell growth from a rewrite
