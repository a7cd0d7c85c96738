"""Takes what the user changed in learned.md into the store, as runs that can be undone."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

from extractor.core import clock, runs
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import accidents, difference, learned_file, lines, places, store, writer
from extractor.memory.changes import ADOPT, EDIT, RETIRE
from extractor.memory.difference import Difference
from extractor.memory.editor import Editor
from extractor.memory.layout import HEADER
from extractor.memory.pairing import Entry

_MOST_LISTED = 10


class Intake:
    """Use it inside a transaction, and show `notes` and `warnings` once that is committed."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._db = db
        self._path = workspace.learned
        self._today = clock.today(workspace.settings.timezone)

    def take(self, seen: bytes | None, content: bytes | None) -> None:
        db, path = self._db, self._path
        found = difference.compare(db, learned_file.parse(path, seen), learned_file.parse(path, content), self._today)
        self.warnings += [f"{path}, {problem}." for problem in found.problems[:_MOST_LISTED]]
        is_empty = not any(map(str.strip, found.new.document.lines))
        if cause := accidents.diagnose(db, {each.fact.id for each in found.gone}, found.shown, is_empty=is_empty):
            found = self._hold_losses(found)
            self.warnings.append(f"{path} {cause}.")
        if found.added and not learned_file.was_ever_seen(db):
            self._adopt(found)
        elif found.added or found.edited or found.moved:
            self._take_edits(found)
        if found.gone:
            self._retire(found)
        if not writer.is_behind(db):
            accidents.close_if_settled(db)
        learned_file.remember(db, content)

    def _hold_losses(self, found: Difference) -> Difference:
        """Returns what is left to take in."""
        old, new = found.old, found.new
        for entry in found.gone:
            accidents.hold(self._db, entry.fact.id)
            places.save(self._db, entry.fact.id, old.places(entry.line))
        # An old copy also lacks the marks that the lost runs added.
        unmarked = {was: now for was, now in found.edited if was.line.startswith(f"{now.line} | superseded:")}
        for was, now in unmarked.items():
            accidents.hold(self._db, was.fact.id, now.line)
        not_lost = {"", *new.document.lines, *found.shown.values()}
        prose = [(index, line) for index, line in enumerate(old.document.lines) if line not in not_lost]
        accidents.keep_prose(self._db, [(line, old.place(index)) for index, line in prose if line.strip()])
        return replace(found, gone=[], edited=[(was, now) for was, now in found.edited if was not in unmarked])

    def _adopt(self, found: Difference) -> None:
        # Under our own header, a cited line in our exact style is one that a store now lost had extracted.
        is_ours = tuple(found.new.document.lines[: len(HEADER)]) == HEADER
        with self._run(ADOPT) as editor:
            for entry in found.added:
                fact = entry.fact
                if is_ours and fact.origin == "user" and fact.source and lines.render(fact) == entry.line:
                    fact = replace(fact, origin="extracted")
                self._add(editor, fact, entry.line)
        self.notes.append(f"Adopted {count(len(found.added), 'fact')} from {self._path}.")

    def _take_edits(self, found: Difference) -> None:
        with self._run(EDIT) as editor:
            told = [self._edit(editor, was, now, found) for was, now in found.edited]
            told += [self._move(editor, id, day, found) for id, day in found.moved]
            told += [_tell("added", self._add(editor, entry.fact, entry.line)) for entry in found.added]
        self.notes.append(_listing(f"Took in your changes to {self._path} (run {editor.run}):", told))

    def _retire(self, found: Difference) -> None:
        with self._run(RETIRE) as editor:
            for entry in found.gone:
                editor.revise("retire", entry.fact.id, {"status": "retired"})
                self._mark_written(entry.fact.id)
                places.save(self._db, entry.fact.id, found.old.places(entry.line))
        title = (
            f"Retired {count(len(found.gone), 'fact')} that you deleted from {self._path}. "
            f"To take that back: extractor undo {editor.run}"
        )
        self.warnings.append(_listing(title, [_tell("retired", entry.fact) for entry in found.gone]))

    def _add(self, editor: Editor, fact: Fact, line: str) -> Fact:
        while (known := store.get(self._db, fact.id)) and known.status in store.IN_FILE:
            fact = replace(fact, id=store.short_hash(fact.id))  # the same statement and source on another line
        if known:
            mark = {"status": fact.status, "superseded_on": fact.superseded_on}
            fact = editor.revise("add", fact.id, _own_words(known, fact) | mark | {"day": fact.day}, line)
        else:
            editor.insert(fact, line)
        self._mark_written(fact.id)
        return fact

    def _edit(self, editor: Editor, was: Entry, now: Entry, found: Difference) -> str:
        old, heading = was.fact, found.new.days(now.line)[0]
        reading = lines.read(now.line, heading or old.day, old.superseded_on or self._today)
        new = reading.fact if reading else now.fact
        fields = _own_words(old, new) | {"day": new.day, "status": new.status, "superseded_on": new.superseded_on}
        editor.revise("edit", old.id, fields, now.line)
        self._mark_written(old.id)
        if old.superseded_on and not new.superseded_on:
            if was.line != lines.amend(was.line, old, replace(old, superseded_on=None)):
                return _tell("current again", replace(new, id=old.id))
            editor.supersede(old.id, by=old.superseded_by, on=old.superseded_on)  # the user never saw this mark
        is_marked = new.superseded_on and not old.superseded_on
        return _tell("superseded" if is_marked else "edited", replace(new, id=old.id))

    def _move(self, editor: Editor, id: str, day: date, found: Difference) -> str:
        line = found.shown[id]
        is_behind = self._db.execute("SELECT 1 FROM unwritten WHERE fact_id = ?", (id,)).fetchone()
        reading = lines.read(line, day, day)
        if reading is None or store.get(self._db, id) is None:
            return f"{id} moved"
        fact = editor.revise("move", id, {"day": day, "date": reading.fact.date}, store.line(self._db, id))
        places.save(self._db, id, found.old.places(line))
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


def _own_words(old: Fact, new: Fact) -> dict[str, Any]:
    """The fields that the user's line states differently. Any such field makes the fact theirs."""
    fields = {name: getattr(new, name) for name in lines.STATED if getattr(new, name) != getattr(old, name)}
    if new.kind and new.kind != old.kind:
        fields["kind"] = new.kind
    return fields | {"origin": "user"} if fields else {}


def _tell(what: str, fact: Fact) -> str:
    return f"{fact.id} {what}: {' '.join(fact.statement.split())}"


def _listing(title: str, entries: Sequence[str]) -> str:
    more = [f"and {len(entries) - _MOST_LISTED:,} more"] if len(entries) > _MOST_LISTED else []
    return "\n  ".join([title, *entries[:_MOST_LISTED], *more])
