"""Reads one copy of a session, from its start or its bookmark, into portions of turns."""

from collections.abc import Iterable, Iterator

import msgspec

from extractor.agents.shared.agent import Agent
from extractor.agents.shared.lines import CannotUnpack, Line
from extractor.agents.shared.names import safe_name
from extractor.collect.conversation.bookmark import Bookmark, State
from extractor.collect.conversation.rules import TurnFinder
from extractor.collect.formats.mending import holds_nothing, is_in_unknown_code_page, mend, why_unreadable
from extractor.collect.messages import Ending, Portion, Task
from extractor.collect.skips import CODE_PAGE, TOO_LONG, UNKNOWN_RECORD

_PORTION_TURNS = 500  # these bound memory, and how long the store is locked
_PORTION_BYTES = 8 * 2**20


def earlier_bookmark(task: Task, name: str) -> Bookmark | None:
    """Where the last reading stopped, if it was made by today's rules and kept the days that are now wanted."""
    earlier = task.earlier.get(name)
    if earlier is None or earlier.bookmark is None:
        return None
    try:
        bookmark = msgspec.msgpack.decode(earlier.bookmark, type=Bookmark)
    except ValueError:  # another version's
        return None
    return bookmark if bookmark.rules == task.place.rules else None


def beginning(task: Task, agent: Agent, session: str) -> Bookmark:
    return Bookmark(State(safe_name(session), agent.program, agent=safe_name(task.place.agent)))


class SessionReading:
    """Send on the portions that `read` yields, and then the one that `finish` gives."""

    def __init__(self, task: Task, name: str, agent: Agent, start: Bookmark) -> None:
        self._task, self._name, self._first_line = task, name, start.line
        earlier = task.earlier.get(name)
        self.conversation = TurnFinder(task, start, earlier.whole_days if earlier else frozenset())
        self._reader = agent.reader(self.conversation)

    def read(self, lines: Iterable[Line]) -> Iterator[Portion]:
        try:
            yield from self._read(lines)
        except CannotUnpack:
            yield self._portion(None)  # the turns before the damage
            raise

    def _read(self, lines: Iterable[Line]) -> Iterator[Portion]:
        conversation, reader, kept = self.conversation, self._reader, self.conversation.kept
        unsent = 0
        for number, offset, line in lines:
            conversation.line, conversation.offset = number, offset
            if line is None:
                conversation.skip_unreadable(TOO_LONG)
                continue
            try:
                reader.read(line)
            except (ValueError, RecursionError):
                self._read_mended(line)
            unsent += len(line)
            if kept.rows and (unsent > _PORTION_BYTES or len(kept.rows) >= _PORTION_TURNS):
                unsent = 0
                yield self._portion(None)
            if conversation.abandoned:
                break

    def finish(self, *, end: int, check: str) -> Portion:
        """`end` and `check` describe the copy as it is now, for the next reading to compare."""
        conversation = self.conversation
        bookmark = msgspec.structs.replace(conversation.bookmark(), rules=self._task.place.rules, end=end, check=check)
        skips, partial_days = conversation.tally.total(), conversation.kept.partial_days
        packed, taken_back = msgspec.msgpack.encode(bookmark), conversation.state.taken_back
        return self._portion(Ending(self._first_line, packed, skips, partial_days, taken_back))

    def _read_mended(self, line: bytes) -> None:
        if holds_nothing(line):
            return
        if is_in_unknown_code_page(line):
            self.conversation.skip_unreadable(CODE_PAGE)
            return
        if (mended := mend(line)) is None:
            self.conversation.skip_unreadable(why_unreadable(line))
            return
        try:
            self._reader.read(mended)
        except (ValueError, RecursionError):
            self.conversation.skip_unreadable(UNKNOWN_RECORD)

    def _portion(self, ending: Ending | None) -> Portion:
        rows, withdrawn = self.conversation.kept.hand_over()
        return Portion(self._task.source, self._name, self.conversation.info(), rows, withdrawn, ending)
