"""What the claim has and the cited turns lack: a quote, a value, a name, its point or its reason."""

import re
from collections.abc import Sequence

from extractor.verify.reading.overlap import embellishment, overlap
from extractor.verify.reading.passages import Passage
from extractor.verify.reading.session import Vocabulary
from extractor.verify.reading.support import Support, share_in
from extractor.verify.text import words
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold, normalize, squash

_MIN_REASON_SHARE = 0.3  # of a reason's weight, which the cited turns must hold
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
        return not by_weekday or all(not date.telling or _is_claimed_date(support, date) for date in dates)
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
    return not in_point and any(passage.mentions(term) for passage in _context(support))


def _is_claimed_date(support: Support, date: Term) -> bool:
    claimed = (term for term in support.claim.terms if term.value and term.value.kind == "date")
    return any(mention.term is date for term in claimed for mention in support.mentions(term))


def _is_own_day(term: Term, passage: Passage) -> bool:
    """A fact may say when it was said."""
    day = passage.turn.day
    readings = {("date", day), ("month", (day.year, day.month)), ("number", day.year)}
    return bool(term.value and not term.value.means.isdisjoint(readings))


def _context(support: Support) -> list[Passage]:
    """The turns just before the cited ones."""
    return [support.session.passage(turn) for turn in support.session.before(support.turns[0], _CONTEXT)]


def missing_name(support: Support, everywhere: Vocabulary, *, translated: bool = False) -> str | None:
    """Not in the subject, whose name may go without saying, as a project's does. wrong_names.py checks that."""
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


def missing_point(support: Support) -> str | None:
    if not overlap(support).enough:
        return f"the cited turns do not say this: they lack {_absent(support, support.claim.point)}"
    if added := embellishment(support):
        return f"the cited turns do not say all of this: they lack {_absent(support, added)}"
    return None


def missing_reason(support: Support) -> str | None:
    sources = [*support.passages, *support.tools, *_context(support)]
    stated = {term.key for term in (*support.claim.subject, *support.claim.main)}
    for reason in (support.claim.because, support.claim.aside):
        telling = [term for term in reason if term.telling and term.key not in stated]
        if len(telling) > 1 and share_in(sources, telling) < _MIN_REASON_SHARE:
            return f"the cited turns do not give that reason: they lack {_absent(support, telling)}"
    return None


def _absent(support: Support, terms: Sequence[Term]) -> str:
    lacking = [term.text for term in terms if not support.mentions(term)]
    return ", ".join(map(repr, lacking[:5])) or "its subject"
