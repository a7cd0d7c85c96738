"""The claim's value is in the source, but belongs to something else."""

from collections.abc import Iterator, Sequence

from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.terms import Term, word_after


def misplaced_value(support: Support) -> str | None:
    """The source gives the claim's subject one value, and the claimed value to another thing."""
    for term in _affirmed_values(support):
        for rival in rival_values(support, term):
            if _fits_better(support, rival, support.mentions(term)):
                return f"the cited turns give {rival.term.text!r} for this; {term.text!r} belongs to something else"
        if (noun := word_after(support.claim.main, term)) and _counts_another_noun(support, term, noun):
            return f"in the cited turns, {term.text!r} does not go with {noun.text!r}"
    return None


def _fits_better(support: Support, rival: Mention, own: Sequence[Mention]) -> bool:
    """Whether the rival, in the same turn, stands with the claim's subject while the claimed value has another."""
    if not any(mention.remark.turn is rival.remark.turn for mention in own):
        return False
    subject = {mention.term.key for term in support.claim.subject for mention in support.mentions(term)}
    labels = {key for mention in own for key in _claimed_words(support, mention.remark)}
    theirs = _claimed_words(support, rival.remark)
    only_theirs = (theirs - labels) & subject
    opposites = {other for key in only_theirs for _, others in words.rivals(key) for other in others}
    opposed = all(mention.remark.clause.topic & opposites for mention in own)
    apart = all(_has_own_label(support, mention.remark, rival.remark) for mention in own)
    return bool(only_theirs) and apart and (theirs > labels or opposed)


def gives_another_value(support: Support) -> bool:
    """Whether the best sentence has a value of its own in place of one that the cited turns lack."""
    lacking = (term for term in _affirmed_values(support) if not support.mentions(term))
    rivals = (rival for term in lacking for rival in rival_values(support, term))
    return any(rival.remark in support.best_sentence and rival.remark.mood == "stated" for rival in rivals)


def _affirmed_values(support: Support) -> list[Term]:
    return [t for t in support.claim.main if t.value and not t.value.loose and t.standing == "affirmed"]


def rival_values(support: Support, term: Term) -> Iterator[Mention]:
    """Values of the same sort that the source affirms and the claim does not use."""
    own = [each.value for each in (term, *(mention.term for mention in support.mentions(term))) if each.value]
    sorts = {(value.kind, unit) for value in own for unit in (value.unit, "")}
    for mention in (each for passage in support.passages for each in passage.values):
        other = mention.term
        free = other.telling and other.standing == "affirmed" and other not in support.claimed
        if free and other.value and (other.value.kind, other.value.unit) in sorts:
            yield mention


def _claimed_words(support: Support, remark: Remark) -> set[str]:
    return {term.key for term in remark.clause.terms if term in support.claimed and term.telling and not term.value}


def _has_own_label(support: Support, remark: Remark, rival: Remark) -> bool:
    labels = {t.key for t in remark.clause.terms if t not in support.claimed and not t.value and not t.inner}
    return remark is not rival and bool((labels & remark.clause.topic) - rival.clause.topic)


def _counts_another_noun(support: Support, term: Term, noun: Term) -> bool:
    """Whether "3 adults" comes from "2 adults and 3 children"."""
    nouns = {mention.term for mention in support.mentions(noun)}
    counted = [word_after(mention.remark.clause.terms, mention.term) for mention in support.mentions(term)]
    others = (m for passage in support.passages for m in passage.values if m not in support.mentions(term))
    taken = any(word_after(m.remark.clause.terms, m.term) in nouns and m.term.telling for m in others)
    return taken and bool(counted) and all(each and each not in nouns for each in counted)
