"""Takes what the user changed in learned.md into the store, as runs that can be undone."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from extractor.core import clock, forgotten, runs
from extractor.core.records import Fact
from extractor.core.terminal import abridged, count, one_line
from extractor.core.workspace import Workspace
from extractor.memory import difference, erasure, learned_file, lost_lines, store
from extractor.memory.changes import ADOPT, EDIT, RESTYLE, RETIRE
from extractor.memory.difference import Difference, Entry, Problem, Version
from extractor.memory.editor import Editor
from extractor.memory.markdown import layout, lines
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.layout import has_our_header

_MOST_LISTED = 10
_UNCHANGED = "restyled, and unchanged"
_PLACE_AND_MARK = ("day", "status", "superseded_on")  # the user may change these without making a fact their own


class UserEdits:
    """Use it inside a transaction, and show `notes` and `warnings` once that is committed."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._db = db
        self._path = workspace.learned
        self._is_shared = workspace.settings.sync and db.execute("SELECT 1 FROM this_machine").fetchone() is not None
        self._forgotten_ids = partial(forgotten.fact_ids, workspace)
        self._today = clock.today(workspace.settings.timezone)

    def take(
        self, seen: bytes | None, content: bytes | None, *, reread: bool = False, settled: Collection[str] = ()
    ) -> None:
        """The options are those of `difference.compare`."""
        db, path = self._db, self._path
        old, new = (learned_file.parse(path, each) for each in (seen, content))
        found = difference.compare(db, old, new, self._today, self._forgotten_ids, reread=reread, settled=settled)
        self._warn_of(found.problems, found.new.document)
        if accident := lost_lines.diagnose(db, found, is_shared=self._is_shared):
            found = self._hold_losses(found, accident.lost)
            self.warnings.append(f"{path} {accident.cause}.")
            learned_file.ask_for_stamp(db, needed=self._is_shared)  # one that tells other machines not to follow
        if found.forgotten:
            self._forget_again(found.forgotten)
        if found.added and not learned_file.was_ever_seen(db):
            self._adopt(found)
        elif found.added or found.edited or found.moved:
            self._take_edits(found)
        if found.gone:
            self._retire(found)
        if not learned_file.is_behind(db):
            lost_lines.close_if_settled(db)
        learned_file.remember(db, content)

    def _warn_of(self, problems: Sequence[Problem], document: Document) -> None:
        numbers = document.line_numbers() if problems else []
        self.warnings += [f"{self._path}, line {numbers[index]}: {text}." for index, text in problems[:_MOST_LISTED]]
        if len(problems) > _MOST_LISTED:
            self.warnings.append(f"{self._path} has {count(len(problems) - _MOST_LISTED, 'more such problem')}.")

    def _hold_losses(self, found: Difference, lost: Collection[Entry]) -> Difference:
        """Returns what is left to take in."""
        old, new = found.old, found.new
        for entry in (each for each in found.gone if each in lost):
            lost_lines.hold(self._db, entry.fact.id)
            layout.save_places(self._db, entry.fact.id, old.places(entry.line))
        # An old copy also lacks the marks that the lost runs added.
        unmarked = {was: now for was, now in found.edited if was.line.startswith(f"{now.line} | superseded:")}
        for was, now in unmarked.items():
            lost_lines.hold(self._db, was.fact.id, now.line)
        not_lost = {"", *new.document.lines, *found.shown.values()}
        prose = [(index, line) for index, line in enumerate(old.document.lines) if line not in not_lost]
        lost_lines.keep_prose(self._db, [(line, old.place(index)) for index, line in prose if line.strip()])
        edited = [(was, now) for was, now in found.edited if was not in unmarked]
        return replace(found, gone=[entry for entry in found.gone if entry not in lost], edited=edited)

    def _forget_again(self, entries: Sequence[Entry]) -> None:
        lines_by_id = {entry.fact.id: json.dumps(entry.line) for entry in entries}
        with self._run(erasure.ACTION) as editor:
            erasure.erase(editor, lines_by_id)
        self._db.executemany("INSERT OR REPLACE INTO unwritten VALUES (?, ?, 0)", lines_by_id.items())
        self.warnings.append(
            f"{self._path} had the lines of {count(len(entries), 'forgotten fact')} again, as when an old copy is "
            "saved or checked out. They are taken out."
        )

    def _adopt(self, found: Difference) -> None:
        # Under our own header, a cited line in our form is one that a store now lost had extracted.
        is_ours = has_our_header(found.new.document)
        with self._run(ADOPT) as editor:
            for entry in found.added:
                fact = entry.fact
                if is_ours and fact.origin == "user" and fact.source and lines.has_our_form(entry.line):
                    fact = replace(fact, origin="extracted")
                self._add(editor, fact, entry.line)
        self.notes.append(f"Adopted {count(len(found.added), 'fact')} from {self._path}.")

    def _take_edits(self, found: Difference) -> None:
        with self._run(EDIT) as editor:
            told = [self._edit(editor, was, now, found) for was, now in found.edited]
            told += [self._move(editor, id, day, found) for id, day in found.moved]
            for entry in found.added:
                is_anothers = entry in found.arrived and not store.get(self._db, entry.fact.id)
                fact = replace(entry.fact, origin="extracted") if is_anothers else entry.fact
                told.append(_tell("added", self._add(editor, fact, entry.line)))
        told.sort(key=lambda entry: _UNCHANGED in entry)  # a formatter's many lines must not hide a real edit
        self.notes.append(_listing(f"Took in your changes to {self._path} (run {editor.run}):", told))

    def _retire(self, found: Difference) -> None:
        with self._run(RETIRE) as editor:
            for entry in found.gone:
                editor.revise("retire", entry.fact.id, {"status": "retired"})
                self._mark_written(entry.fact.id)
                layout.save_places(self._db, entry.fact.id, found.old.places(entry.line))
        title = (
            f"Retired {count(len(found.gone), 'fact')} that you deleted from {self._path}. "
            f"To take that back: extractor undo {editor.run}"
        )
        self.warnings.append(_listing(title, [_tell("retired", entry.fact) for entry in found.gone]))

    def _add(self, editor: Editor, fact: Fact, line: str) -> Fact:
        while (known := store.get(self._db, fact.id)) and known.status in store.IN_FILE:
            fact = replace(fact, id=store.short_hash(fact.id, line))  # the same statement and source on another line
        if known:
            fact = editor.revise("add", fact.id, _own_words(known, fact) | _values(fact, _PLACE_AND_MARK), line)
        else:
            editor.insert(fact, line)
        self._mark_written(fact.id)
        return fact

    def _edit(self, editor: Editor, was: Entry, now: Entry, found: Difference) -> str:
        old = was.fact
        new = _as_edited(old, now, found.new, self._today)
        is_restyled = new == old and lines.extras(now.line) == lines.extras(was.line)
        editor.revise(RESTYLE if is_restyled else "edit", old.id, store.fields_of(new), now.line)
        self._mark_written(old.id)
        if old.superseded_on and not new.superseded_on:
            if was.line != lines.amend(was.line, old, replace(old, superseded_on=None)):
                return _tell("current again", new)
            editor.supersede(old.id, by=old.superseded_by, on=old.superseded_on)  # the user never saw this mark
        if new.superseded_on and not old.superseded_on:
            return _tell("superseded", new)
        return _tell(_UNCHANGED if is_restyled else "edited", new)

    def _move(self, editor: Editor, id: str, day: date, found: Difference) -> str:
        line = found.shown[id]
        is_behind = self._db.execute("SELECT 1 FROM unwritten WHERE fact_id = ?", (id,)).fetchone()
        reading = lines.read(line, day, day)
        if reading is None or store.get(self._db, id) is None:
            return f"{id} moved"
        fact = editor.revise("move", id, {"day": day, "date": reading.fact.date}, store.line(self._db, id))
        layout.save_places(self._db, id, found.old.places(line))
        if not is_behind:
            self._mark_written(id)
        return _tell(f"moved to {day}", fact)

    def _mark_written(self, id: str) -> None:
        """The change came from the file, so there is nothing to write."""
        self._db.execute("DELETE FROM unwritten WHERE fact_id = ?", (id,))

    @contextmanager
    def _run(self, command: str) -> Iterator[Editor]:
        run = runs.start(self._db, command)
        yield Editor(self._db, run)
        runs.finish(self._db, run, "complete")


def _as_edited(old: Fact, now: Entry, file: Version, today: date) -> Fact:
    """The fact as its edited line has it. A field that cannot be read keeps its value."""
    reading = file.read(now.line, file.days(now.line)[0] or old.day, old.superseded_on or today)
    stated = replace(reading.fact, **_values(old, reading.problems)) if reading else now.fact
    index = file.where[now.line][0]
    below = "".join(file.document.lines[index + 1 : index + 2]).strip()
    if below and (old.because or "").startswith(f"{stated.because} {below}"):  # the reason was only wrapped
        stated = replace(stated, because=old.because)
    return replace(old, **_own_words(old, stated) | _values(stated, _PLACE_AND_MARK))


def _own_words(old: Fact, new: Fact) -> dict[str, Any]:
    """The fields that the user's line states differently. Any such field makes the fact theirs."""
    differing = [name for name in lines.STATED if _unstyled(getattr(new, name)) != _unstyled(getattr(old, name))]
    if new.kind and new.kind != old.kind:
        differing.append("kind")
    return _values(new, differing) | {"origin": "user"} if differing else {}


def _unstyled(value: object) -> object:
    """Formatters take `__init__` for emphasis and write `**init**`, and they close up runs of spaces."""
    return " ".join(value.replace("*", "_").split()) if isinstance(value, str) else value


def _values(fact: Fact, names: Collection[str]) -> dict[str, Any]:
    return {name: getattr(fact, name) for name in names if name in store.FIELDS}


def _tell(what: str, fact: Fact) -> str:
    return f"{fact.id} {what}: {one_line(fact.statement)}"


def _listing(title: str, entries: Sequence[str]) -> str:
    return "\n  ".join([title, *abridged(entries, _MOST_LISTED)])
