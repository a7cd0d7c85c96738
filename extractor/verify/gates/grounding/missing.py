"""What the claim has and the cited turns lack: a quote, a value, a name, its point or its reason."""

import datetime as dt
import re
from collections.abc import Sequence

from extractor.core.records import REDACTED
from extractor.verify.reading.overlap import embellishment, overlap
from extractor.verify.reading.passages import Passage
from extractor.verify.reading.session import Vocabulary
from extractor.verify.reading.support import Support, share_in
from extractor.verify.text import words
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold, normalize, squash
from extractor.verify.text.value import Value

_MIN_REASON_SHARE = 0.3  # of a reason's weight, which the cited turns must hold
_CONTEXT = 4  # turns before the cited ones in which a subject or a reason may have been given

_QUOTE_GAPS = re.compile(r"\.{3}|\[\d+\] (?:user|assistant|guest):|\b(?:user|assistant):", re.IGNORECASE)


def missing_quote(support: Support) -> str | None:
    if not support.claim.draft.quote:
        return None
    said = squash(" ".join(passage.text for passage in support.passages))
    pieces = _QUOTE_GAPS.split(normalize(support.claim.draft.quote).replace(REDACTED, "..."))
    return None if all(squash(piece) in said for piece in pieces) else "its quote is not in the cited turns"


def missing_value(support: Support) -> str | None:
    for term in support.claim.terms:
        if term.value and not term.value.loose and not _has_value(support, term, term.value):
            return f"{term.text!r} is not in the cited turns"
    return None


def _has_value(support: Support, term: Term, value: Value) -> bool:
    if mentions := support.mentions(term):
        only_by_weekday = value.kind == "date" and all(mention.term.kind == "weekday" for mention in mentions)
        return not (only_by_weekday and _gives_another_date(support))
    if any(tool.mentions(term) for tool in support.tools):
        return True
    if value.kind == "identifier":  # a name, which may have been given earlier
        return support.session.vocabulary.spells(term.text)
    if any(not value.means.isdisjoint(passage.passing_dates) for passage in support.passages):
        return True
    if value.kind in ("date", "month") or term.text == str(support.turns[-1].day.year):
        gives_its_own = any(each.kind == value.kind for each in support.values)
        return not gives_its_own and any(_is_said_on(value, turn.day) for turn in support.turns)
    others = (mention.term for passage in support.passages for mention in passage.values)
    if value.unit and any(
        each.value and each.value.unit == value.unit and each not in support.claimed for each in others
    ):
        return False  # the cited turns give another amount of the same thing
    return term not in support.claim.main and any(passage.mentions(term) for passage in _context(support))


def _gives_another_date(support: Support) -> bool:
    """Whether the cited turns spell out a date that the claim does not use."""
    used = {mention.term for term in support.claim.terms if term.kind == "date" for mention in support.mentions(term)}
    given = (mention.term for passage in support.passages for mention in passage.values)
    return any(term.kind == "date" and term.telling and term not in used for term in given)


def _is_said_on(value: Value, day: dt.date) -> bool:
    """A fact may give the day, the month or the year in which it was said."""
    return not value.means.isdisjoint({("date", day), ("month", (day.year, day.month)), ("number", day.year)})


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
