"""The claim has one ordinary word where the source has another: "a blue kayak" for "a blue binder".

A paraphrase does that too, and the small model tells the two apart only roughly. So only the plainest cases are
rejected, and the others are kept with a low confidence.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from extractor.core.settings import Settings
from extractor.verify.reading.meaning import nearness
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.clauses import Clause
from extractor.verify.text.language import ENGLISH
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold

# Cosines between two words. Most synonyms score over 0.3, and most unrelated words under 0.4.
_UNRELATED = 0.3
_DOUBTFUL = 0.4
_RELATED = 0.45  # a word this near to any in the source's sentence may have come from there
_REACH = 3  # words that are compared on either side
_MOST_SWAPS = 8  # that the model is asked about, for one claim
_EDGE = ""  # stands for the start or the end of a clause
_SKIPPED = frozenset({"a", "an", "the", "my", "our", "your", "his", "her", "its", "their", "own"})


class _Side(NamedTuple):
    """What stands on one side of a word."""

    next_word: str
    anchor: tuple[str, ...]  # the words up to the nearest telling one; empty if none is in reach


class _Slot(NamedTuple):
    term: Term
    before: _Side
    after: _Side


class _Swap(NamedTuple):
    word: Term  # the claim's
    rival: Term  # the source's
    remark: Remark
    enclosed: bool  # their neighbours agree on both sides, and not only on one


def swapped_word(support: Support, settings: Settings) -> str | None:
    """Jargon is no rival: a claim may explain it, and the model does not know it."""
    for swap in _swaps(support):
        if swap.enclosed and words.is_ordinary(fold(swap.rival.text)) and _is_far(support, swap, _UNRELATED, settings):
            return f"the cited turns say {swap.rival.text!r}, not {swap.word.text!r}"
    return None


def may_have_swapped_a_word(support: Support, settings: Settings) -> bool:
    """Without the model, it takes the same neighbours on both sides."""
    for swap in _swaps(support):
        far = _is_far(support, swap, _DOUBTFUL, settings)
        if far or (far is None and swap.enclosed):
            return True
    return False


def _is_far(support: Support, swap: _Swap, limit: float, settings: Settings) -> bool | None:
    """None without the model."""
    to_rival = nearness(swap.word.text, [swap.rival.text], settings)
    if to_rival is None:
        return None
    sentence = [term.text for remark in support.sentence_of(swap.remark) for term in remark.clause.terms]
    return to_rival < limit and (nearness(swap.word.text, sentence, settings) or 0) < _RELATED


def _swaps(support: Support) -> list[_Swap]:
    """In the object only: a subject is a free description, and a verb is reworded as a matter of course."""
    claim = support.claim
    if support.foreign or claim.language.code != ENGLISH:
        return []
    slots = (slot for clause in (*claim.main_clauses, *claim.aside_clauses) for slot in _slots(clause))
    new = [slot for slot in slots if slot.term.start >= claim.object_start and not support.session_has(slot.term)]
    remarks = sorted(support.remarks_with(claim.terms), key=lambda remark: remark.order) if new else []
    rivals = [(r, slot) for r in remarks for slot in _slots(r.clause) if slot.term not in support.claimed]
    swaps = [
        _Swap(own.term, other.term, remark, _is_enclosed(own, other))
        for own in new
        for remark, other in rivals
        if _share_an_anchor(own.before, other.before) or _share_an_anchor(own.after, other.after)
    ]
    return sorted(swaps, key=lambda swap: not swap.enclosed)[:_MOST_SWAPS]


def _share_an_anchor(one: _Side, other: _Side) -> bool:
    return bool(one.anchor) and one.anchor == other.anchor


def _is_enclosed(one: _Slot, other: _Slot) -> bool:
    return one.before.next_word == other.before.next_word and one.after.next_word == other.after.next_word


def _slots(clause: Clause) -> Iterator[_Slot]:
    """Its words that say something definite, each with its surroundings."""
    terms = {term.start: term for term in clause.terms}
    row = [(words.stem(token.word), terms.get(token.start)) for token in clause.tokens if token.word not in _SKIPPED]
    for place, (_, term) in enumerate(row):
        if term and term.telling and not (term.value or term.inner or words.is_vague(fold(term.text))):
            before, after = row[max(0, place - _REACH) : place], row[place + 1 : place + 1 + _REACH]
            yield _Slot(term, _side(reversed(before)), _side(after))


def _side(outwards: Iterable[tuple[str, Term | None]]) -> _Side:
    stems = []
    for stem, term in outwards:
        stems.append(stem)
        if term and term.telling:
            return _Side(stems[0], tuple(stems))
    return _Side(stems[0] if stems else _EDGE, ())
