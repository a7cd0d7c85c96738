"""Judges a journal without a model, by what it tells and never by the names of its keys."""

import re
import zlib
from typing import NamedTuple

from extractor.collect.journals.parsing import Journal
from extractor.collect.messages import Verdict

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
