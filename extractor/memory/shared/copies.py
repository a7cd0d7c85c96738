"""A learned.md that is not the one this machine last wrote: another's, an old one, half of one, or a merge of two.

Each line that a log explains is ours, in whatever version. A line that is missing was deleted only if the file is
whole, and its stamp shows that it once had the line. The rest is the user's, and is taken in like any edit.
"""

import json
import sqlite3
from collections.abc import Collection, Mapping
from datetime import date

from extractor.collect.redact import redact
from extractor.core import forgotten
from extractor.core.terminal import one_line
from extractor.core.workspace import Workspace
from extractor.memory import changes, difference, learned_file, lost_lines, store
from extractor.memory.markdown import layout, lines
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.escaping import storable
from extractor.memory.markdown.lists import CONFLICT_MARKER
from extractor.memory.markdown.outline import Outline, heading_day
from extractor.memory.shared import log, stamp
from extractor.memory.shared.exchange import Exchange
from extractor.memory.shared.merge import Merged
from extractor.memory.user_edits import UserEdits

_SHOWN = 300  # characters of a line


class Copies:
    """Use it inside the exchange's transaction, after `trade`."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection, exchange: Exchange, edits: UserEdits) -> None:
        self.edits = edits
        self.had_forgotten_lines = False
        self._workspace, self._db, self._exchange = workspace, db, exchange
        self._earlier = {line: id for id, line in difference.shown_lines(db).items()}
        self._forgotten = {*log.Erasures(exchange.entries).ids, *forgotten.fact_ids(workspace)}

    def take(self, content: bytes | None, seen: bytes | None) -> None:
        """Take in what stands in learned.md's place now."""
        db, document, old = self._db, self._parse(content), self._parse(seen)
        vector, earlier = self._trusted_vector(document), stamp.vector_in(stamp.found_in(old)) or {}
        has_lost_its_stamp = bool(earlier and document.lines) and not stamp.found_in(document)
        was_mended = self._mend(document, may_be_cut=bool(earlier) or learned_file.must_stamp(db))
        # The file's prose is in no log. Only a copy that is as new as ours can have dropped some on purpose.
        is_newer = vector is not None and all(vector.get(machine, 0) >= earlier[machine] for machine in earlier)
        learned_file.ask_for_stamp(db)
        was_edited = self._take_lines(document, vector)
        if has_lost_its_stamp and db.execute("SELECT 1 FROM unwritten WHERE line IS NULL").fetchone():
            self.edits.warnings.append(
                f"{self._workspace.learned} lacks its last line, `<!-- sync: ... -->`, as when it is cut off, so the "
                "facts that it lacks are put back. If you meant to delete them, do so again and leave that line."
            )
        has_lost_prose = not is_newer and self._keep_prose(old, document)
        has_news = db.execute("SELECT 1 FROM unwritten UNION ALL SELECT 1 FROM lost_prose").fetchone()
        if vector is not None and not (was_mended or was_edited or has_lost_prose or has_news):
            learned_file.ask_for_stamp(db, needed=False)  # or two machines would write it in turns for ever
            learned_file.remember(db, content)
        else:
            learned_file.remember(db, document.to_bytes() if document.lines else None)

    def take_conflict_copy(self, content: bytes) -> None:
        """What it has and learned.md lacks is added, prose too. Nothing is deleted."""
        current, copy = learned_file.last_seen(self._db), self._parse(content)
        self._mend(copy, may_be_cut=True)
        learned_file.ask_for_stamp(self._db)
        self._take_lines(copy, None)
        self._point_at(self._parse(current), self._known_lines(None))
        self._keep_prose(copy, self._parse(current))
        learned_file.remember(self._db, current)

    def _parse(self, content: bytes | None) -> Document:
        return learned_file.parse(self._workspace.learned, content)

    def _trusted_vector(self, document: Document) -> log.Vector | None:
        """The file's, if it is whole and all the entries that it was made from are here."""
        vector, here = stamp.vector_in(stamp.found_in(document)), log.vector_of(self._exchange.entries)
        if vector is None or any(map(CONFLICT_MARKER.match, document.lines)):
            return None
        return vector if all(number <= here.get(machine, 0) for machine, number in vector.items()) else None

    def _mend(self, document: Document, *, may_be_cut: bool) -> bool:
        """Take out the stamp, git's markers, half a last line and forgotten lines. Returns False if only the stamp."""
        is_cut = may_be_cut and document.open_ended and not stamp.found_in(document)
        stamp.take_out(document)
        outline, known = Outline(document), self._known_lines(None)
        current = {version.line for version in self._exchange.merged.versions.values()}
        leaving, present, day = set(), set[str](), None
        for index, line in enumerate(document.lines):
            is_repeated = line in present or (day is not None and heading_day(line) == day)
            if index in outline.in_conflict and (CONFLICT_MARKER.match(line) or is_repeated):
                leaving.add(index)
            elif self._is_forgotten(line, outline.day_at(index), current):
                leaving.add(index)
                self.had_forgotten_lines = True
            if line in known:
                present.add(line)
            day = heading_day(line) or day
        if is_cut and document.lines and document.lines[-1] not in known:
            leaving.add(len(document.lines) - 1)
            self.edits.warnings.append(
                f"A copy of {self._workspace.learned} seems to have arrived only in part. "
                f"Its last line is left out: {one_line(redact(storable(document.lines[-1])), _SHOWN)}"
            )
        document.open_ended &= not is_cut
        document.delete(leaving)
        return bool(leaving)

    def _is_forgotten(self, line: str, day: date | None, current: Collection[str]) -> bool:
        reading = lines.read(line, day, date.min) if self._forgotten and line not in current else None
        return reading is not None and reading.fact.id in self._forgotten

    def _take_lines(self, document: Document, vector: log.Vector | None) -> bool:
        """Returns whether the user had changed any."""
        db, cursor = self._db, changes.latest(self._db)
        if vector is None:
            self._point_at(document, self._known_lines(None))
            settled = {id for (id,) in db.execute("SELECT id FROM facts WHERE origin = 'user'")}
        else:
            settled = self._compare_with_stamp(document, vector)
        content = document.to_bytes()
        self.edits.take(content, content, settled=settled)
        if changes.latest(db) == cursor:
            return False
        self._exchange.publish(copied=vector is None)
        return True

    def _compare_with_stamp(self, document: Document, vector: log.Vector) -> set[str]:
        """Returns the ids of the facts that no line of this file can be an edit of."""
        db, now = self._db, self._exchange.merged
        then = Merged(entry for entry in self._exchange.entries if entry.is_within(vector))
        had = {fact.id: fact for fact in then.facts() if fact.status in store.IN_FILE}
        shown = self._point_at(document, self._known_lines(vector) | {then.versions[id].line: id for id in had})
        settled = {id for (id,) in db.execute("SELECT id FROM facts")} - had.keys()
        for id in (had.keys() - shown.keys()) & now.versions.keys():
            since = [each for each in now.history.get(id, ()) if not each.entry.is_within(vector)]
            news = [each for each in since if each.version.edited or each.status not in store.IN_FILE]
            if any(each.entry.machine != self._exchange.machine for each in news):
                settled.add(id)
            elif not news and (fact := now.fact(id)) and fact.status in store.IN_FILE:
                # The file had this line, so it is edited or deleted.
                line = store.line(db, id) if fact == had[id] else then.versions[id].line
                if line == store.line(db, id):
                    db.execute("DELETE FROM unwritten WHERE fact_id = ? AND NOT held", (id,))
                else:
                    db.execute("UPDATE unwritten SET line = ? WHERE fact_id = ? AND NOT held", (json.dumps(line), id))
        return settled

    def _known_lines(self, after: log.Vector | None) -> dict[str, str]:
        """The id for each line of ours: all that there were, or those that came after these entries."""
        known = dict(self._earlier) if after is None else {}
        for entry in self._exchange.entries:
            if after is None or not entry.is_within(after):
                known |= {version.line: version.id for version in entry.versions if version.fact}
        return known | {line: id for id, (line, _) in self._wanted().items()}

    def _wanted(self) -> dict[str, tuple[str, date]]:
        rows = self._db.execute("SELECT id, line, day FROM facts WHERE status IN (?, ?)", store.IN_FILE)
        return {id: (json.loads(line), date.fromisoformat(day)) for id, line, day in rows}

    def _point_at(self, document: Document, known: Mapping[str, str]) -> dict[str, str]:
        """Record the intent to bring this file up to the store. Returns the line that it holds for each fact."""
        db, outline, wanted = self._db, Outline(document), self._wanted()
        where = outline.find()
        shown = {id: line for id, (line, _) in wanted.items() if line in where}
        current = set(shown.values())
        for line in where:
            if line in known and line not in current:
                # A second version of one fact gets a name of its own, under which it is taken out.
                shown[store.short_hash(known[line], line) if known[line] in shown else known[line]] = line
        held = {id for (id,) in db.execute("SELECT fact_id FROM unwritten WHERE held")}
        db.execute("DELETE FROM unwritten")
        for id in {*wanted, *shown}:
            own, day = wanted.get(id, (None, None))
            if shown.get(id) != own or outline.day_at(where[shown[id]][0]) not in (None, day):
                row = id, json.dumps(shown[id]) if id in shown else None, id in held and id not in shown
                db.execute("INSERT INTO unwritten VALUES (?, ?, ?)", row)
        return shown

    def _keep_prose(self, source: Document, target: Document) -> bool:
        """What `source` has around the facts and `target` lacks comes back with the next write."""
        stamp.take_out(source)
        outline, not_lost = Outline(source), {*target.lines, *self._known_lines(None)}
        prose = [
            (line, layout.place_of(source, outline, index, 0))
            for index, line in enumerate(source.lines)
            if line.strip() and line not in not_lost and not heading_day(line) and not CONFLICT_MARKER.match(line)
            if index in outline.hidden or not lines.read(line, outline.day_at(index), date.min)
        ]
        lost_lines.keep_prose(self._db, prose)
        return bool(prose)
