"""Which facts a question is about, by scope and by day, and the queries that answer from them."""

import json
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from extractor.core.records import MAIN_SCOPE, Fact
from extractor.memory import store
from extractor.memory.exclusion import Excluded

_CURRENT = "status = 'active' AND coalesce(until >= :day, TRUE)"
_BEGUN = "min(date, day) <= :day"  # "we moved in March", said in December, is of March; a plan is of the day it is made
# An archived fact counts if we know when it ended. A merged one is left to the fact that took it in.
_ENDED = "status = 'archived' AND (superseded_on NOT NULL OR until < :today AND superseded_by IS NULL)"
_TRUE_THEN = (
    f"(status IN ('active', 'superseded') OR {_ENDED}) "
    "AND coalesce(superseded_on > :day, TRUE) AND coalesce(until >= :day, TRUE)"
)
_REPLACED = "status IN ('superseded', 'archived') AND superseded_by NOT NULL"  # by a new value, or in a merge
_EVER_TRUE = "status IN ('active', 'superseded', 'archived')"

_FADING_DAYS = 60  # a fact that has gone this long without evidence or a citation is worth half
_PLAIN_LENGTH = 100  # characters; a longer fact takes the room of more than one
# Only the owner's own words make a rule, but any convention is worth knowing before the work starts.
_PRESCRIBES = " OR ".join(
    f"' ' || predicate || ' ' LIKE '% {word} %'" for word in ("must", "should", "never", "always")
)
# A fact matters if it comes up in several sessions, if the user wrote it down, and if it took another's place, since an
# agent may still assume the old value.
# How things are set up is needed every day, and how one fault was fixed hardly ever again.
_USEFULNESS = f"""confidence
    * CASE WHEN {_PRESCRIBES} THEN 2 ELSE 1 END
    / max({_PLAIN_LENGTH}, length(subject || predicate || object))
    * CASE kind WHEN 'config' THEN 1.5 WHEN 'correction' THEN 1.5 WHEN 'solution' THEN 0.8 ELSE 1 END
    * (max(1, (SELECT count(DISTINCT rtrim(source, '0123456789')) FROM evidence WHERE fact_id = id))
        + (origin = 'user' AND source = '')
        + 0.5 * EXISTS (SELECT 1 FROM facts AS old WHERE old.superseded_by = facts.id)
        + (SELECT count(*) FROM recalls WHERE fact_id = id AND kind = 'cited'))
    / ({_FADING_DAYS} + max(0, julianday(:day) - julianday(max(
        day,
        (SELECT coalesce(max(at), '') FROM evidence WHERE fact_id = id),
        (SELECT coalesce(max(at), '') FROM recalls WHERE fact_id = id AND kind = 'cited')
    ))))"""


@dataclass(frozen=True, slots=True)
class Visible:
    """The facts that may be shown in one place."""

    scopes: tuple[str, ...] | None = None  # None: all
    hidden: Excluded = Excluded()  # noqa: RUF009 (it is frozen)
    own: tuple[str, ...] = ()  # the names of the project or agent at hand
    numbers: tuple[int, ...] = ()  # of facts from other scopes that hold here too

    def condition(self) -> tuple[str, dict[str, object]]:
        clauses = ["facts.id NOT IN (SELECT value FROM json_each(:hidden))" if self.hidden.facts else "TRUE"]
        if self.scopes is not None:
            clauses.append(
                "(scope IN (SELECT value FROM json_each(:scopes)) "
                "OR facts.number IN (SELECT value FROM json_each(:also)))"
            )
        values = {"hidden": sorted(self.hidden.facts), "scopes": self.scopes, "also": self.numbers}
        return " AND ".join(clauses), {name: json.dumps(value) for name, value in values.items()}


ANYWHERE = Visible()


@dataclass(frozen=True, slots=True)
class Selection:
    visible: Visible = ANYWHERE
    as_of: date | None = None
    everything: bool = False  # superseded, expired and archived facts too
    with_replaced: bool = False  # those too that another fact has replaced, as a way to that one

    def condition(self, today: date) -> tuple[str, dict[str, object]]:
        """A WHERE clause on `facts`, and its values."""
        clauses = [_EVER_TRUE if self.everything else _TRUE_THEN if self.as_of else _CURRENT]
        clauses = [f"({clauses[0]} OR {_REPLACED})"] if self.with_replaced else clauses
        clauses += [_BEGUN] if self.as_of else []
        within, values = self.visible.condition()
        return " AND ".join([*clauses, within]), values | {"day": str(self.as_of or today), "today": str(today)}


def count_current(db: sqlite3.Connection, visible: Visible, today: date) -> int:
    where, values = Selection(visible).condition(today)
    return int(db.execute(f"SELECT count(*) FROM facts WHERE {where}", values).fetchone()[0])


def count_active(db: sqlite3.Connection, visible: Visible) -> int:
    """About as many as are current, from an index alone."""
    within = "TRUE" if visible.scopes is None else "scope IN (SELECT value FROM json_each(:scopes))"
    query = f"SELECT count(*) FROM facts INDEXED BY facts_by_scope WHERE {within} AND status = 'active'"
    return int(db.execute(query, {"scopes": json.dumps(visible.scopes)}).fetchone()[0]) + len(visible.numbers)


def numbered(db: sqlite3.Connection, numbers: Sequence[int]) -> list[Fact]:
    rows = db.execute("SELECT * FROM facts WHERE number IN (SELECT value FROM json_each(?))", (json.dumps(numbers),))
    return [store.fact_from_row(row) for row in rows]


def most_useful(db: sqlite3.Connection, visible: Visible, today: date, *, rules: bool, limit: int) -> Iterator[Fact]:
    """The current rules, or the other facts. The project's own come first; then those that matter most now."""
    where, values = Selection(visible).condition(today)
    rows = db.execute(
        f"SELECT * FROM facts WHERE {where} AND rule = :rule "
        f"ORDER BY scope IN (SELECT value FROM json_each(:own)) DESC, {_USEFULNESS} DESC, number DESC LIMIT :most",
        values | {"rule": rules, "own": json.dumps(visible.own), "most": min(limit, sys.maxsize)},
    )
    return map(store.fact_from_row, rows)


def with_id(db: sqlite3.Connection, id: str, selection: Selection, today: date) -> list[Fact]:
    where, values = selection.condition(today)
    rows = db.execute(f"SELECT * FROM facts WHERE id = :id AND {where}", values | {"id": id})
    return [store.fact_from_row(row) for row in rows]


def with_id_starting(db: sqlite3.Connection, start: str) -> list[Fact]:
    if len(start) < store.SHORTEST_ID:
        return []
    rows = db.execute("SELECT * FROM facts WHERE id BETWEEN ?1 AND ?1 || '~'", (start,))
    return [store.fact_from_row(row) for row in rows]


def current_for(db: sqlite3.Connection, fact: Fact, visible: Visible, today: date) -> Fact | None:
    """The fact itself, or the last of those that replaced it in turn, if that one may be shown now."""
    id, passed = fact.id, set[str]()
    while id not in passed:
        passed.add(id)
        (id,) = db.execute(f"SELECT superseded_by FROM facts WHERE id = ? AND {_REPLACED}", (id,)).fetchone() or (id,)
    return next(iter(with_id(db, id, Selection(visible), today)), None)


def replaced_by(db: sqlite3.Connection, id: str) -> list[Fact]:
    rows = db.execute("SELECT * FROM facts WHERE superseded_by = ? ORDER BY number", (id,))
    return [store.fact_from_row(row) for row in rows]


def joined_numbers(db: sqlite3.Connection, selection: Selection, today: date) -> str:
    """The selected facts' numbers with commas between, which is ten times as fast as a row each."""
    where, values = selection.condition(today)
    return db.execute(f"SELECT group_concat(rowid) FROM facts WHERE {where}", values).fetchone()[0] or ""


def last_number(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) FROM facts").fetchone()[0])


def scopes_with_facts(db: sqlite3.Connection) -> list[str]:
    return [scope for (scope,) in db.execute("SELECT DISTINCT scope FROM facts ORDER BY scope")]


def has_facts(db: sqlite3.Connection, *scopes: str) -> bool:
    return any(db.execute("SELECT 1 FROM facts WHERE scope = ?", (scope,)).fetchone() for scope in scopes)


def personal_with_any(db: sqlite3.Connection, names: Sequence[str]) -> list[tuple[int, str, bool]]:
    """The personal facts that hold one of these lower-case names, and the rules that the owner wrote into learned.md.

    Each is its number, its statement, and whether it is such a rule.
    """
    return db.execute(
        "SELECT number, statement, is_own_rule FROM (SELECT number, subject || ' ' || predicate || ' ' || object "
        "AS statement, rule AND source = '' AND origin = 'user' AS is_own_rule FROM facts WHERE scope = ?) "
        "WHERE is_own_rule OR EXISTS (SELECT 1 FROM json_each(?) WHERE instr(lower(statement), value))",
        (MAIN_SCOPE, json.dumps(names)),
    ).fetchall()
