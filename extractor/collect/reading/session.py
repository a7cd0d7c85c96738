"""Reads one copy of a session, from its start or its bookmark, into portions of turns."""

from collections.abc import Iterable, Iterator

import msgspec

from extractor.collect.conversation.rules import Bookmark, Conversation, State
from extractor.collect.formats.lines import Line, mend
from extractor.collect.formats.reader import Reader
from extractor.collect.messages import BROKEN, TOO_LONG, UNKNOWN_RECORD, Ending, Job, Portion

_PORTION_TURNS = 500  # bounds memory, and how long the store is locked
_PORTION_BYTES = 8 * 2**20


def earlier_bookmark(job: Job, name: str) -> Bookmark | None:
    """Where the last reading stopped, if it was made by today's rules and kept the days that are now wanted."""
    known = job.known.get(name)
    if known is None or known.bookmark is None:
        return None
    try:
        bookmark = msgspec.msgpack.decode(known.bookmark, type=Bookmark)
    except ValueError:  # another version's
        return None
    return bookmark if bookmark.rules == job.rules else None


def beginning(job: Job, session: str) -> Bookmark:
    return Bookmark(State(session, agent=job.place.agent))


def read_copy(
    job: Job, name: str, reader_type: type[Reader], start: Bookmark, lines: Iterable[Line], *, end: int, check: str
) -> Iterator[Portion]:
    """`end` and `check` describe the copy as it is now, for the next reading to compare."""
    known = job.known.get(name)
    conversation = Conversation(job, start, known.whole_days if known else frozenset())
    reader = reader_type(conversation)
    unsent = 0
    for conversation.line, conversation.offset, line in lines:
        if line is None:
            conversation.unreadable(TOO_LONG)
            continue
        try:
            reader.read(line)
        except (ValueError, RecursionError):
            _read_mended(reader, line)
        unsent += len(line)
        if unsent > _PORTION_BYTES or len(conversation.rows) >= _PORTION_TURNS:
            unsent = 0
            if conversation.rows:
                yield _portion(conversation, name, None)
        if conversation.abandoned:
            break
    bookmark = Bookmark(*conversation.mark, conversation.tally.settled, reader.format, job.rules, end, check)
    days = {day: (day not in conversation.dropped_days, skips) for day, skips in conversation.tally.total().items()}
    yield _portion(conversation, name, Ending(start.line, msgspec.msgpack.encode(bookmark), days))


def _read_mended(reader: Reader, line: bytes) -> None:
    if not line.strip(b"\x00\x1a \t\r\n"):
        return
    if (mended := mend(line)) is None:
        reader.conversation.unreadable(BROKEN if line.endswith(b"\n") else "unfinished last line")
        return
    try:
        reader.read(mended)
    except (ValueError, RecursionError):
        reader.conversation.unreadable(UNKNOWN_RECORD)


def _portion(conversation: Conversation, name: str, ending: Ending | None) -> Portion:
    portion = Portion(
        conversation.job.path, name, conversation.heading(), conversation.rows, conversation.withdrawn, ending
    )
    conversation.rows, conversation.withdrawn = [], []
    return portion
