"""The claim has one name where the source has another."""

from collections.abc import Iterator, Sequence
from itertools import islice

from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.clauses import Clause
from extractor.verify.text.terms import Term, term_before, word_after
from extractor.verify.text.tokens import fold, is_unspaced


def swapped_name(support: Support) -> str | None:
    """The claim has a name that the cited turns lack, just where they have another."""
    claim = support.claim
    for part in () if support.foreign else (claim.subject, claim.main):
        for term in part:
            if _is_lacking_name(support, part, term) and (rival := _name_in_its_place(support, part, term)):
                return f"the cited turns say this of {rival.text!r}, not of {term.text!r}"
    return None


def _is_lacking_name(support: Support, part: Sequence[Term], term: Term) -> bool:
    if support.is_cited(term):
        return False
    named = term.kind == "identifier" if term.value else support.claim.is_name(term)
    return named and not _completes_a_name(support, part, term)


def _completes_a_name(support: Support, part: Sequence[Term], term: Term) -> bool:
    """Whether the cited turns have "Acme" for the "Acme Corp" of an earlier turn."""
    first = next((each for each in part if each.capital and word_after(part, each) is term), None)
    return bool(first and support.mentions(first) and support.session.vocabulary.spells(first.text + term.text))


def _name_in_its_place(support: Support, part: Sequence[Term], term: Term) -> Term | None:
    if head := word_after(part, term):
        for mention in support.mentions(head):
            other = term_before(mention.remark.clause.terms, mention.term)
            if other and other not in support.claimed and looks_like_a_name(other):
                return other
    if part is support.claim.main and term in support.claim.point and not term.text.endswith("'s"):
        others = (t for remark in support.best_sentence for t in remark.clause.terms if t not in support.claimed)
        return next((t for t in others if looks_like_a_name(t) and bool(t.value) == bool(term.value)), None)
    return None


def replaced_name(support: Support) -> str | None:
    """The claim has a capitalised word that the cited turns lack, between the same words as one of theirs."""
    claim = support.claim
    for clause in (*claim.subject_clauses, *claim.main_clauses):
        for term in (each for each in clause.terms if each.capital and not each.inner):
            if support.is_cited(term) or term.text.endswith("'s"):
                continue
            if rival := next(_capitals_between(support, *_neighbours(clause, term)), None):
                return f"the cited turns say this of {rival.text!r}, not of {term.text!r}"
    return None


def _capitals_between(support: Support, before: str, after: str) -> Iterator[Term]:
    """The unclaimed ones that have both of these neighbours, or one that is no function word."""
    function_words = support.claim.language.function_words
    for remark in sorted(support.remarks_with(support.claim.terms), key=lambda each: each.order):
        for term in remark.clause.terms:
            if term.capital and not term.inner and term not in support.claimed and term.standing == "affirmed":
                pairs = zip((before, after), _neighbours(remark.clause, term), strict=True)
                same = [own for own, theirs in pairs if own == theirs]
                if (len(same) == 2 and any(same)) or any(word and word not in function_words for word in same):
                    yield term


def _neighbours(clause: Clause, term: Term) -> tuple[str, str]:
    """The words on either side of a word; empty at the clause's edge."""
    place = [token.start for token in clause.tokens].index(term.start)
    padded = ["", *clause.words, ""]
    return padded[place], padded[place + 2]


def name_from_nowhere(support: Support) -> str | None:
    """The claim has a name that the whole session lacks, and leaves out a like one that plays the same part."""
    claim = support.claim
    for term in () if support.foreign else claim.terms:
        if not _is_plainly_a_name(term) or support.is_cited(term):
            continue
        candidates = _openers(support) if term in claim.subject else _followers(support, term)
        rival = next((each for each in candidates if _could_stand_for(support, each, term)), None)
        if rival and not support.session.vocabulary.has_word(term.key, term.text):
            return f"the cited turns say this of {rival.text!r}, not of {term.text!r}"
    return None


def _openers(support: Support) -> Iterator[Term]:
    """The subjects of the clauses that bear the claim out, as far as word order tells."""
    for clause in (remark.clause for remark in support.best_sentence):
        if "speaker" not in clause.cues and not support.claimed.isdisjoint(clause.terms):
            yield clause.terms[0]


def _followers(support: Support, term: Term) -> Iterator[Term]:
    """What the source has next, after the claim's term before this one."""
    terms = support.claim.terms
    for mention in support.mentions(terms[terms.index(term) - 1]):
        end = mention.term.start + len(mention.term.text)
        yield from islice((each for each in mention.remark.clause.terms if each.start >= end), 1)


def _could_stand_for(support: Support, rival: Term, name: Term) -> bool:
    """Both are acronyms or neither is, since a claim may shorten a name or spell it out."""
    free = rival not in support.claimed and rival.standing == "affirmed"
    return free and _is_plainly_a_name(rival) and rival.text.isupper() == name.text.isupper()


def _is_plainly_a_name(term: Term) -> bool:
    """Its capital is not just that of an ordinary word at the start of a sentence."""
    if term.value or term.inner or not term.text.isascii():
        return False
    return term.capital or (term.text[0].isupper() and not words.is_ordinary(fold(term.text)))


def looks_like_a_name(term: Term) -> bool:
    """For a term of the source. Unlike a claim's, it may owe its capital to opening a sentence."""
    if term.value or term.inner or is_unspaced(term.key):
        return term.kind == "identifier"
    if term.text.istitle() and term.text.isascii() and not words.is_common(fold(term.text)):
        return not term.text.endswith(("ed", "ing", "ly")) and len(term.text) > 2
    return term.capital or (len(term.key) > 2 and term.key.isascii() and not words.is_ordinary(fold(term.text)))
