"""A true fact may end in a detail from nowhere: "listens on port 80 at the auditor's request"."""

from extractor.verify.gates.schema import Draft
from extractor.verify.reading.support import Support
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import Token, normalize, tokenize

_OPENERS = frozenset(
    {"after", "despite", "following", "with", "on", "at", "by", "for", "from", "through", "via", "per"}
)
_MIN_TERMS = 2  # one new word is as likely to be a paraphrase


def without_invented_tail(support: Support) -> Draft | None:
    """The draft, less a closing phrase of which the session has no word; None if it ends in no such phrase."""
    claim = support.claim
    terms = [term for term in (*claim.main, *claim.aside) if term.start >= claim.object_start]
    last_known = next((term for term in reversed(terms) if _is_known(support, term)), None)
    if last_known is None or support.foreign:
        return None
    object_ = normalize(claim.draft.object)
    after = (token for token in tokenize(object_) if claim.object_start + token.start > last_known.start)
    opener = next((token for token in after if token.word in _OPENERS), None)
    if opener is None or _may_be_reworded(support, opener):
        return None
    if sum(term.telling and term.start > claim.object_start + opener.start for term in terms) < _MIN_TERMS:
        return None
    return claim.draft.model_copy(update={"object": object_[: opener.start].rstrip(" ,;:(-–—")})


def _is_known(support: Support, term: Term) -> bool:
    in_tools = any(tool.mentions(term) for tool in support.tools)
    return term.telling and bool(support.mentions(term) or in_tools or support.session.turns_with[term.key])


def _may_be_reworded(support: Support, opener: Token) -> bool:
    """Whether the source goes on, past what the claim takes from it, with something that the phrase could stand for."""
    terms = [term for remark in support.best_sentence for term in remark.clause.terms if term.telling]
    goes_on = bool(terms) and terms[-1] not in support.claimed
    same_opener = any(opener.word in remark.clause.words for remark in support.best_sentence)
    limits = support.claim.negative or "only" in support.claim.words  # cutting a limit off would widen the fact
    return goes_on and (same_opener or limits)
