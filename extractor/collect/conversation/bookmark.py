"""What a reading leaves for the next one. It is stored for good, so it holds no conversation."""

from typing import NamedTuple

import msgspec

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


class State(msgspec.Struct):
    """All that a reading needs to go on from a prompt."""

    session: str
    program: str = "openclaw"
    agent: str = "main"
    cwd: str = ""
    remote: str = ""
    folder: str = ""  # where it works now, if that is not `cwd`
    forked_at: int = 0  # Codex replays the turns from before it
    is_direct: bool = False  # a chat with one person
    is_unattended: bool = False  # a subagent's or a job's, where a prompt is a person's only if it names a sender
    replies_are_events: bool = False  # in Codex's newer shape
    started_at: int = 0
    first_key: str = ""
    at: int = 0  # of the last record
    day: int = UNDATED
    silenced: str = "no person spoke"  # why replies to the last person are dropped; empty if they are kept
    machine_prompt: str = ""  # the kind that has come since the last person spoke
    owes_answer: bool = False  # the person has had no final answer yet
    off_record_day: int = UNDATED
    prompted_at: int = 0  # when a person last spoke
    talk: set[str] = set()  # the keys of the turns since the last long pause
    exchange: list[str] = []  # the keys of the last person's turn and the replies to it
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
    format: str = ""
    rules: int = 0
    end: int = 0  # the size or the last row that was read
    check: str = ""  # of what was read, to tell growth from a rewrite
