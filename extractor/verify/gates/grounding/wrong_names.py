"""The source says this, but of another name or subject."""

from collections.abc import Sequence

from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.terms import Term, term_before, word_after
from extractor.verify.text.tokens import fold, is_unspaced

_LINKING = frozenset({"is", "are", "was", "were", "has", "have", "will", "now"})
_SHORT_SUBJECT = 2  # terms; a longer subject is a description, which a source may word quite differently


def swapped_name(support: Support) -> str | None:
    """The claim has a name that the cited turns lack, just where they have another."""
    claim = support.claim
    for part in () if support.foreign else (claim.subject, claim.main):
        for term in part:
            if _is_lacking_name(support, part, term) and (rival := _name_in_its_place(support, part, term)):
                return f"the cited turns say this of {rival.text!r}, not of {term.text!r}"
    return None


def _is_lacking_name(support: Support, part: Sequence[Term], term: Term) -> bool:
    if support.mentions(term) or any(tool.mentions(term) for tool in support.tools):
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


def other_subject(support: Support) -> str | None:
    """The cited turns lack the claim's subject, and the supporting sentence has one of its own."""
    claim = support.claim
    subject = [term for term in claim.subject if term.telling]
    if not subject or support.foreign or any(support.mentions(term) for term in subject):
        return None
    named = len(subject) == 1 and looks_like_a_name(subject[0])
    known = any(support.session.vocabulary.has_word(term.key, term.text) for term in subject)
    if (known and not named) or len(subject) > _SHORT_SUBJECT or "attitude" in claim.predicate_reports:
        return None
    for remark in support.best_sentence:
        other = _subject_of(support, remark)
        speaker = "speaker" in remark.clause.cues or known
        if other and (other.standing != "affirmed" or other.text.isupper()):
            continue  # something given up, or an abbreviation that the claim may be spelling out
        if (
            other
            and (looks_like_a_name(other) or not (named and speaker))
            and other.key not in support.session.addressed
        ):
            return f"the cited turns say this of {other.text!r}, not of {claim.draft.subject!r}"
    return None


def other_of_two(support: Support) -> str | None:
    """Two clauses speak of two like things, and the claim gives one of them what is said of the other."""
    holding = support.remarks_with(support.claim.point)
    for term in support.claim.subject if len(holding) == 1 and not support.claim.denies else ():
        (remark,) = holding
        own = {mention.remark for mention in support.mentions(term)}
        beside = any(each.turn is remark.turn and abs(each.position - remark.position) == 1 for each in own)
        other = next(iter(remark.clause.terms), None)
        if beside and remark not in own and other and other not in support.claimed and _are_alike(support, term, other):
            return f"the cited turns say this of {other.text!r}, not of {term.text!r}"
    return None


def _are_alike(support: Support, term: Term, other: Term) -> bool:
    """Two names, or two sides of one choice."""
    if any(other.key in others for _, others in words.rivals(term.key)):
        return True
    names = (other, *(mention.term for mention in support.mentions(term)))
    return all(each.text[0].isupper() and each.text[1:].islower() and looks_like_a_name(each) for each in names)


def _subject_of(support: Support, remark: Remark) -> Term | None:
    """The word just before what the claim takes from this remark, with at most an "is" between."""
    taken = [m.term.start for term in support.claim.main for m in support.mentions(term) if m.remark is remark]
    leading = [term for term in remark.clause.terms if term.start < min(taken, default=0)]
    others = [term for term in leading if term.key in remark.clause.topic and not term.value]
    if not others:
        return None
    between = [token.word for token in remark.clause.tokens if others[-1].start < token.start < min(taken)]
    linked = bool(between) and between[0] in _LINKING
    return others[-1] if linked or (not between and not others[-1].text.endswith(("ed", "ing"))) else None


def looks_like_a_name(term: Term) -> bool:
    """For a term of the source. Unlike a claim's, it may owe its capital to opening a sentence."""
    if term.value or term.inner or is_unspaced(term.key):
        return term.kind == "identifier"
    if term.text.istitle() and term.text.isascii() and not words.is_common(fold(term.text)):
        return not term.text.endswith(("ed", "ing", "ly")) and len(term.text) > 2
    return term.capital or (len(term.key) > 2 and term.key.isascii() and not words.is_ordinary(fold(term.text)))
