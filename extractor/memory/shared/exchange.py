"""Between the store and the logs: what one has and the other lacks goes across, the store's changes first."""

import json
import os
import platform
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from datetime import date, datetime
from itertools import zip_longest
from typing import Any, get_args

from extractor.collect.conversation.off_record import without_private
from extractor.collect.redact import redact
from extractor.core import clock, files, forgotten, runs
from extractor.core.database import transaction
from extractor.core.records import Evidence, Fact, Status
from extractor.core.workspace import Workspace
from extractor.memory import changes, erasure, instincts, known_projects, learned_file, proposals, store
from extractor.memory.editor import Editor
from extractor.memory.exclusion import Excluded, excluded
from extractor.memory.markdown import lines
from extractor.memory.markdown.escaping import storable
from extractor.memory.shared import log
from extractor.memory.shared.log import Cite, Entry, Erasures, Forgetting, Version
from extractor.memory.shared.merge import Merged

_ACTIONS = {"retired": "retire", "superseded": "supersede", "archived": "archive"}


def machine_id(db: sqlite3.Connection) -> str | None:
    row = db.execute("SELECT id FROM this_machine").fetchone()
    return row[0] if row else None


def held_entries(db: sqlite3.Connection) -> dict[str, bytes]:
    """Their content, by key."""
    return dict(db.execute("SELECT key, content FROM log_entries"))


def vector(db: sqlite3.Connection) -> log.Vector:
    keys = (key.split("-") for (key,) in db.execute("SELECT key FROM log_entries"))
    return dict(sorted((machine, int(number)) for machine, number, _ in keys))


def is_current(workspace: Workspace, db: sqlite3.Connection) -> bool:
    now = changes.latest(db), log.listing(workspace.logs)
    return db.execute("SELECT 1 FROM this_machine WHERE (cursor, listing) = (?, ?)", now).fetchone() is not None


def forgotten_elsewhere(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The kind and the id of each, sessions first."""
    return [(kind, key) for kind, key in db.execute("SELECT kind, key FROM forgotten_elsewhere ORDER BY kind DESC")]


def note_erased(db: sqlite3.Connection, kind: str, key: str) -> None:
    db.execute("DELETE FROM forgotten_elsewhere WHERE (kind, key) = (?, ?)", (kind, key))


def erase_from_old_logs(workspace: Workspace, db: sqlite3.Connection) -> None:
    """After a `forget` with `sync` turned off. Call it with the write lock held."""
    if machine_id(db) and not workspace.settings.sync:
        with transaction(db):
            current = Exchange(workspace, db)
            current.publish_forgetting()
        if workspace.logs.is_dir():
            current.write_files()


class Exchange:
    """Make it and use it with the write lock held, in one transaction. Call `write_files` once that is committed."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection) -> None:
        self._workspace, self._db = workspace, db
        if not machine_id(db):  # a new store is a new machine, so no copy of a workspace has another's id
            db.execute("INSERT INTO this_machine (id) VALUES (?)", (_random_name(4),))
        self.machine = machine_id(db) or ""
        self._held = held_entries(db)
        self._arrivals = log.read_arrivals(workspace.logs, self._held)
        self.entries = list(map(log.decode, self._held.values()))
        self.merged = Merged(self.entries)

    def trade(self, spent: Mapping[date, int] | None = None) -> None:
        """Our changes go first, so that they are not taken to have seen what arrives now."""
        self.publish(spent=spent)
        if arrived := self._arrivals.following(self.entries):
            self._take(arrived)
            self._note_answers_and_projects(arrived)
            self.publish()  # what was known only here may now belong to a shared fact, or be forgotten

    def publish(self, *, copied: bool = False, spent: Mapping[date, int] | None = None) -> None:
        db, hidden = self._db, excluded(self._workspace, self._db)
        forgetting = self._new_forgetting()
        passed_over = {*forgetting.ids, *(key for _, key in forgotten_elsewhere(db))}
        versions = [each for each in self._changed_facts(hidden, copied=copied) if each.id not in passed_over]
        shared = {*self.merged.versions, *(each.id for each in versions)} - passed_over
        if versions or forgetting.ids:
            learned_file.ask_for_stamp(db)
            # What the rule has derived is recorded, or a change to one fact would turn another back.
            derived = self.merged.derived - passed_over - {each.id for each in versions}
            versions += [self.merged.versions[id] for id in sorted(derived)]
        known_spend = spend_of(self.entries, self.machine)
        parts: dict[str, Any] = {
            "versions": tuple(versions),
            "cites": self._changed_cites(shared, hidden),
            "forgetting": forgetting if forgetting != Forgetting() else None,
            "rejected": self._new(lambda entry: entry.rejected, proposals.rejected(db)),
            "projects": self._new(lambda entry: entry.projects, known_projects.with_facts(db, hidden.scopes)),
            "spent": {str(day): total for day, total in (spent or {}).items() if total != known_spend.get(str(day), 0)},
        }
        if parts := {name: part for name, part in parts.items() if part}:
            self._take([self._entry(parts)])
        db.execute("UPDATE this_machine SET cursor = ?, listing = ''", (changes.latest(db),))

    def publish_forgetting(self) -> None:
        """For a memory that is no longer shared: the old logs lose the words, and are told nothing else."""
        if (forgetting := self._new_forgetting()) != Forgetting():
            self._take([self._entry({"forgetting": forgetting})])

    def write_files(self) -> None:
        folder = self._workspace.logs
        files.clear_abandoned_drafts(folder)
        mode = instincts.widest_mode(self._workspace) & 0o666
        listing = log.tidy(folder, self._held, self._arrivals, Erasures(self.entries), mode)
        self._db.execute("UPDATE this_machine SET listing = ?", (listing,))

    def _entry(self, parts: Mapping[str, Any]) -> Entry:
        seen = log.vector_of(self.entries)
        number, host = seen.get(self.machine, 0) + 1, storable(platform.node())
        return Entry(log.FORMAT, self.machine, number, _random_name(2), host, clock.now(), seen, **parts)

    def _new(self, part: Callable[[Entry], Iterable[Any]], present: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(sorted(set(present).difference(*map(part, self.entries)), key=repr))

    # From the store to the log.

    def _changed_facts(self, hidden: Excluded, *, copied: bool) -> Iterator[Version]:
        """One that waits for review, is excluded or off the record stays here, unless the others have it already."""
        missing, withdrawn = set(self.merged.versions), changes.changed_by(self._db, changes.WITHDRAW)
        for row in self._db.execute("SELECT * FROM facts ORDER BY number").fetchall():
            fact, line = store.fact_from_row(row), json.loads(row["line"])
            missing.discard(fact.id)
            old = self.merged.versions.get(fact.id, Version(fact.id))
            is_off_record = fact.status == "retired" and fact.id in withdrawn
            if not old.fact and (fact.status == "pending" or fact.id in hidden.facts or is_off_record):
                continue
            if fact != old.fact or (line != old.line and shareable(fact, line) != old.line):
                edited = fact.origin == "user" and (not old.fact or _stated(fact) != _stated(old.fact))
                is_copy = copied and fact.status in store.IN_FILE
                yield Version(fact.id, fact, shareable(fact, line), row["claim"], edited, is_copy)
        yield from map(Version, sorted(missing))

    def _changed_cites(self, ids: Set[str], hidden: Excluded) -> dict[str, dict[str, Cite | None]]:
        changed = defaultdict[str, dict[str, Cite | None]](dict)
        present = set()
        for id, key, source, role, at in self._db.execute("SELECT fact_id, turn_key, source, role, at FROM evidence"):
            present.add((id, key))
            if id in ids and key not in self.merged.evidence.get(id, ()) and not hidden.cites(source):
                changed[id][key] = Cite(source, role, datetime.fromisoformat(at))
        for id in ids:
            for key in self.merged.evidence.get(id, ()):
                if (id, key) not in present:
                    changed[id][key] = None
        return dict(changed)

    def _new_forgetting(self) -> Forgetting:
        """Also the facts that say what another machine has forgotten, and were learned without knowing that."""
        erasures, merged = Erasures(self.entries), self.merged
        erased = set(erasure.forgotten_ids(self._db))
        ids = {id for id in erased if id in merged.versions or id not in erasures.ids}
        wordings = [each.version for id in ids for each in merged.history.get(id, ())]
        wordings += [merged.versions[id] for id in ids & merged.derived]
        claims = {store.claim_of(each.fact) for each in wordings if each.fact}
        for id, history in merged.history.items() if claims or erasures.has_claims else ():
            stated = [(store.claim_of(each.version.fact), each.entry) for each in history if each.version.fact]
            if any(erasures.reach_claim(claim, entry) for claim, entry in stated):
                ids.add(id)
                wordings += [each.version for each in history]
        # A line in an old copy of learned.md is known by the id that its words give.
        facts = (each.fact for each in wordings if each.fact)
        worded = {store.fact_id(fact.scope, *fact.triple, fact.source) for fact in facts}
        ids |= worded - {*erasures.ids, *self._present_ids()}
        kept_out = self._new(lambda entry: entry.forgetting.kept_out, forgotten.stored(self._db))
        return Forgetting(tuple(sorted(ids)), tuple(sorted(claims)), kept_out)

    def _present_ids(self) -> Iterator[str]:
        return (id for (id,) in self._db.execute("SELECT id FROM facts"))

    # From the log to the store.

    def _take(self, new: Sequence[Entry]) -> None:
        db, before = self._db, self.merged
        erasures = Erasures([*self.entries, *new])
        entries = [erasures.cut(entry) for entry in (*self.entries, *new)]
        changed = [now for now, was in zip_longest(entries, self.entries) if now is not was]
        contents = {entry.key: log.encode(entry) for entry in changed}
        db.executemany("INSERT OR REPLACE INTO log_entries VALUES (?, ?)", contents.items())
        self._held |= contents
        self.entries, self.merged = entries, Merged(entries)
        _Follower(db, before, self.merged).follow(new, self.machine)

    def _note_answers_and_projects(self, arrived: Sequence[Entry]) -> None:
        projects = known_projects.rightful(each for entry in self.entries for each in entry.projects)
        for scope, instead in known_projects.make_room(self._workspace, self._db, projects).items():
            self._move_own_facts(scope, instead)
        known_projects.link(self._db, ((each.scope, each.remote, each.first_commit or "") for each in projects))
        for item, kind in (each for entry in arrived for each in entry.rejected):
            proposals.note_rejected(self._db, item, kind)

    def _move_own_facts(self, scope: str, instead: str) -> None:
        """Only the machine that learned a fact knows which of two projects with one name it is about."""
        editor = Editor(self._db, runs.start(self._db, changes.SYNC))
        for fact in store.facts(self._db, scope=scope, statuses=get_args(Status)):
            history = self.merged.history.get(fact.id)
            if not history or history[0].entry.machine == self.machine:
                editor.update(fact.id, scope=instead)
        runs.finish(self._db, editor.run, "complete")


class _Follower:
    """Brings the store from one merged state to the next, as a run like any other."""

    def __init__(self, db: sqlite3.Connection, before: Merged, after: Merged) -> None:
        self._db, self._before, self._after = db, before, after

    def follow(self, new: Sequence[Entry], machine: str) -> None:
        db, before, after = self._db, self._before, self._after
        self._editor = Editor(db, runs.start(db, changes.SYNC))
        cursor = changes.latest(db)
        for entry in new:
            self._forget(entry.forgetting, is_ours=entry.machine == machine)
        hidden = {key for _, key in forgotten_elsewhere(db)}
        for id in before.versions.keys() - after.versions.keys() - hidden:
            self._remove(id)
        differing = [each for id, each in after.versions.items() if each != before.versions.get(id)]
        for version, fact in sorted(((each, each.fact) for each in differing if each.fact), key=lambda p: p[1].day):
            self._put(version, fact)
        hosts = {key: entry.host for entry in new for cites in entry.cites.values() for key in cites}
        for fact in after.facts():
            self._set_evidence(fact, hosts)
        if changes.latest(db) == cursor:
            db.execute("DELETE FROM runs WHERE id = ?", (self._editor.run,))
        else:
            runs.finish(db, self._editor.run, "complete")

    def _forget(self, forgetting: Forgetting, *, is_ours: bool) -> None:
        """The fact leaves learned.md and recall now. Its words stay until `forget` has found their traces by them."""
        db = self._db
        for id in set(forgetting.ids) - self._after.versions.keys():
            if fact := store.get(db, id):
                self._editor.revise("retire", fact.id, {"status": "retired"})
            if fact or (changes.history(db, id) and not erasure.forgotten_in(db, id)):
                db.execute("INSERT OR IGNORE INTO forgotten_elsewhere VALUES ('fact', ?)", (id,))
        if not is_ours:
            sessions = [each[2:] for each in forgetting.kept_out if each[:2] == ("key", "session") and len(each) == 3]
            db.executemany("INSERT OR IGNORE INTO forgotten_elsewhere VALUES ('session', ?)", sessions)
            forgotten.keep_out(db, forgetting.kept_out)

    def _remove(self, id: str) -> None:
        for each in store.evidence(self._db, id):
            changes.apply(self._db, self._editor.run, "remove", "evidence", id, None, each.turn_key)
        changes.apply(self._db, self._editor.run, "remove", "facts", id, None)

    def _put(self, version: Version, fact: Fact) -> None:
        db, old = self._db, store.get(self._db, fact.id)
        note_erased(db, "fact", fact.id)  # it was told again since
        columns = store.to_columns(store.fields_of(fact))
        if old is None:
            action, line, columns = "add", version.line, columns | {"claim": version.claim}
        else:
            is_edit = fact.origin == "user" and _stated(fact) != _stated(old)
            action = "edit" if is_edit else _ACTIONS.get(fact.status, "update") if old != fact else changes.RESTYLE
            own = lines.amend(store.line(db, fact.id), old, fact)  # it may hold what is not shared
            line = own if shareable(fact, own) == version.line else version.line
        changes.apply(db, self._editor.run, action, "facts", fact.id, columns | {"line": json.dumps(line)})

    def _set_evidence(self, fact: Fact, hosts: Mapping[str, str]) -> None:
        """A turn's words stay on its machine. Here, the fact that was checked against them stands in."""
        was = self._before.evidence.get(fact.id, {}) if fact.id in self._before.versions else {}
        now = self._after.evidence.get(fact.id, {})
        for key in was.keys() - now.keys():
            changes.apply(self._db, self._editor.run, "evidence", "evidence", fact.id, None, key)
        if gained := {key: cite for key, cite in now.items() if key not in was}:
            quotes = {key: f"{store.SAID_ON}{hosts.get(key, 'another machine')}] {fact.statement}" for key in gained}
            # A twin that was folded in may have the words.
            quotes |= {each.turn_key: each.text for each in store.quotes_of_turns(self._db, gained) if each.is_verbatim}
            evidence = [Evidence(key, cite.source, cite.role, cite.at, quotes[key]) for key, cite in gained.items()]
            self._editor.add_evidence(fact.id, evidence)


def shareable(fact: Fact, line: str) -> str:
    """The line as it is, unless it has a secret or a private span, or means something else outside its list."""
    plain = lines.render(fact)
    if line == plain:
        return line
    reading = lines.read(line, fact.day, fact.day)
    stands_alone = line == line.lstrip() and reading is not None and reading.fact.statement == fact.statement
    return line if stands_alone and line == redact(without_private(storable(line))) else plain


def spend_of(entries: Iterable[Entry], machine: str) -> dict[str, int]:
    own = sorted((entry for entry in entries if entry.machine == machine), key=lambda entry: entry.number)
    return {day: amount for entry in own for day, amount in entry.spent.items()}


def _stated(fact: Fact) -> list[object]:
    return [getattr(fact, name) for name in lines.STATED]


def _random_name(size: int) -> str:
    return os.urandom(size).hex()
