"""The first half of grounding: is everything that the claim says there in the cited turns?"""

import re
from collections.abc import Sequence

from extractor.verify.claim import total_weight
from extractor.verify.passages import Passage
from extractor.verify.session import Vocabulary
from extractor.verify.support import Support, share_in
from extractor.verify.text import words
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold, normalize, squash

# Shares of a claim's weight that the cited turns must hold. docs/gates.md says how they were chosen.
MIN_POINT_SHARE = 0.4
MIN_LONG_POINT_SHARE = 0.25
MIN_REASON_SHARE = 0.34
MIN_MENDED_SHARE = 0.6
_LONG_POINT = 6.0  # from this weight on, a point is a summary in its author's own words
_MIN_FOUND = 2.0  # one shared word is chance
_CONTEXT = 4  # turns before the cited ones in which a subject or a reason may have been given

_QUOTE_GAPS = re.compile(r"\.{3}|\[\d+\] (?:user|assistant|guest):|\b(?:user|assistant):", re.IGNORECASE)


def missing_quote(support: Support) -> str | None:
    said = squash(" ".join(passage.text for passage in support.passages))
    pieces = _QUOTE_GAPS.split(normalize(support.claim.draft.quote or "").replace("[REDACTED]", "..."))
    return None if all(squash(piece) in said for piece in pieces) else "its quote is not in the cited turns"


def missing_value(support: Support) -> str | None:
    for term in support.claim.terms:
        if term.value and not term.value.loose and not _has_value(support, term):
            return f"{term.text!r} is not in the cited turns"
    return None


def _has_value(support: Support, term: Term) -> bool:
    assert term.value
    if mentions := support.mentions(term):
        by_weekday = term.value.kind == "date" and all(
            m.term.value and m.term.value.kind == "weekday" for m in mentions
        )
        dates = (m.term for p in support.passages for m in p.values if m.term.value and m.term.value.kind == "date")
        return not by_weekday or all(date in support.claimed or not date.telling for date in dates)
    if any(tool.mentions(term) for tool in support.tools):
        return True
    in_point = term in support.claim.main
    if term.value.kind == "identifier":  # a name, which may have been given earlier
        return support.session.vocabulary.spells(term.text)
    if any(not term.value.means.isdisjoint(passage.passing_dates) for passage in support.passages):
        return True
    if term.value.kind in ("date", "month") or term.text == str(support.turns[-1].day.year):
        dated = any(m.term.value and m.term.value.kind == term.value.kind for p in support.passages for m in p.values)
        return not dated and any(_is_own_day(term, passage) for passage in support.passages)
    return not in_point and any(passage.mentions(term) for passage in context(support))


def _is_own_day(term: Term, passage: Passage) -> bool:
    """A fact may say when it was said."""
    day = passage.turn.day
    readings = {("date", day), ("month", (day.year, day.month)), ("number", day.year)}
    return bool(term.value and not term.value.means.isdisjoint(readings))


def context(support: Support) -> list[Passage]:
    """The turns just before the cited ones."""
    return [support.session.passage(turn) for turn in support.session.before(support.turns[0], _CONTEXT)]


def missing_name(support: Support, everywhere: Vocabulary, *, translated: bool = False) -> str | None:
    """A subject may carry a name that goes without saying, the project's or the speaker's; slots.py checks those."""
    claim = support.claim
    for term in (*claim.main, *claim.aside, *claim.because):
        if term.value or support.mentions(term) or not claim.is_name(term):
            continue
        if translated and (not term.capital or words.is_ordinary(fold(term.text))):
            continue
        if support.session.vocabulary.has_word(term.key, term.text) or _may_be_the_speaker(support, term):
            continue
        if term in claim.point and not any(each.key == term.key for each in claim.subject):
            return f"{term.text!r} is not in the session"
        if term not in claim.main and not everywhere.has_word(term.key, term.text):
            return f"{term.text!r} is not in the session"
    return None


def _may_be_the_speaker(support: Support, term: Term) -> bool:
    """People say "my phone" and "ask me", and a fact then says whose phone and whom to ask."""
    claim = support.claim
    if not term.text.istitle() and not term.text.removesuffix("'s").istitle():
        return False
    if not any(remark.by_person for remark in support.remarks):
        return False
    before = re.search(rf"(\w+) {re.escape(term.text)}", f"{claim.text} because {claim.draft.because}")
    addressed = before is not None and words.stem(fold(before[1])) in words.listed("personal")
    return term.text.endswith("'s") or addressed or any(each.key == term.key for each in claim.subject)


def point_share(support: Support) -> float:
    point = support.claim.point
    return share_in([*support.passages, *support.tools], point) if point else 0.0


def missing_point(support: Support) -> str | None:
    """Enough of the point is there, some of it from the object, and more than could be shared by chance."""
    claim = support.claim
    sources = [*support.passages, *support.tools]
    point = _checkable_point(support)
    object_ = [term for term in point if term in claim.main and term.start >= claim.object_start]
    stated = [
        *point,
        *(term for term in (*claim.subject, *claim.aside) if term.telling and not _is_person(support, term)),
    ]
    needed = MIN_LONG_POINT_SHARE if total_weight(point) >= _LONG_POINT else MIN_POINT_SHARE
    share, object_share = share_in(sources, point), share_in(sources, object_ or point)
    enough = object_share == 1 or share_in(sources, stated) * total_weight(stated) >= _MIN_FOUND
    if object_share > 0 and max(share, object_share * (len(object_) > 1)) >= needed and enough:
        return None
    return f"the cited turns do not say this: they lack {_absent(support, claim.point)}"


def _checkable_point(support: Support) -> list[Term]:
    """The point without names that are given elsewhere, or that go without saying; other checks see to those."""
    claim = support.claim

    def given(term: Term) -> bool:
        elsewhere = term.capital and not support.mentions(term)
        return _is_person(support, term) or (elsewhere and support.session.vocabulary.has_word(term.key, term.text))

    return [term for term in claim.point if not given(term)] or claim.point


def _is_person(support: Support, term: Term) -> bool:
    """Speakers call each other by name all the time, so finding such a name proves nothing."""
    return term.text[0].isupper() and (term.text.endswith("'s") or term.key in support.session.addressed)


def missing_reason(support: Support) -> str | None:
    sources = [*support.passages, *support.tools, *context(support)]
    stated = {term.key for term in (*support.claim.subject, *support.claim.main)}
    for reason in (support.claim.because, support.claim.aside):
        telling = [term for term in reason if term.telling and term.key not in stated]
        if len(telling) > 1 and share_in(sources, telling) < MIN_REASON_SHARE:
            return f"the cited turns do not give that reason: they lack {_absent(support, telling)}"
    return None


def _absent(support: Support, terms: Sequence[Term]) -> str:
    lacking = [term.text for term in terms if not support.mentions(term)]
    return ", ".join(map(repr, lacking[:5])) or "its subject"
