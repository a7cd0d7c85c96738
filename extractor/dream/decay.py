"""Decay, the step that uses no model.

It acts on replaced facts, rates every fact's freshness, moves its standing towards that rating once a day, and writes
what needs a person into the gap map.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from extractor.core import files, system
from extractor.core.database import transaction
from extractor.core.records import Evidence, Fact
from extractor.core.settings import ARCHIVE, TEMPORAL_UPDATE, DreamSettings, Settings
from extractor.core.workspace import Workspace
from extractor.dream.night import Night
from extractor.dream.report import GAP_MAP, STALENESS_MAP, Decayed, Operation, add_to_totals
from extractor.dream.reverification import compare_cited_turns
from extractor.memory import proposals, standings, store, usage
from extractor.memory.markdown.escaping import escape
from extractor.memory.standings import Freshness
from extractor.memory.store import IN_FILE

_VERDICT_HOLDS = timedelta(days=30)  # or the same facts would be the stalest every night
_BASES: dict[Freshness, float] = {
    "FRESH": 1.0,
    "AGING": 0.7,
    "STALE": 0.3,
    "NEEDS_REVERIFICATION": 0.2,
    "EXPIRED": 0.0,
    "SUPERSEDED": 0.0,
}


_ANOTHER_OCCASION = timedelta(hours=12)  # in one session, which can run for months

Severity = Literal["Critical", "High", "Medium"]
_SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Rated(NamedTuple):
    """A fact in learned.md, as decay leaves it."""

    id: str
    subject: str
    statement: str
    scope: str
    freshness: Freshness
    standing: float
    seen: date  # its last evidence or use
    outdated: bool  # made under an older fact schema


class Finding(NamedTuple):
    severity: Severity
    kind: str
    fact: Rated
    problem: str
    answer: Literal["confirm", "archive"]  # the `extractor review` action that clears it


def decay(night: Night) -> None:
    db, today = night.db, night.today
    compare_cited_turns(night.workspace, db, today)
    with transaction(db):
        rated, moved = _rate(db, night.workspace.settings, today)
        findings = _findings(rated, night.settings)
        new, acted_on = standings.replace_findings(db, {(each.fact.id, each.kind) for each in findings})
        ratings = dict(Counter(str(fact.freshness) for fact in rated).most_common())
        decayed = Decayed(len(rated), moved, ratings, len(findings), new, acted_on)
        add_to_totals(db, today, decayed)
    night.report.decay = decayed
    if not night.plan.dry_run:
        _write_map(night.workspace.private / STALENESS_MAP, _staleness(today, rated, proposals.cross_references(db)))
        _write_map(night.workspace.private / GAP_MAP, _gaps(night.workspace, today, findings))


def _rate(db: sqlite3.Connection, settings: Settings, today: date) -> tuple[list[Rated], int]:
    """Returns the facts that have a line, and how many standings took today's step."""
    is_new_day = db.execute("INSERT OR IGNORE INTO decay_days VALUES (?, 0, 0, 0)", (today.isoformat(),)).rowcount
    used, rate = days_used(db, settings.timezone), settings.dream.decay_rate
    rated, updates, moved = [], [], 0
    for row in standings.to_rate(db):
        seen = _last_seen(row, used.get(row["id"]), settings.timezone)
        freshness = _freshness(row, today, seen, settings.dream)
        standing = row["confidence"] if row["standing"] is None else row["standing"]
        if is_new_day or row["standing"] is None:
            standing = round((1 - rate) * standing + rate * _BASES[freshness], 6)
            moved += row["status"] in IN_FILE
        if (freshness, standing) != (row["freshness"], row["standing"]):
            updates.append((row["id"], freshness, standing))
        if row["status"] in IN_FILE:
            statement = f"{row['subject']} {row['predicate']} {row['object']}".strip()
            rated.append(
                Rated(row["id"], row["subject"], statement, row["scope"], freshness, standing, seen, row["outdated"])
            )
    standings.save(db, updates)
    return rated, moved


def days_used(db: sqlite3.Connection, zone: tzinfo) -> dict[str, date]:
    """When each fact was last used. A merged fact has the uses of those that went into it."""
    used = {id: at.astimezone(zone).date() for id, at in usage.last_used(db).items()}
    for id, heir in store.merged(db).items():
        if id in used:
            used[heir] = max(used[id], used.get(heir, date.min))
    return used


def prune_candidates(night: Night) -> Iterator[tuple[Fact, str]]:
    """Stalest first, each with its freshness."""
    db, settings = night.db, night.settings
    used = days_used(db, night.workspace.settings.timezone)
    weakest = standings.weakest(db, settings.prune_below, not_kept_after=night.today - _VERDICT_HOLDS)
    for fact, freshness in weakest:
        in_use = (night.today - used.get(fact.id, date.min)).days < settings.in_use_days
        if not (in_use or fact.id in night.excluded or proposals.was_made(db, proposals.item_id(ARCHIVE, [fact.id]))):
            yield fact, freshness


def _last_seen(row: sqlite3.Row, used: date | None, zone: tzinfo) -> date:
    cited = row["cited"] and datetime.fromisoformat(row["cited"]).astimezone(zone).date()
    confirmed = row["confirmed"] and date.fromisoformat(row["confirmed"])
    return max(day for day in (date.fromisoformat(row["day"]), cited, confirmed, used) if day)


def _freshness(row: sqlite3.Row, today: date, seen: date, settings: DreamSettings) -> Freshness:
    if row["superseded_on"]:
        return "SUPERSEDED"
    if row["until"] and date.fromisoformat(row["until"]) < today:
        return "EXPIRED"
    if row["changed"] and row["origin"] != "user":  # a line that the user has reworded rests on their word
        return "NEEDS_REVERIFICATION"
    age = (today - seen).days
    if row["rule"] or age < settings.fresh_days:
        return "FRESH"
    return "AGING" if age < settings.aging_days else "STALE"


# Findings: what needs a person, and the answer that settles each case.


def _findings(rated: Sequence[Rated], settings: DreamSettings) -> list[Finding]:
    """Most severe first, and then as in `rated`."""
    current = [fact for fact in rated if fact.freshness != "SUPERSEDED"]
    found = [*(finding for fact in current for finding in _of_fact(fact, settings)), *_of_subjects(current)]
    return sorted(found, key=lambda finding: _SEVERITIES.index(finding.severity))


def _of_fact(fact: Rated, settings: DreamSettings) -> Iterator[Finding]:
    if fact.freshness == "EXPIRED":
        yield Finding("Critical", "EXPIRED", fact, "Its last day has passed, and nothing has replaced it.", "archive")
        return
    if fact.freshness == "NEEDS_REVERIFICATION":
        yield Finding("High", "NEEDS_REVERIFICATION", fact, "The lines that it cites have changed.", "confirm")
    if fact.standing < settings.weak_below:
        problem = f"Its standing is {fact.standing:.2f}, and it was last said or used on {fact.seen}."
        yield Finding("High", "LOW_STANDING", fact, problem, "confirm")
    if fact.outdated:
        yield Finding("High", "NEEDS_REBUILD", fact, "It was made under an older fact schema.", "confirm")


def _of_subjects(current: Sequence[Rated]) -> Iterator[Finding]:
    subjects = defaultdict(list)
    for fact in current:
        if fact.freshness != "EXPIRED":  # those have their finding
            subjects[fact.scope, fact.subject.casefold()].append(fact)
    for facts in subjects.values():
        if not any(fact.freshness in ("FRESH", "AGING") for fact in facts):
            problem = "Its subject has no FRESH or AGING fact, and this is the latest."
            yield Finding("Medium", "COVERAGE_GAP", max(facts, key=lambda fact: fact.seen), problem, "confirm")


# The maps. A fact's words stand only on lines that also hold its id, so that `forget` finds them.


def _write_map(path: Path, lines: Iterable[str]) -> None:
    content = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    if not path.exists() or path.read_bytes() != content:
        files.replace_file(path, content)


def _staleness(today: date, rated: Sequence[Rated], related: Mapping[str, Sequence[str]]) -> Iterator[str]:
    yield f"# Staleness map\n\nEvery fact in learned.md as of {today}, worst first.\n"
    yield "| Id | Freshness | Standing | Last said or used | Fact | Related |\n|---|---|---|---|---|---|"
    for fact in sorted(rated, key=lambda fact: (_BASES[fact.freshness], fact.standing, fact.seen)):
        text, others = escape(fact.statement), " ".join(related.get(fact.id, ()))
        yield f"| {fact.id} | {fact.freshness} | {fact.standing:.2f} | {fact.seen} | {text} | {others} |"


def _gaps(workspace: Workspace, today: date, findings: Sequence[Finding]) -> Iterator[str]:
    yield f"# Gap map\n\nAs of {today}."
    if not findings:
        yield "No findings."
        return
    yield "Each Action clears its finding. Where a fact no longer holds, write `archive` in place of `confirm`."
    where = system.command_line([str(workspace.root)])
    for severity, group in groupby(findings, key=lambda finding: finding.severity):
        yield f"\n## {severity}\n"
        for _, kind, fact, problem, answer in group:
            yield f"- {kind} {fact.id}: {escape(fact.statement)}\n  {problem}"
            yield f"  **Action**: `extractor review {answer} {fact.id} --workspace {where}`"


# What follows from a fact's having been replaced.


def mark_undermined(night: Night) -> None:
    """A synthesis holds only while the facts that it was drawn from do."""
    if _undermined(night.db):
        with night.memory.change(night.run) as editor:
            marked = [
                editor.supersede(id, by=support.superseded_by, on=support.superseded_on or night.today)
                for id, support in _undermined(night.db).items()  # now under the lock
            ]
        reason = "a fact that it rests on was replaced"
        night.report.operations += [Operation(TEMPORAL_UPDATE, "applied", [fact], reason) for fact in marked]


def archive_confirmed(night: Night) -> None:
    """The first contradiction only marks a line. It leaves once its successor has been said again, independently."""
    if _confirmed_as_superseded(night):
        with night.memory.change(night.run) as editor:
            archived = [editor.archive(fact.id) for fact in _confirmed_as_superseded(night)]  # now under the lock
        reason = "its successor was confirmed a second time"
        night.report.operations += [Operation(ARCHIVE, "applied", [fact], reason) for fact in archived]


def _undermined(db: sqlite3.Connection) -> dict[str, Fact]:
    """For each synthesis, a fact under it that was replaced."""
    supports = proposals.synthesis_supports(db)
    merged = store.merged(db) if supports else {}
    facts = ((id, store.get(db, store.last_heir(support, merged))) for id, support in supports)
    return {id: fact for id, fact in facts if fact and fact.superseded_on}


def _confirmed_as_superseded(night: Night) -> list[Fact]:
    db, zone, today = night.db, night.workspace.settings.timezone, night.today
    merged, due = store.merged(db), []
    for fact in standings.replaced(db):
        own = {each.turn_key for each in store.evidence(db, fact.id)}
        since = [
            each
            for each in store.evidence(db, store.last_heir(fact.superseded_by or "", merged))
            if each.turn_key not in own and (fact.superseded_on or fact.day) <= each.at.astimezone(zone).date() <= today
        ]
        if _is_said_twice(since):
            due.append(fact)
    return due


def _is_said_twice(oldest_first: Sequence[Evidence]) -> bool:
    sessions = {each.source.rpartition(":")[0] for each in oldest_first}
    return len(sessions) > 1 or (bool(sessions) and oldest_first[-1].at - oldest_first[0].at >= _ANOTHER_OCCASION)
