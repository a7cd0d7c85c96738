"""How much of a claim's wording the cited turns hold. docs/figures.md says how these figures were chosen."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from extractor.verify.reading.claim import weight
from extractor.verify.reading.support import Support
from extractor.verify.text.terms import Term

# What is held must reach _FLOOR, plus _SLOPE for each unit of weight that is lacking.
_FLOOR = 0.5
_SLOPE = 0.44
_HEARSAY_SLOPE = 1.5
_REASON_LACKING = 0.5  # a reason is reworded more freely, and has a check of its own
_FRAMING = 0.3  # the worth of sharing "uses" or "wants"; lacking such a word costs nothing
_SYNONYM = 0.6
# A word that runs through the session proves less by being there, and less by being absent.
_TOPIC_TURNS = 3
_TOPIC_HELD = 0.6
_TOPIC_LACKING = 0.2
_INVENTED_RUN = 3  # words in a row that the session never uses


class Overlap(NamedTuple):
    held: float
    lacking: float
    object_held: bool  # some of what is held is from the object, and not only from the predicate
    hearsay: bool = False  # it speaks of a person, and only the other party is cited

    @property
    def enough(self) -> bool:
        slope = _HEARSAY_SLOPE if self.hearsay else _SLOPE
        return self.object_held and (not self.lacking or self.held >= _FLOOR + slope * self.lacking)

    @property
    def share(self) -> float:
        return self.held / (self.held + self.lacking) if self.held else 0.0


def overlap(support: Support) -> Overlap:
    """Of the predicate and the object. The subject may come from anywhere in the session."""
    claim = support.claim
    held = lacking = 0.0
    for term in _once_each([*claim.main, *claim.aside]):
        if _is_person(support, term):
            continue
        worth, turns = _worth(support, term), support.session.turns_with[term.key]
        if worth and not term.telling:
            held += _FRAMING * worth
        elif worth:
            held += weight(term) * worth * (_TOPIC_HELD if turns > _TOPIC_TURNS and not term.value else 1)
        elif term in claim.point or (term.telling and term in claim.aside):
            lacking += _cost_of_lacking(support, term)
    if claim.denies:  # "X stays off": the denial is the point, and the grounding gate checks that
        held = held or sum(weight(term) * _worth(support, term) for term in claim.subject if term.telling)
        if held and lacking <= 1:
            return Overlap(held, lacking, object_held=True)
    return Overlap(held, lacking, _holds_the_object(support), _is_hearsay(support))


def _cost_of_lacking(support: Support, term: Term) -> float:
    session = support.session
    turns = session.turns_with[term.key]
    just_before = any(session.passage(turn).mentions(term) for turn in session.before(support.turns[0], 1))
    if turns >= _TOPIC_TURNS or (term.capital and turns) or just_before:
        return weight(term) * _TOPIC_LACKING
    return weight(term) * (_REASON_LACKING if term in support.claim.aside else 1)


def _once_each(terms: Sequence[Term]) -> list[Term]:
    """Saying a word twice does not make it twice as well supported."""
    return list({term.key: term for term in reversed(terms)}.values())


def _holds_the_object(support: Support) -> bool:
    claim = support.claim
    point = [term for term in claim.point if not _is_person(support, term)] or claim.point
    object_ = [term for term in point if term in claim.main and term.start >= claim.object_start]
    # In "files over 2 GB are skipped by the job" the subject and the verb say it all.
    precise = any(term.value and term.telling and support.mentions(term) for term in claim.subject)
    only_rounds_off = precise and len(object_) == 1 and not (object_[0].value or claim.is_name(object_[0]))
    if all(_worth(support, term) < 1 for term in (*claim.main, *claim.aside) if not _is_person(support, term)):
        return not support.claim.main or _is_only_renamed(support)
    needed = point if only_rounds_off else object_ or point or claim.subject
    return any(_worth(support, term) for term in needed)


def _is_only_renamed(support: Support) -> bool:
    """Synonyms alone prove little, unless they stand in one sentence with the subject."""
    subject = [term for term in support.claim.subject if term.telling and not _is_person(support, term)]
    sentences = {(m.remark.turn.key, m.remark.sentence) for term in subject for m in support.mentions(term)}
    point = (mention.remark for term in support.claim.point or subject for mention in support.mentions(term))
    return any((remark.turn.key, remark.sentence) in sentences for remark in point)


def _is_hearsay(support: Support) -> bool:
    roles = {turn.role for turn in support.turns}
    named = any(support.session.addressed.get(term.key) == roles for term in support.claim.subject[:1])
    return named and any(turn.role not in roles for turn in support.session.turns)


def _worth(support: Support, term: Term) -> float:
    mentions = [*support.mentions(term), *(mention for tool in support.tools for mention in tool.mentions(term))]
    return max((1.0 if mention.exact else _SYNONYM for mention in mentions), default=0.0)


def _is_person(support: Support, term: Term) -> bool:
    """Speakers call each other by name all the time, so finding such a name proves nothing."""
    return term.text[0].isupper() and (term.text.endswith("'s") or term.key in support.session.addressed)


def embellishment(support: Support) -> Sequence[Term]:
    """In a precise fact, a stretch of words from nowhere. One true value must not carry an invention along."""
    claim = support.claim
    if not any(term.kind in ("number", "identifier") and term.telling for term in claim.main):
        return ()

    def unknown(term: Term) -> bool:
        return not (term.value or _worth(support, term) or support.session.turns_with[term.key])

    object_ = (term for term in claim.main if term.telling and term.start >= claim.object_start)
    runs = [list(run) for is_unknown, run in groupby(object_, unknown) if is_unknown]
    return next((run for run in runs if len(run) >= _INVENTED_RUN and run[0].text.isascii()), ())
