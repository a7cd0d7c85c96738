"""A true fact may end in a detail from nowhere: "listens on port 80 at the auditor's request"."""

from extractor.core.settings import Settings
from extractor.verify.gates.schema import Draft
from extractor.verify.reading.meaning import nearness
from extractor.verify.reading.support import Support
from extractor.verify.text.tokens import Token, normalize, tokenize

_OPENERS = frozenset(
    {
        "after",
        "despite",
        "following",
        "during",
        "under",
        "with",
        "on",
        "at",
        "by",
        "for",
        "from",
        "through",
        "via",
        "per",
    }
)
_MIN_TERMS = 2  # one new word is as likely to be a paraphrase
# Cosines between a phrase and what it might reword. In between, and without the model, the wording decides.
_UNRELATED = 0.25
_RELATED = 0.45


def without_invented_tail(support: Support, settings: Settings) -> Draft | None:
    """The draft, less a closing phrase of which the session has no word; None if it ends in no such phrase."""
    claim = support.claim
    terms = [term for term in (*claim.main, *claim.aside) if term.start >= claim.object_start and term.telling]
    starts = [term.start - claim.object_start for term in terms]
    known = [start for start, term in zip(starts, terms, strict=True) if support.session_has(term)]
    if not known or support.foreign:
        return None
    object_ = normalize(claim.draft.object)
    for opener in (token for token in tokenize(object_) if token.start > known[-1] and token.word in _OPENERS):
        if sum(start > opener.start for start in starts) < _MIN_TERMS:
            break
        if not _may_be_reworded(support, opener, object_[opener.end :], settings):
            return claim.draft.model_copy(update={"object": object_[: opener.start].rstrip(" ,;:(-–—")})
    return None


def _may_be_reworded(support: Support, opener: Token, phrase: str, settings: Settings) -> bool:
    """Whether the source has something, beside what the claim takes from it, that the phrase could stand for."""
    left_over = (" ".join(t.text for t in r.clause.terms if t not in support.claimed) for r in support.remarks)
    near = nearness(phrase, list(filter(None, left_over)), settings)
    if near is None or _UNRELATED <= near < _RELATED:
        return _goes_on_alike(support, opener)
    return near >= _RELATED


def _goes_on_alike(support: Support, opener: Token) -> bool:
    """Whether the source's sentence ends in something unclaimed, which is led in the same way or may be a limit."""
    terms = [term for remark in support.best_sentence for term in remark.clause.terms if term.telling]
    goes_on = bool(terms) and terms[-1] not in support.claimed
    same_opener = any(opener.word in remark.clause.words for remark in support.best_sentence)
    limits = support.claim.negative or "only" in support.claim.words  # cutting a limit off would widen the fact
    return goes_on and (same_opener or limits)
