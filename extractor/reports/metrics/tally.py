"""What the store holds for the metrics, up to a day. Days are those of the turns, in the workspace's time zone."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from extractor.core import clock, runs
from extractor.core.database import transaction
from extractor.core.records import Fact
from extractor.core.settings import Settings
from extractor.core.terminal import progress_bar
from extractor.jobs.report import HOST_AGENT
from extractor.memory import store
from extractor.memory.markdown import lines
from extractor.memory.rejections import REPEAT

# Each extraction, paired with each transcript day up to :day that it read.
_RUNS_AND_DAYS = "runs, json_each(details, '$.dates') AS read WHERE command = 'extract' AND read.value <= :day"
_MADE_BY_DREAMS = """SELECT changes.id FROM runs JOIN changes ON run = runs.id
                     WHERE command = 'dream' AND target = 'facts' AND before IS NULL"""

SAMPLE = 100  # about half a minute's work, once; it tells a share near the target to within 6 points


class Recall(NamedTuple):
    fact_id: str
    day: date


@dataclass(frozen=True, slots=True)
class Tally:
    as_of: date
    began: date | None  # the day of the first extraction, which may have read much older days
    cap: int
    facts: list[Fact]  # all that have a line, or ever had one
    written: list[Fact]  # those that an extraction wrote, ours or the one that an adopted file comes from
    thrown_out: set[str]  # ids, among `written`
    rechecked: int  # how many of the others
    flagged: set[str]
    cycles: list[date]  # the transcript days that were read
    rejections: Counter[str]  # by gate
    surfaced: list[Recall]
    cited: list[Recall]
    spend: Counter[date]  # micro-dollars, by budget day


def take_tally(db: sqlite3.Connection, settings: Settings, as_of: date) -> Tally:
    day = as_of.isoformat()
    facts = _facts_ever_in_the_file(db, day)
    merged = {id for (id,) in db.execute(_MADE_BY_DREAMS)}
    written = [fact for fact in facts if _was_extracted(fact) and fact.id not in merged]
    # To delete a line that is marked as out of date is tidying, and no judgement on the extraction.
    thrown_out = {fact.id for fact in written if fact.status == "retired" and not fact.superseded_on}
    rechecked = sample([fact for fact in written if fact.id not in thrown_out], settings)
    gates = db.execute(
        "SELECT gate, count(*) FROM rejections WHERE day <= ? AND gate != ? GROUP BY gate", (day, REPEAT)
    )
    return Tally(
        as_of=as_of,
        began=began.astimezone(settings.timezone).date() if (began := runs.first_start(db, "extract")) else None,
        cap=settings.cap,
        facts=facts,
        written=written,
        rejections=Counter(dict(gates)),
        thrown_out=thrown_out,
        rechecked=len(rechecked),
        flagged=flagged(db, rechecked),
        cycles=sorted(_days_read(db, day) | {fact.day for fact in written}),
        surfaced=_recalls(db, "surfaced", as_of, settings.timezone),
        cited=_recalls(db, "cited", as_of, settings.timezone),
        spend=_spend(db, as_of, settings.timezone),
    )


def _facts_ever_in_the_file(db: sqlite3.Connection, day: str) -> list[Fact]:
    rows = db.execute(
        """SELECT * FROM facts WHERE day <= ? AND status != 'pending'
           AND NOT (status = 'retired' AND id IN (SELECT id FROM changes WHERE action = 'reject')) ORDER BY number""",
        (day,),
    )
    return [store.fact_from_row(row) for row in rows]


def _was_extracted(fact: Fact) -> bool:
    """A person's own note states neither a source nor a confidence."""
    return fact.origin != "synthesis" and (bool(fact.source) or fact.confidence != lines.OWN_WORD)


def _days_read(db: sqlite3.Connection, day: str) -> set[date]:
    """A host agent reads a day without our seeing it, so its report counts even if it finishes no turn."""
    rows = db.execute(
        f"""SELECT day FROM progress WHERE state = 'done' AND day <= :day UNION SELECT day FROM progress WHERE day IN (
                SELECT read.value FROM {_RUNS_AND_DAYS} AND json_extract(details, '$.model') = :host)""",
        {"day": day, "host": HOST_AGENT},
    )
    return {date.fromisoformat(each) for (each,) in rows}


def _recalls(db: sqlite3.Connection, kind: str, as_of: date, zone: tzinfo) -> list[Recall]:
    rows = db.execute(
        "SELECT fact_id, at FROM recalls WHERE kind = ? AND at < ? AND fact_id IN (SELECT id FROM facts)",
        (kind, _end_of(as_of, zone)),
    )
    return [Recall(id, _day_of(at, zone)) for id, at in rows]


def _spend(db: sqlite3.Connection, as_of: date, zone: tzinfo) -> Counter[date]:
    """A backfill's cost belongs with its facts, although it was paid later."""
    rows = db.execute(
        f"""SELECT charged_at, amount FROM ledger WHERE amount != 0 AND purpose IS NOT 'eval'
            AND (charged_at < :end OR run IN (SELECT runs.id FROM {_RUNS_AND_DAYS}))""",
        {"day": as_of.isoformat(), "end": _end_of(as_of, zone)},
    )
    spend = Counter[date]()
    for at, amount in rows:
        spend[_day_of(at, zone)] += amount
    return +spend  # without the days that come to nothing


def _end_of(day: date, zone: tzinfo) -> str:
    return clock.stamp(clock.start_of(day + timedelta(days=1), zone))


def _day_of(stamp: str, zone: tzinfo) -> date:
    return datetime.fromisoformat(stamp).astimezone(zone).date()


def sample(facts: Sequence[Fact], settings: Settings) -> list[Fact]:
    """Ids are hashes, so the lowest are a random sample that stays much the same. A report downloads no model."""
    if not settings.small_models or not facts:
        return []
    from extractor.verify import entailment

    return sorted(facts, key=lambda fact: fact.id)[:SAMPLE] if entailment.converted_path().exists() else []


def flagged(db: sqlite3.Connection, facts: Sequence[Fact]) -> set[str]:
    """The ids of those that the local judge would not write. This covers lines that no judge ever saw, too."""
    known = dict(db.execute("SELECT fact_id, digest FROM rechecks"))
    due = [(fact, digest) for fact in facts if known.get(fact.id) != (digest := store.short_hash(fact.statement))]
    if due:
        from extractor.verify import entailment
        from extractor.verify.local_judge import reads_as_progress

        rows = []
        with progress_bar("Checking facts again", len(due)) as advance:
            for fact, digest in due:
                rows.append((fact.id, digest, reads_as_progress(entailment.load(), fact)))
                advance(1)
        with transaction(db):
            db.executemany("INSERT OR REPLACE INTO rechecks VALUES (?, ?, ?)", rows)
    return {id for (id,) in db.execute("SELECT fact_id FROM rechecks WHERE flagged")} & {fact.id for fact in facts}
