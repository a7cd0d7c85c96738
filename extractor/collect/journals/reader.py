"""Reads a journal, scores it without a model, and turns it into a session of the assistant's.

Models write these files by hand, so they have no one shape and many are broken. A score goes by what a journal tells,
never by the names of its keys.
"""

import codecs
import json
import re
import zlib
from collections.abc import Iterator
from datetime import timedelta
from hashlib import blake2b
from itertools import count
from pathlib import Path
from typing import NamedTuple

from extractor.agents.shared.lines import encoding_of
from extractor.agents.shared.names import safe_name
from extractor.collect import instants
from extractor.collect.cleaning import clean
from extractor.collect.conversation.off_record import without_private
from extractor.collect.detection import decode_leniently
from extractor.collect.journals import layout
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
    Verdict,
)
from extractor.collect.skips import LARGE_JOURNAL, Skips
from extractor.core import clock

LARGEST_BYTES = 2**20
_LONGEST_REPAIRED = 2**16  # characters; on unclosed brackets the repairing library takes 0.1 ms for each
_MOST_PASSAGES_PLACED = 1_000  # each may cost a search of the whole file
_OPENING = 60  # characters by which a passage is found again in the file
_NARRATIVE = (
    "summary", "description", "reasoning_summary", "notes", "diagnosis", "analysis", "report", "text", "content"
)  # fmt: skip
# What a skill ran, was given or fetched is not its own account.
_COPIED = r"(?:^|_)(?:command|cmd|prompt|query|input|output|stdout|stderr|error|traceback|body|snippet|raw|quote)s?$"
_PROSE = r"(?<!\S)(?:[^\W\d_]++[,.;:'’-]?\w?\s++){5}[^\W\d_]|[\u3040-\u9fff]{12}"
_TIMES = ("timestamp_start", "started_at", "timestamp", "ts", "timestamp_end", "completed_at", "created_at", "date")

_FILE_FROM, _RECIRCULATE_FROM = 5, 3
_LONG, _SHORT = 500, 300  # characters
_ONLY_METRICS = -3
_POINTS = {
    "lesson": 4,
    "decision": 3,
    "action": 3,
    "entities": 2,
    "blocker": 2,
    "across skills": 2,
    "adaptation": 2,
    "long": 1,
}
_CUES = {
    "lesson": r"lessons?|learn(?:ed|t|ings?)|correct(?:ed|ions?)|mistake[ns]?|should(?:n't| not)? have|next time"
    r"|root cause|turn(?:ed|s) out|workaround|fixed|the fix|resolved|(?:was|were) wrong",
    "decision": r"decid(?:e[ds]?|ing)|decisions?|chosen?|opted|adopted|agreed|settled on|switched|approved|rejected"
    r"|from now on|going forward",
    "blocker": r"block(?:ed|ers?|ing|s)|stuck|fail(?:ed|s|ing|ures?)|unavailable|cannot|could not|unable to|timed out"
    r"|outage|rate.limit(?:ed)?",
    "across skills": r"(?:cross|inter).skill|(?:across|between) (?:\w+ )?skills|hand(?:ed)?.?off|coordinated",
    "adaptation": r"adapt(?:ed|ing|ations?)|adjust(?:ed|ments?)|customi[sz]ed|(?:fell|falls?) back|worked around|tuned",
}
# "No new lessons" and "failures: 0" are how a routine run says that nothing happened.
_DENIED = (
    r"\b(?:no|(?<!ould )not|none|nothing|never|without|zero|(?<![.,:])0)(?: (?:[\w-]{1,30},? ){0,5}?n?or\b)?"
    r"(?: (?!(?:and|but|so|because|we|i)\b)[\w-]{1,30}){1,3}"
    r"|\b\w{1,30}(?: \w{1,30})? ?[:=] ?(?:0(?![.,:]?\d)|none)\b"
)
# A scan counts what it has dealt with ("3 issues resolved"), which is neither a lesson nor a decision.
_TALLIED = r"\b(?:fixed|resolved|corrected|approved|rejected)\b"

_DAY_IN_A_NAME = r"(?<!\d)(20\d\d)-?([01]\d)-?([0-3]\d)(?!\d)"
_CLOCK_SLACK = timedelta(days=1)  # local time is often written as if it were UTC


class Entity(NamedTuple):
    name: str
    type: str


class Journal(NamedTuple):
    narrative: dict[int, str]  # by the line on which it begins
    types: list[str]
    entities: list[Entity]
    times: list[object]  # as written, the most telling first

    @property
    def text(self) -> str:
        return "\n".join(self.narrative.values())


def read_journal(path: Path) -> Journal | None:
    """None if it is too large or beyond repair."""
    with path.open("rb") as file:
        data = file.read(LARGEST_BYTES + 1)
    if len(data) > LARGEST_BYTES:
        return None
    text = _decode(data)
    try:
        records = [_lower_keys(each) for each in _parse(text) if isinstance(each, dict)]
    except (ValueError, RecursionError):
        return None
    if not records:
        return None
    values = list(_values(records))
    heads = [head for each in records for head in (_lower_keys(each.get("run_identity")), each)]
    return Journal(
        narrative=_narrative([(key, value) for key, value in values if isinstance(value, str)], text),
        types=[_stripped(head[key]).lower() for head in heads for key in ("journal_type", "type") if key in head],
        entities=[entity for key, value in values if key == "entities_observed" and (entity := _entity(value))],
        times=[head[key] for key in _TIMES for head in heads if key in head],
    )


def _decode(data: bytes) -> str:
    encoding = encoding_of(data)
    is_utf8 = encoding.startswith("utf-8")
    text = decode_leniently(data.removeprefix(codecs.BOM_UTF8)) if is_utf8 else data.decode(encoding, errors="replace")
    return re.sub(r"\r\n?", "\n", text)


def _parse(text: str) -> list[object]:
    """The one object, or an array's items, or objects that were appended to one another."""
    try:
        documents = [json.loads(text, strict=False, object_pairs_hook=_with_repeats)]
    except ValueError:
        if len(text) > _LONGEST_REPAIRED:
            raise
        import json_repair

        # Of appended objects the library would keep only the last.
        documents = [json_repair.loads(part) for part in re.split(r"(?<=\})\s*\n(?=\{)", text)]
        documents = [each for each in documents if each]
    return [record for each in documents for record in (each if isinstance(each, list) else [each])]


def _with_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A narrative key that is written twice keeps both values."""
    found: dict[str, object] = {}
    for written, value in pairs:
        key = written.lower()
        found[key] = [found[key], value] if key in found and key in _NARRATIVE else value
    return found


def _lower_keys(value: object) -> dict[str, object]:
    return {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def _values(document: object) -> Iterator[tuple[str, object]]:
    """Every value at any depth, in the file's order, with its key. A list's items have the list's key."""
    unvisited: list[tuple[str, object]] = [("", document)]
    while unvisited:
        key, node = unvisited.pop()
        if isinstance(node, list):
            unvisited += [(key, item) for item in reversed(node)]
        else:
            yield key, node
            unvisited += reversed(_lower_keys(node).items())


def _entity(value: object) -> Entity | None:
    """Some skills give only names, and some a count in place of the list."""
    given = _lower_keys(value) or {"name": value}
    name = next((_stripped(given[key]) for key in ("name", "label", "entity", "id") if given.get(key)), "")
    return Entity(name, _stripped(given.get("type")) or "unknown") if name else None


def _stripped(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _narrative(strings: list[tuple[str, str]], text: str) -> dict[int, str]:
    """What stands under the usual keys, and whatever reads as prose under a skill's own.

    The two are never joined, as a turn is known by its text: a passage whose line is taken gets the next free one.
    """
    usual = [value for key, value in strings if key in _NARRATIVE]
    others = (value for key, value in strings if key not in _NARRATIVE and not re.search(_COPIED, key))
    found, told, free = _by_line(usual, text), set(usual), 0
    for line, passage in _by_line([each for each in others if each not in told and _is_prose(each)], text).items():
        free = next(number for number in count(max(line, free)) if number not in found)
        found[free] = passage
    return dict(sorted(found.items()))


def _is_prose(value: str) -> bool:
    """A run of words, as no id, path or status has."""
    return re.search(_PROSE, value) is not None


def _by_line(passages: list[str], text: str) -> dict[int, str]:
    """Passages that share a line are joined, and so is one that repair has changed too much to be found."""
    found: dict[int, list[str]] = {}
    position, line = 0, 1
    for number, passage in enumerate(dict.fromkeys(each.strip() for each in passages)):
        start = _start_of(passage, text, position) if number < _MOST_PASSAGES_PLACED else position
        position, line = start, line + text.count("\n", position, start)
        if said := without_private(passage).strip():
            found.setdefault(line, []).append(said)
    return {line: "\n".join(said) for line, said in found.items()}


def _start_of(passage: str, text: str, position: int) -> int:
    """Where it is written, from `position` on; `position` if that cannot be told."""
    opening = passage.partition("\n")[0][:_OPENING]
    spellings = json.dumps(opening, ensure_ascii=False)[1:-1], json.dumps(opening)[1:-1], opening
    return next((at for each in dict.fromkeys(spellings) if (at := text.find(each, position)) >= 0), position)


class Score(NamedTuple):
    points: int
    verdict: Verdict


def score(journal: Journal, skill: str, *, is_scan: bool) -> Score:
    signals = _signals(journal, skill, is_scan=is_scan)
    if not journal.text or (len(journal.text) < _SHORT and "entities" not in signals):
        return Score(_ONLY_METRICS, "skip")
    points = sum(_POINTS[signal] for signal in signals)
    if is_scan:  # a type and a list of entities come with every one of them
        return Score(points, "file" if points >= _FILE_FROM and signals & {"lesson", "decision"} else "skip")
    if points >= _FILE_FROM:
        return Score(points, "file")
    return Score(points, "recirculate" if points >= _RECIRCULATE_FROM else "skip")


def word_sums(text: str) -> list[int]:
    """A checksum for each word: enough to compare topics without keeping the text."""
    return sorted({zlib.crc32(word.encode()) for word in re.findall(r"[^\W\d_]\w+", text.casefold())})


def _signals(journal: Journal, skill: str, *, is_scan: bool) -> set[str]:
    told = re.sub(_DENIED, "", journal.text.lower())
    if is_scan:
        told = re.sub(_TALLIED, "", told)
    found = {signal: bool(re.search(rf"\b(?:{cue})\b", told)) for signal, cue in _CUES.items()}
    found["across skills"] |= bool(set(re.findall(r"\bocas-[a-z]+", told)) - {skill})
    found["action"] = not {"action", "interaction"}.isdisjoint(journal.types)
    found["entities"] = any(entity.name.lower() != skill for entity in journal.entities)  # some list only themselves
    found["long"] = len(journal.text) > _LONG
    return {signal for signal, present in found.items() if present}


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
    scored = score(journal, skill.name, is_scan=is_scan) if journal else Score(0, "unreadable")
    days_in_its_name = ["-".join(parts) for parts in re.findall(_DAY_IN_A_NAME, session.partition("~")[0])]
    at = _instant(task, [*(journal.times if journal else ()), *days_in_its_name])
    words: list[int] = []
    names: list[str] = []
    if journal and not is_scan:  # a scan names the same things every time
        names = [entity.name for entity in journal.entities if entity.name.lower() != skill.name]
        words = word_sums(" ".join([journal.text, *names]))
    entities = [sums for name in names if (sums := word_sums(name))]
    return Assessment(task.source, session, at, is_scan, *scored, json.dumps(words), json.dumps(entities))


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
