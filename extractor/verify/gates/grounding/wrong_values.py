"""The claim's value is in the source, but belongs to something else."""

from collections.abc import Iterator
from itertools import groupby

from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.terms import Term, term_before, word_after


def misplaced_value(support: Support) -> str | None:
    """The source gives the claim's subject one value, and the claimed value to another thing."""
    for term in _affirmed_values(support):
        if rival := _better_fit(support, term):
            return f"the cited turns give {rival.text!r} for this; {term.text!r} belongs to something else"
        if (noun := word_after(support.claim.main, term)) and _counts_another_noun(support, term, noun):
            return f"in the cited turns, {term.text!r} does not go with {noun.text!r}"
    return None


def _better_fit(support: Support, term: Term) -> Term | None:
    """A rival in the same turn that stands with the claim's subject, while the claimed value stands with another."""
    own = {mention.remark for mention in support.mentions(term)}
    labels = {key for remark in own for key in _claimed_words(support, remark)}
    subject = {mention.term.key for each in support.claim.subject for mention in support.mentions(each)}
    for remark, rivals in groupby(rival_values(support, term), lambda rival: rival.remark):
        theirs = _claimed_words(support, remark)
        only_theirs = (theirs - labels) & subject
        if not only_theirs or all(each.turn is not remark.turn for each in own):
            continue
        opposites = {other for key in only_theirs for _, others in words.rivals(key) for other in others}
        opposed = all(each.clause.topic & opposites for each in own)
        if (theirs > labels or opposed) and all(_has_own_label(support, each, remark) for each in own):
            return next(rivals).term
    return None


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
    own, nouns = support.mentions(term), support.mentions(noun)
    counted = [word_after(mention.remark.clause.terms, mention.term) for mention in own]
    if not counted or any(each is None or any(each is mention.term for mention in nouns) for each in counted):
        return False
    numbers = (term_before(mention.remark.clause.terms, mention.term) for mention in nouns)
    return any(each and each.value and each.telling for each in numbers)
