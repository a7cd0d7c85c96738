"""What differs between learned.md as last seen and as it is now. Only lines that differ are parsed."""

import json
import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from difflib import SequenceMatcher
from typing import NamedTuple

from extractor.collect.conversation.off_record import without_private
from extractor.collect.redact import redact_parts
from extractor.core.records import Citation, Fact
from extractor.memory import changes, store
from extractor.memory.markdown import layout, lines
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.escaping import has_stray_bytes, storable
from extractor.memory.markdown.layout import Place
from extractor.memory.markdown.outline import Outline, is_unclear_day_heading

LONGEST_LINE = 50_000  # characters; a fact has a few hundred
_LONGEST_LEAD = 600  # characters that each item of a list repeats
_MOST_LISTS = 10
CONFLICT = (
    "git has marked a merge conflict here. Until it is resolved, its new lines are not read and no fact is retired. "
    "Keep the lines that you want, and delete the markers"
)

_ALIKE = 0.6  # the share of words that an edit in place keeps, at least
_WORDS_COMPARED = 200

# What an edit leaves alone, surest first, given a fact and the line above it. A key of None matches nothing.
Key = Callable[[Fact, int | None], Hashable]
_SURE_KEYS: tuple[Key, ...] = (
    lambda fact, _: (fact.statement, fact.source, fact.scope),
    lambda fact, _: fact.statement,
    lambda fact, _: (fact.source, fact.subject, fact.predicate),
    lambda fact, _: (fact.source, fact.subject, fact.object) if fact.object else None,
    lambda fact, _: (fact.source, fact.predicate, fact.object) if fact.object else None,
    lambda fact, _: (fact.scope, fact.subject, fact.predicate),
    lambda fact, above: (above, fact.source) if fact.source else None,
)
_WEAK_KEYS: tuple[Key, ...] = (lambda fact, _: fact.source or None, lambda _, above: (above,))


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A fact's line in the old or the new file."""

    fact: Fact
    line: str
    after: int | None  # the checksum of the line above


def was_extracted(entry: Entry) -> bool:
    """Whether its line is just as we write one, with a citation: the work of another machine, and not of the user."""
    fact = entry.fact
    try:
        Citation.parse(fact.source)
    except ValueError:
        return False
    return fact.origin != "synthesis" and entry.line == lines.render(fact)


class Problem(NamedTuple):
    line_index: int
    text: str


class Version:
    """One state of the file."""

    def __init__(self, document: Document, cursor: int) -> None:
        self.document = document
        self.outline = Outline(document)
        self.where = self.outline.find()
        self._cursor = cursor

    def days(self, line: str) -> list[date | None]:
        return [self.outline.day_at(index) for index in self.where.get(line, ())]

    def place(self, index: int) -> Place:
        return layout.place_of(self.document, self.outline, index, self._cursor)

    def places(self, line: str) -> list[Place]:
        return [self.place(index) for index in self.where.get(line, ())]

    def read(self, line: str, day: date | None, undated: date) -> lines.Reading | None:
        """What a line of this file states where it stands, less its secrets and private spans."""
        if len(line) > LONGEST_LINE:
            return None
        # A fact of ours may be about the tag.
        if not (reading := lines.read(without_private(line, closed_only=line.startswith("[")), day, undated)):
            return None
        fact: Fact | None = reading.fact
        if not reading.fact.predicate and not reading.fact.source:
            fact = self._in_its_list(reading.fact, line)
        return replace(reading, fact=without_secrets(fact)) if fact else None

    def _in_its_list(self, fact: Fact, line: str) -> Fact | None:
        """The same words may stand in several lists."""
        indexes = [at for at in self.where[line] if not (self.outline.has_items(at) and lines.is_lead_in(line))]
        places = dict.fromkeys(
            tuple(without_private(lead)[:_LONGEST_LEAD] for lead in self.outline.leads(at))
            for at in indexes[:_MOST_LISTS]
        )
        facts = [each for leads in places if (each := lines.under(fact, leads))]
        return replace(facts[0], subject="; ".join(each.subject for each in facts)) if facts else None

    def has_leads(self, line: str) -> bool:
        return any(map(self.outline.leads, self.where.get(line, ())))

    def is_in_conflict(self, line: str) -> bool:
        return line in self.where and self.outline.in_conflict.issuperset(self.where[line])

    def above(self, line: str) -> int | None:
        return self.place(self.where[line][0]).after if line in self.where else None


@dataclass(frozen=True, slots=True)
class Difference:
    old: Version
    new: Version
    shown: dict[str, str]  # the line that the old file held for each fact id
    edited: list[tuple[Entry, Entry]]  # before and after
    added: list[Entry]
    moved: list[tuple[str, date]]  # a fact's id and its new heading
    gone: list[Entry]
    forgotten: list[Entry]  # lines that an old copy has brought back
    problems: list[Problem]
    arrived: set[Entry]  # of the added lines, those that another machine wrote


def without_secrets(fact: Fact) -> Fact:
    subject, predicate, object, because = redact_parts([fact.subject, fact.predicate, fact.object, fact.because or ""])
    return replace(fact, subject=subject, predicate=predicate, object=object, because=because or None)


def compare(
    db: sqlite3.Connection,
    before: Document,
    after: Document,
    today: date,
    forgotten_ids: Callable[[], Collection[str]],
    *,
    reread: bool,
    settled: Collection[str] = (),
) -> Difference:
    """With `reread`, the user's lines that have not changed are read again too.

    A new line with other words is no edit of a fact in `settled`.
    """
    cursor = changes.latest(db)
    old, new = Version(before, cursor), Version(after, cursor)
    awaited = _settle_written(db, new)
    shown = shown_lines(db)
    fresh, problems = _read_fresh(old, new, set(shown.values()), today)
    unwanted = forgotten_ids() if fresh else ()
    # A line with no source may have been typed again on purpose.
    forgotten = {entry for entry in fresh if entry.fact.source and entry.fact.id in unwanted}
    fresh = [entry for entry in fresh if entry not in forgotten]
    gone = _entries(db, {id: line for id, line in shown.items() if line not in new.where}, old)
    # A line that we wrote just before a crash, or that was lost, may also turn up edited.
    pairs = _pair(gone + _entries(db, awaited, old), fresh) if fresh else {}
    pairs = {now: was for now, was in pairs.items() if _may_be_edit(was, now, settled)}
    paired = set(pairs.values())
    added = [entry for entry in fresh if entry not in pairs]
    return Difference(
        old,
        new,
        shown,
        edited=[(was, entry) for entry, was in pairs.items()] + list(_read_anew(db, old, new, shown, reread)),
        added=added,
        moved=list(_moves(old, new, shown)),
        gone=[entry for entry in gone if entry not in paired],
        forgotten=list(forgotten),
        problems=problems,
        arrived=_arrived(db, added),
    )


def _arrived(db: sqlite3.Connection, added: Sequence[Entry]) -> set[Entry]:
    """A line that the user makes from a copy of another keeps a source that the store knows."""
    if not (cited := [entry for entry in added if was_extracted(entry)]):
        return set()
    query = f"SELECT source FROM facts WHERE source {store.AMONG} AND NOT EXISTS (SELECT 1 FROM this_machine)"
    known = {source for (source,) in db.execute(query, (json.dumps([entry.fact.source for entry in cited]),))}
    return {entry for entry in cited if entry.fact.source not in known}


def _settle_written(db: sqlite3.Connection, new: Version) -> dict[str, str]:
    """Drop the intents that the file fulfils already. Returns the lines, by fact id, that it has in no form."""
    awaited = {}
    rows = db.execute(
        "SELECT fact_id, unwritten.line, facts.line, status, day FROM unwritten LEFT JOIN facts ON id = fact_id"
    )
    for id, old_line, new_line, status, day in rows.fetchall():
        had = json.loads(old_line) if old_line else None
        wanted = json.loads(new_line) if status in store.IN_FILE else None
        if had == wanted and had in new.where:  # a move
            is_done = date.fromisoformat(day) in new.days(had)
        else:
            is_done = had not in new.where and (wanted is None or wanted in new.where)
        if is_done:
            db.execute("DELETE FROM unwritten WHERE fact_id = ?", (id,))
        elif wanted and not had:
            awaited[id] = wanted
    return awaited


def shown_lines(db: sqlite3.Connection) -> dict[str, str]:
    rows = db.execute(
        """SELECT id, line FROM facts WHERE status IN (?, ?) AND id NOT IN (SELECT fact_id FROM unwritten)
           UNION ALL SELECT fact_id, line FROM unwritten WHERE line IS NOT NULL""",
        store.IN_FILE,
    )
    return {id: json.loads(line) for id, line in rows}


def _read_fresh(old: Version, new: Version, known: set[str], today: date) -> tuple[list[Entry], list[Problem]]:
    """The facts on lines that the store does not know, and what could not be read."""
    entries, problems = [], [Problem(conflict.start, CONFLICT) for conflict in new.outline.conflicts]
    for line, (index, *_) in new.where.items():
        if line in known or not line.strip() or new.is_in_conflict(line):
            continue
        if reading := new.read(line, new.outline.day_at(index), today):
            entries.append(Entry(reading.fact, line, new.above(line)))
            problems += [Problem(index, problem) for problem in reading.problems.values()]
        elif line not in old.where and (problem := _why_unread(line)):
            problems.append(Problem(index, problem))
    if stray := next((entry for entry in entries if has_stray_bytes(entry.line)), None):
        advice = "the text is not UTF-8, and was read as Windows-1252. If it is something else, save the file as UTF-8"
        problems.insert(0, Problem(new.where[stray.line][0], advice))
    return entries, problems


def _read_anew(
    db: sqlite3.Connection, old: Version, new: Version, shown: dict[str, str], reread: bool
) -> Iterator[tuple[Entry, Entry]]:
    """The user's lines that are as they were, but now say something else, as when the item above them is edited."""
    query = "SELECT id FROM facts WHERE origin = 'user' AND id NOT IN (SELECT fact_id FROM unwritten)"
    for id, line in ((id, shown.get(id, "")) for (id,) in db.execute(query).fetchall()):
        is_in_doubt = line in new.where and (reread or old.has_leads(line) or new.has_leads(line))
        if is_in_doubt and not new.is_in_conflict(line) and (fact := store.get(db, id)):
            reading = new.read(line, fact.day, fact.day)
            has_another_day = reread and new.days(line)[0] not in (None, fact.day)
            if reading and (reading.fact.statement != fact.statement or has_another_day):
                yield Entry(fact, line, None), Entry(reading.fact, line, None)


def _why_unread(line: str) -> str | None:
    if len(line) > LONGEST_LINE:
        return f"it has over {LONGEST_LINE:,} characters, so it is kept but not read. Split or shorten it"
    if is_unclear_day_heading(line):
        return f"the date in `{storable(line)}` is unclear. Write the line as `## Learned — YYYY-MM-DD`"
    return None


def _entries(db: sqlite3.Connection, by_id: dict[str, str], old: Version) -> list[Entry]:
    return [Entry(fact, line, old.above(line)) for id, line in by_id.items() if (fact := store.get(db, id))]


def _moves(old: Version, new: Version, shown: dict[str, str]) -> Iterator[tuple[str, date]]:
    for id, line in shown.items():
        if line in old.where and line in new.where:
            was, now = old.days(line), new.days(line)
            if now[0] and set(was).isdisjoint(now):
                yield id, now[0]


# Which new lines are edits of which vanished ones.


def _may_be_edit(was: Entry, now: Entry, settled: Collection[str]) -> bool:
    is_anothers = now.fact.source != was.fact.source and was_extracted(now)
    return now.fact.statement == was.fact.statement or not (is_anothers or was.fact.id in settled)


def _pair(gone: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    """Maps each new entry that is an edit to the entry that it was."""
    pairs: dict[Entry, Entry] = {}
    if gone:
        by_line = {entry.line: entry for entry in gone}  # an item that has only gained lines
        pairs = {each: by_line.pop(first) for each in new if (first := each.line.splitlines()[0]) in by_line}
        for key in _SURE_KEYS:
            pairs |= _match(gone, new, pairs, key, must_be_alike=False)
        for key in _WEAK_KEYS:
            pairs |= _match(gone, new, pairs, key, must_be_alike=True)
    return pairs


def _match(
    gone: Sequence[Entry], new: Sequence[Entry], paired: dict[Entry, Entry], key: Key, *, must_be_alike: bool
) -> dict[Entry, Entry]:
    """More pairs, of entries that have the same key. Several with one key are paired in order."""
    taken, pairs = set(paired.values()), {}
    waiting: dict[Hashable, deque[Entry]] = defaultdict(deque)
    for entry in gone:
        if entry not in taken and (value := key(entry.fact, entry.after)) is not None:
            waiting[value].append(entry)
    for entry in new:
        queue = entry not in paired and waiting.get(key(entry.fact, entry.after))
        if queue and (not must_be_alike or _are_alike(queue[0].fact, entry.fact)):
            pairs[entry] = queue.popleft()
    return pairs


def _are_alike(old: Fact, new: Fact) -> bool:
    one, other = (fact.statement.casefold().split()[:_WORDS_COMPARED] for fact in (old, new))
    return SequenceMatcher(None, one, other).ratio() >= _ALIKE
