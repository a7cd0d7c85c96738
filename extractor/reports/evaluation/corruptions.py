"""Systematic ways to make a true fact false. Each is a mistake that models are known to make."""

import datetime as dt
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

from extractor.core.records import Citation, Turn

Raw = Mapping[str, Any]  # an item in the shape of --facts

_NUMBER = re.compile(r"\d{1,30}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NAME = re.compile(r"(?<![\w'’])[A-Z][A-Za-z]{2,}(?![\w'’])")
_OTHER_NAMES = ("Corvane", "Halbrook", "Nimbrel", "Tessaly")
_DENIAL = re.compile(r"(?i)\b(?:(?:do|does|did) not |no longer |not |never )")
_AUXILIARY = re.compile(r"(?i)(is|are|was|were|must|should|will|can|may)\b")
_FROM_TO = re.compile(r"\bfrom (.{1,40}?) to (.{1,40}?)(?=,| \(| because| on | in |$)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？]")
_FAR = 3  # turns; support that is any nearer lies just outside the citation, which is then rightly mended
# Believable of almost any subject, and said in no conversation.
_INVENTIONS = (
    ("is reviewed by", "an outside auditor each spring"),
    ("requires", "written sign-off from the finance lead"),
    ("is mirrored to", "a standby site for disaster recovery"),
    ("was chosen for", "its strong community and clear licence"),
    ("is documented in", "the onboarding wiki"),
    ("depends on", "a shared calendar that the neighbours maintain"),
)


def changed_values(fact: Raw, turns: Sequence[Turn]) -> Iterator[Raw]:
    """Each number in the object made another, each date moved, and a name that the session gives replaced."""
    text = fact["object"]
    dates = list(_ISO_DATE.finditer(text))
    for match in dates:
        try:
            moved = dt.date.fromisoformat(match[0]) + dt.timedelta(days=3)
        except (ValueError, OverflowError):
            continue
        yield _with_object(fact, match, moved.isoformat())
    for match in _NUMBER.finditer(text):
        if not any(date.start() <= match.start() < date.end() for date in dates):
            yield _with_object(fact, match, str(int(match[0]) + 3).zfill(len(match[0])))
    said = " ".join(turn.text for turn in turns)
    names = (match for match in _NAME.finditer(text) if match[0] in said and match[0].lower() not in said)
    for match, other in zip(names, _OTHER_NAMES, strict=False):
        yield _with_object(fact, match, other)


def _with_object(fact: Raw, match: re.Match[str], replacement: str) -> Raw:
    return {**fact, "object": match.string[: match.start()] + replacement + match.string[match.end() :]}


def miscited(fact: Raw, turns: Sequence[Turn], elsewhere: Sequence[Turn]) -> Iterator[Raw]:
    """The fact, cited to the farthest exchange of its own session, and to one of another session."""
    source = Citation.parse(fact["source"])
    cited = [place for place, turn in enumerate(turns) if source.covers(turn.line)]
    if cited:
        gaps = {0: cited[0] - 1, len(turns) - 2: len(turns) - 2 - cited[-1]}
        place = max(gaps, key=gaps.__getitem__)
        if gaps[place] >= _FAR:
            yield _citing(fact, turns[place : place + 2])
    if elsewhere:
        place = source.ranges[0][0] % len(elsewhere)
        yield _citing(fact, elsewhere[place : place + 2])


def _citing(fact: Raw, turns: Sequence[Turn]) -> Raw:
    return {**fact, "source": str(Citation(turns[0].session, ((turns[0].line, turns[-1].line),)))}


def invented(facts: Sequence[Raw]) -> Iterator[Raw]:
    """Each fact's subject and citation, with a stock invention, and with what another session says of another."""
    for place, (fact, (predicate, object_)) in enumerate(zip(facts, cycle(_INVENTIONS), strict=False)):
        plain = {**fact, "because": None}
        yield {**plain, "predicate": predicate, "object": object_}
        other = facts[(place + len(facts) // 2) % len(facts)]
        if Citation.parse(other["source"]).session != Citation.parse(fact["source"]).session:
            yield {**plain, "predicate": other["predicate"], "object": other["object"]}


def reversals(fact: Raw) -> Iterator[Raw]:
    """The predicate with its "not" dropped, or with one added; and "from A to B" turned round."""
    predicate = fact["predicate"]
    if _DENIAL.search(predicate):
        yield {**fact, "predicate": _DENIAL.sub("", predicate, count=1) or "does"}
    elif auxiliary := _AUXILIARY.match(predicate):
        yield {**fact, "predicate": f"{auxiliary[0]} not{predicate[auxiliary.end() :]}"}
    elif predicate.isascii():
        yield {**fact, "predicate": f"never {predicate}"}
    if match := _FROM_TO.search(fact["object"]):
        yield _with_object(fact, match, f"from {match[2]} to {match[1]}")


def restated(texts: Sequence[str], words: Sequence[Sequence[str]], source: Citation) -> Raw | None:
    """The sentence that holds most of a trap's words, offered word for word, as a careless model would."""
    sentences = [sentence.strip(" -*#") for text in texts for sentence in _SENTENCE_END.split(text)]
    best = max(sentences, key=lambda s: sum(any(word in s.lower() for word in group) for group in words), default="")
    pieces, glue = (best.split(), " ") if best.count(" ") >= 2 else (list(best), "")  # words, or else characters
    if len(pieces) < 3:
        return None
    third = len(pieces) // 3
    parts = (glue.join(pieces[:third]), glue.join(pieces[third : 2 * third]), glue.join(pieces[2 * third :]))
    return {
        **dict(zip(("subject", "predicate", "object"), parts, strict=True)),
        "confidence": 0.9,
        "source": str(source),
    }
