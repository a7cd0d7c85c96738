"""What the store holds for the metrics, up to a day. Days are those of the turns, in the workspace's time zone."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from extractor.core import clock, runs
from extractor.core.records import Fact
from extractor.core.settings import Settings
from extractor.core.terminal import progress_bar
from extractor.jobs.report import HOST_AGENT
from extractor.memory import offers, totals, usage
from extractor.memory.markdown import lines

# Each extraction, paired with each transcript day up to :day that it read.
_RUNS_AND_DAYS = "runs, json_each(details, '$.dates') AS read WHERE command = 'extract' AND read.value <= :day"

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
    offered: int  # facts that came with a prompt
    offered_used: int
    spend: Counter[date]  # micro-dollars, by budget day
    stages: dict[str, int]  # the same, by what it was spent on


def take_tally(db: sqlite3.Connection, settings: Settings, as_of: date) -> Tally:
    facts, merged = totals.ever_in_the_file(db, as_of), totals.made_by_dreams(db)
    written = [fact for fact in facts if _was_extracted(fact) and fact.id not in merged]
    # To delete a line that is marked as out of date is tidying, and no judgement on the extraction.
    thrown_out = {fact.id for fact in written if fact.status == "retired" and not fact.superseded_on}
    rechecked = _sample([fact for fact in written if fact.id not in thrown_out], settings)
    offered, offered_used = offers.count_at_prompts(db, _end_of(as_of, settings.timezone))
    spend, stages = _spend(db, as_of, settings.timezone)
    return Tally(
        as_of=as_of,
        began=began.astimezone(settings.timezone).date() if (began := runs.first_start(db, "extract")) else None,
        cap=settings.cap,
        facts=facts,
        written=written,
        rejections=totals.rejections_by_gate(db, as_of),
        thrown_out=thrown_out,
        rechecked=len(rechecked),
        flagged=_flagged(db, rechecked),
        cycles=sorted(_days_read(db, as_of.isoformat()) | {fact.day for fact in written}),
        surfaced=_recalls(db, "surfaced", as_of, settings.timezone),
        cited=_recalls(db, "cited", as_of, settings.timezone),
        offered=offered,
        offered_used=offered_used,
        spend=spend,
        stages=stages,
    )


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


def _recalls(db: sqlite3.Connection, use: usage.Use, as_of: date, zone: tzinfo) -> list[Recall]:
    return [Recall(id, at.astimezone(zone).date()) for id, at in usage.times(db, use, _end_of(as_of, zone))]


def _spend(db: sqlite3.Connection, as_of: date, zone: tzinfo) -> tuple[Counter[date], dict[str, int]]:
    """By day and by stage. A backfill's cost belongs with its facts, although it was paid later."""
    rows = db.execute(
        f"""SELECT charged_at, purpose, amount FROM ledger WHERE amount != 0 AND purpose IS NOT 'eval'
            AND (charged_at < :end OR run IN (SELECT runs.id FROM {_RUNS_AND_DAYS}))""",
        {"day": as_of.isoformat(), "end": clock.stamp(_end_of(as_of, zone))},
    )
    spend, stages = Counter[date](), Counter[str]()
    for at, purpose, amount in rows:
        stages[purpose] += amount
        spend[datetime.fromisoformat(at).astimezone(zone).date()] += amount
    return +spend, dict((+stages).most_common())  # without what comes to nothing


def _end_of(day: date, zone: tzinfo) -> datetime:
    return clock.start_of(day + timedelta(days=1), zone)


def _sample(facts: Sequence[Fact], settings: Settings) -> list[Fact]:
    """Ids are hashes, so the lowest are a random sample that stays much the same. A report downloads no model."""
    if not settings.small_models or not facts:
        return []
    from extractor.verify import entailment

    return sorted(facts, key=lambda fact: fact.id)[:SAMPLE] if entailment.converted_path().exists() else []


def _flagged(db: sqlite3.Connection, facts: Sequence[Fact]) -> set[str]:
    """The ids of those that, read alone, are only a report of progress. This covers lines that no judge saw, too."""
    if due := totals.due_for_recheck(db, facts):
        from extractor.verify import entailment
        from extractor.verify.local_judge import reads_as_progress

        is_flagged = {}
        with progress_bar("Checking facts again", len(due)) as advance:
            for fact in due:
                is_flagged[fact] = reads_as_progress(entailment.load(), fact)
                advance(1)
        totals.save_rechecks(db, is_flagged)
    return totals.flagged_by_rechecks(db) & {fact.id for fact in facts}
