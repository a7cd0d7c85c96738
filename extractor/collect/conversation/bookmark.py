"""What a reading leaves for the next one, with the prompts that a rewind has left behind.

It is stored for good, so it holds no conversation.
"""

from typing import NamedTuple

import msgspec

from extractor.agents.shared.reader import Link, Session
from extractor.collect.skips import UNDATED, SkipsByDay

_MOST_STEPS = 300  # how far back a rewind is followed
_NO_PROMPT = 0  # in place of a line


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


class Branches:
    """An exchange is known by its prompt's line. Only the state outlasts a reading."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._exchanges = {step.parent: step.follows for step in state.steps if step.parent}  # by a record's id
        self._exchanges |= {step.left_at: step.left for step in state.steps if step.left_at}

    def note(self, id: str, parent: str) -> None:
        """Any record but a prompt. One whose parent was never decoded carries the last exchange on."""
        exchanges = self._exchanges
        if id not in exchanges:
            exchanges[id] = exchanges[parent] if parent in exchanges else self._last()
        self._state.last_record = id

    def begin(self, line: int, link: Link | None, *, spare_last: bool = False) -> None:
        """A prompt. If its parent lies in an earlier exchange, what came in between was taken back."""
        state, last = self._state, self._last()
        follows = last
        if link and link.parent and link.id not in self._exchanges:  # a record that is written again changes nothing
            follows = self._exchanges.setdefault(link.parent, last)
        step = Step(line, follows, link.parent if link else "")
        if follows != last:
            step = step._replace(left=last, left_at=state.last_record)
            self._move(follows, line, spare_last)
        state.steps = (*state.steps[-_MOST_STEPS:], step)
        if link:
            self._exchanges[link.id], state.last_record = line, link.id

    def mark(self, line: int, mark: str) -> None:
        """A prompt in a list, where the mark takes the place of a parent."""
        self._state.steps = (*self._state.steps[-_MOST_STEPS:], Step(line, self._last(), mark))

    def rewind(self, mark: str, line: int) -> None:
        marks = [step.parent for step in reversed(self._state.steps)]
        if mark in marks:
            self.roll_back(marks.index(mark) + 1, line)

    def roll_back(self, exchanges: int, line: int) -> None:
        """The last exchanges that still count are taken back."""
        state = self._state
        dropped = state.steps[-exchanges:] if exchanges > 0 else ()
        if dropped:
            state.taken_back = (*state.taken_back, (dropped[0].line, line - 1))
            state.steps = state.steps[: -len(dropped)]

    def _last(self) -> int:
        return self._state.steps[-1].line if self._state.steps else _NO_PROMPT

    def _move(self, target: int, line: int, spare_last: bool) -> None:
        """A move to another branch is no rewind: two windows may hold one session, and both of them count."""
        state = self._state
        lines = [step.line for step in state.steps]
        ends = dict(zip(lines, [*lines[1:], line], strict=True))
        path = self._path_from(self._last())
        if target in path:
            left = path[int(spare_last) : path.index(target)]
            state.taken_back = (*state.taken_back, *((first, ends[first] - 1) for first in left))
        else:
            revived = self._path_from(target)
            state.taken_back = tuple(span for span in state.taken_back if span[0] not in revived)

    def _path_from(self, line: int) -> list[int]:
        follows = {step.line: step.follows for step in self._state.steps}
        path = [line]
        while path[-1] in follows and follows[path[-1]] < path[-1]:
            path.append(follows[path[-1]])
        return path
