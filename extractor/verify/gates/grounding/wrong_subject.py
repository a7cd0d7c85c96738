"""The source says this, but of another subject."""

from extractor.verify.gates.grounding.wrong_names import looks_like_a_name
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.terms import Term

_LINKING = frozenset({"is", "are", "was", "were", "has", "have", "will", "now"})
_SHORT_SUBJECT = 2  # terms; a longer subject is a description, which a source may word quite differently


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
