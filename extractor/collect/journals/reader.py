"""Turns a journal into what a transcript's reader sends, and an assessment. Each is a session of the assistant's."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from hashlib import blake2b
from pathlib import Path

from extractor.collect import instants
from extractor.collect.cleaning.text import clean
from extractor.collect.journals import layout, scoring
from extractor.collect.journals.assessment import Assessment
from extractor.collect.journals.parsing import Journal, read_journal
from extractor.collect.journals.scoring import Score
from extractor.collect.messages import Ending, Heading, Job, Message, Outcome, Portion, Skips, TurnRow
from extractor.core import clock

_DAY_IN_A_NAME = r"(?<!\d)20\d\d-?[01]\d-?[0-3]\d(?!\d)"
_CLOCK_SLACK = timedelta(days=1)  # local time is often written as if it were UTC


def read(job: Job, skill: Path) -> Iterator[Message | Assessment]:
    """Whatever its day, because a nightly run takes up every journal that no run has taken."""
    path = Path(job.path)
    try:
        journal = read_journal(path)
    except FileNotFoundError:
        yield Outcome(job.path, warnings=(f"{path} went away while it was being read. Run again to find it.",))
        return
    except OSError as error:
        yield Outcome(job.path, error=f"Cannot read {path}: {error.strerror}. Check its permissions.")
        return
    assessment = _assess(job, skill, journal)
    session, at = assessment.session, assessment.at
    day = instants.from_micros(at).astimezone(job.zone).toordinal()
    rows = list(_rows(journal, session, at, day)) if journal and assessment.verdict != "skip" else []
    heading = Heading(session, layout.PROGRAM, skill.name, "", "", at, rows[0][0] if rows else "")
    yield assessment
    yield Portion(job.path, "", heading, rows, [], Ending(1, b"", {day: (True, _skips(assessment))}))
    yield Outcome(job.path, ("",))


def _assess(job: Job, skill: Path, journal: Journal | None) -> Assessment:
    path = Path(job.path)
    session, is_scan = layout.session_of(skill, path), layout.is_scan(skill.name, path.stem)
    score = scoring.score(journal, skill.name, is_scan=is_scan) if journal else Score(0, "unreadable")
    at = _instant(job, [*(journal.times if journal else ()), *map(_dashed, re.findall(_DAY_IN_A_NAME, session))])
    words: list[int] = []
    names: list[str] = []
    if journal and not is_scan:  # a scan names the same things every time
        names = [entity.name for entity in journal.entities if entity.name.lower() != skill.name]
        words = scoring.word_sums(" ".join([journal.text, *names]))
    entities = [sums for name in names if (sums := scoring.word_sums(name))]
    return Assessment(job.path, session, at, is_scan, *score, json.dumps(words), json.dumps(entities))


def _instant(job: Job, written: list[object]) -> int:
    """The first that can be true. A journal with a mistaken year would wait unread until that year came."""
    latest = max(job.first_seen, instants.to_micros(clock.now() + _CLOCK_SLACK))
    found = (instants.read_instant(time, job.zone) for time in written)
    return next((at for at in found if at and at <= latest), job.first_seen)


def _dashed(day: str) -> str:
    digits = day.replace("-", "")
    return f"{digits[:4]}-{digits[4:6]}-{digits[6:]}"


def _rows(journal: Journal, session: str, at: int, day: int) -> Iterator[TurnRow]:
    for line, told in journal.narrative.items():
        if text := clean(told):
            key = blake2b(f"{session} {text}".encode(), digest_size=10).hexdigest()
            yield key, line, at, day, "assistant", text, None


def _skips(assessment: Assessment) -> Skips:
    if assessment.verdict == "file":
        return {}
    reason = "routine scan" if assessment.is_scan else "journal with a low score"
    return {"journal beyond repair" if assessment.verdict == "unreadable" else reason: (1, 1)}
