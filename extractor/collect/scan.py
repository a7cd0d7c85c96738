"""What a scan found, and what it has to say about what it could not read.

Both come from the store, so they are the same whether or not a file had to be read again.
"""

import json
import os
import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from extractor import agents
from extractor.collect.copies import Copies
from extractor.collect.listing import Listing
from extractor.collect.skips import (
    BAD_TIME,
    BROKEN,
    CODE_PAGE,
    LARGE_JOURNAL,
    OTHER_ENCODING,
    TOO_LONG,
    UNDATED,
    UNKNOWN_RECORD,
    Skips,
    add_skips,
)
from extractor.core.terminal import count

_MOST_FILES_NAMED = 10
_PROBLEMS = {
    BROKEN: ("line", "not valid JSON, and skipped. Mend or remove such lines; the rest was read."),
    OTHER_ENCODING: ("line", "skipped, as the file mixes UTF-8 and UTF-16. Convert its UTF-16 part to UTF-8."),
    CODE_PAGE: (
        "line",
        "skipped, being neither Unicode nor Windows-1252. Convert the file, as with `iconv -f CP1251 -t UTF-8`.",
    ),
    TOO_LONG: ("line", "over the limit of 16 MiB, and skipped. Shorten such lines; the rest was read."),
    LARGE_JOURNAL: ("journal", "over the limit of 1 MiB, and skipped. Shorten it or split it."),
    BAD_TIME: (
        "timestamp",
        "unreadable or ambiguous, and replaced by the last known time. Write 2026-04-14T09:00:00Z.",
    ),
    UNKNOWN_RECORD: ("record", "of an unknown type or shape, left unread. Upgrade Dreaming Extractor."),
}
_WHERE = "Name the transcripts' folder with --sessions, or with `sessions` in extractor.toml."


@dataclass(slots=True)
class Scan:
    looked_in: list[Path]
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    days: list[date] = field(default_factory=list)  # those in range that have turns
    unfinished_days: set[date] = field(default_factory=set)  # those with records that a later version may read
    nearest_day: date | None = None  # with any record, if no day in range has one

    def describe(self) -> str:
        sentences = [f"Looked in {', '.join(map(str, self.looked_in))}."]
        skipped = ", ".join(f"{reason} ({number:,})" for reason, number in self.skipped.most_common() if number)
        sentences.append(f"Skipped: {skipped}." if skipped else "Nothing was skipped.")
        if self.nearest_day:
            sentences.append(f"The nearest day with records is {self.nearest_day}.")
        return " ".join(sentences)


def report_skips(scan: Scan, db: sqlite3.Connection, copies: Copies, first: date, last: date) -> None:
    by_file: dict[str, Skips] = {}
    query = "SELECT copy, day, skipped FROM copy_days WHERE day BETWEEN ? AND ? OR day = ?"
    for number, day, skipped in db.execute(query, (first.toordinal(), last.toordinal(), UNDATED)).fetchall():
        copy = copies[number]
        if not copy.path:
            continue
        if copy.left_out:
            scan.skipped[copy.left_out] += 1
            continue
        for reason, (times, line) in json.loads(skipped).items():
            scan.skipped[reason] += times
            add_skips(by_file.setdefault(copy.path, {}), reason, times, line)
            if reason == UNKNOWN_RECORD and day != UNDATED:
                scan.unfinished_days.add(date.fromordinal(day))
    scan.warnings += _describe(by_file, BROKEN, CODE_PAGE, OTHER_ENCODING, TOO_LONG, LARGE_JOURNAL, BAD_TIME)
    # A day is empty only if all that it holds was understood.
    (scan.warnings if scan.days else scan.errors).extend(_describe(by_file, UNKNOWN_RECORD))


def report_sources(scan: Scan, db: sqlite3.Connection, listing: Listing, *, named: bool, shared: bool) -> None:
    """A missing or unknown source is a warning while others can be read, and an error when none can.

    `shared` settings name the folders of other machines too.
    """
    rows = db.execute("SELECT path, unknown FROM sources WHERE unknown IS NOT NULL ORDER BY path")
    unknown = {path: what for stored, what in rows if (path := os.fsdecode(stored)) in listing.stamps}
    problems = _a_few([f"{path} is in an unknown format: {what}. {_formats()}" for path, what in unknown.items()])
    if not shared or listing.missing == listing.roots:
        problems += [f"{root} does not exist. {_WHERE}" for root in listing.missing]
    if unknown:
        scan.skipped["file of unknown format"] = len(unknown)
        failed = len(unknown) == len(listing.stamps)
    else:  # on a machine that never had OpenClaw there is just nothing to read yet
        failed = listing.missing == listing.roots and (named or _was_read(db, listing.roots[0]))
    (scan.errors if failed else scan.warnings).extend(problems)


def report_nearest_day(scan: Scan, db: sqlite3.Connection, copies: Copies, first: date, last: date) -> None:
    """It shows up a wrong date or zone, and timestamps under a key that we do not know."""
    query = "SELECT copy, day FROM copy_days WHERE day != ?1 ORDER BY max(?2 - day, day - ?3), day"
    rows = db.execute(query, (UNDATED, first.toordinal(), last.toordinal()))
    nearest = next((date.fromordinal(day) for number, day in rows if copies[number].path), None)
    if nearest and not first <= nearest <= last:
        scan.nearest_day = nearest


def _formats() -> str:
    *programs, last = (agent.title for agent in agents.every() if agent.find)
    others = " and ".join(agent.title for agent in agents.every() if not agent.find)
    return f"The formats are those of {', '.join(programs)} and {last}, and {others}."


def _was_read(db: sqlite3.Connection, root: Path) -> bool:
    return db.execute("SELECT 1 FROM sources WHERE instr(path, ?) = 1", (bytes(root),)).fetchone() is not None


def _describe(by_file: dict[str, Skips], *reasons: str) -> list[str]:
    messages = []
    for path, skips in sorted(by_file.items()):
        for reason in reasons:
            if reason in skips:
                times, line = skips[reason]
                noun, problem = _PROBLEMS[reason]
                messages.append(f"{path}, line {line}: {count(times, noun)} {problem}")
    return _a_few(messages)


def _a_few(messages: list[str]) -> list[str]:
    more = len(messages) - _MOST_FILES_NAMED
    return [*messages[:_MOST_FILES_NAMED], f"{more:,} more files have such problems."] if more > 1 else messages
