"""Turns a journal into what a transcript's reader sends, and an assessment. Each is a session of the assistant's."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from hashlib import blake2b
from pathlib import Path

from extractor.agents.shared.names import safe_name
from extractor.collect import instants
from extractor.collect.cleaning.text import clean
from extractor.collect.journals import layout, scoring
from extractor.collect.journals.parsing import LARGEST_BYTES, Journal, read_journal
from extractor.collect.journals.scoring import Score
from extractor.collect.messages import (
    ONLY_COPY,
    Assessment,
    Ending,
    Message,
    Outcome,
    Portion,
    SessionInfo,
    Task,
    TurnRow,
)
from extractor.collect.skips import LARGE_JOURNAL, Skips
from extractor.core import clock

_DAY_IN_A_NAME = r"(?<!\d)(20\d\d)-?([01]\d)-?([0-3]\d)(?!\d)"
_CLOCK_SLACK = timedelta(days=1)  # local time is often written as if it were UTC


def read_as_session(task: Task, skill: Path) -> Iterator[Message]:
    """Whatever its day, because a nightly run takes up every journal that no run has taken."""
    journal = read_journal(Path(task.path))
    assessment = _assess(task, skill, journal)
    session, at = assessment.session, assessment.at
    day = instants.day_of(at, task.zone).toordinal()
    rows = list(_rows(journal, session, at, day)) if journal and assessment.verdict != "skip" else []
    first_key = rows[0][0] if rows else ""
    info = SessionInfo(session, layout.PROGRAM, safe_name(skill.name), "", "", at, first_key)
    ending = Ending(first_line=1, bookmark=b"", skips={day: _skips(task, assessment)}, partial_days=set())
    yield assessment
    yield Portion(task.source, ONLY_COPY, info, rows, [], ending)
    yield Outcome(task.source, (ONLY_COPY,))


def _assess(task: Task, skill: Path, journal: Journal | None) -> Assessment:
    path = Path(task.path)
    session, is_scan = layout.session_of(skill, path), layout.is_scan(skill.name, path.stem)
    score = scoring.score(journal, skill.name, is_scan=is_scan) if journal else Score(0, "unreadable")
    days_in_its_name = ["-".join(parts) for parts in re.findall(_DAY_IN_A_NAME, session.partition("~")[0])]
    at = _instant(task, [*(journal.times if journal else ()), *days_in_its_name])
    words: list[int] = []
    names: list[str] = []
    if journal and not is_scan:  # a scan names the same things every time
        names = [entity.name for entity in journal.entities if entity.name.lower() != skill.name]
        words = scoring.word_sums(" ".join([journal.text, *names]))
    entities = [sums for name in names if (sums := scoring.word_sums(name))]
    return Assessment(task.source, session, at, is_scan, *score, json.dumps(words), json.dumps(entities))


def _instant(task: Task, written: list[object]) -> int:
    """The first that can be true. A journal with a mistaken year would wait unread until that year came."""
    latest = max(task.first_seen, instants.to_micros(clock.now() + _CLOCK_SLACK))
    found = (instants.read_instant(time, task.zone) for time in written)
    return next((at for at in found if at and at <= latest), task.first_seen)


def _rows(journal: Journal, session: str, at: int, day: int) -> Iterator[TurnRow]:
    for line, told in journal.narrative.items():
        if text := clean(told):
            key = blake2b(f"{session} {text}".encode(), digest_size=10).hexdigest()
            yield TurnRow(key, line, at, day, "assistant", text)


def _skips(task: Task, assessment: Assessment) -> Skips:
    if assessment.verdict == "file":
        return {}
    if assessment.verdict == "unreadable":
        reason = LARGE_JOURNAL if task.size > LARGEST_BYTES else "journal beyond repair"
    else:
        reason = "routine scan" if assessment.is_scan else "journal with a low score"
    return {reason: (1, 1)}
