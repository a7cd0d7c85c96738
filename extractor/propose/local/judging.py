"""Whether a claim is a fact, of which kind, and how sure we are."""

from collections.abc import Iterator, Mapping

from extractor.core.records import Citation, Kind, Verified
from extractor.propose.local import wording
from extractor.propose.local.choosing import DELIVERS, EXPLAINS
from extractor.propose.local.claims import Claim
from extractor.propose.local.questions import LASTING, Questions
from extractor.verify.verifier import Verifier

# The model's belief that a sentence will last, from which it is written. Code's own signs lower the bar.
_BAR_VOUCHED = 0.25  # a rule, an offer that was taken up, something both speakers say, or finished work
_BAR_SPECIFIC = 0.5
_BAR_PLAIN = 0.9
_REVIEW_SHARE = 0.6  # of the bar; from here up to the bar, it waits for review
_UNREAD_BELIEF = 0.5  # in a script that the model cannot read, code's signs are all that we have
_LEAST_CONFIDENCE, _CONFIDENCE_SPAN = 0.55, 0.4


def fact_of(claim: Claim, questions: Questions, verifier: Verifier) -> dict[str, object] | None:
    """In the shape that `--facts` takes."""
    shares = questions.labels(claim) if claim.sentence.latin else {}
    belief, bar = _belief(claim, shares), _bar(claim)
    if belief < bar * _REVIEW_SHARE:
        return None
    label = max(LASTING, key=lambda label: shares.get(label, 0))
    certainty = (1 + belief) / 2 if claim.both_said or claim.rule else belief
    common = {
        "kind": _kind(claim, label),
        "confidence": round(_LEAST_CONFIDENCE + _CONFIDENCE_SPAN * certainty * (belief >= bar), 2),
        "source": str(Citation.of_lines(claim.sentence.turn.session, (turn.line for turn in claim.turns))),
        "quote": claim.sentence.quote,
        "unsure": belief < bar,
    }
    tried = []
    for triple in _wordings(claim, label, questions):
        tried.append({**dict(zip(("subject", "predicate", "object"), triple, strict=True)), **common})
        if isinstance(verifier.check(tried[-1]), Verified):
            return tried[-1]
    return tried[0]  # the gates will reject it again, and report why


def _belief(claim: Claim, shares: Mapping[str, float]) -> float:
    if not shares:
        return _UNREAD_BELIEF if claim.sentence.values or _is_vouched(claim) else 0.0
    belief = sum(shares[label] for label in LASTING)
    if not claim.sentence.by_person and EXPLAINS.search(claim.text):
        belief += shares["problem"] * _CAUSE_WORTH
    return min(belief, 1.0)


_CAUSE_WORTH = 0.7  # the model takes a problem with its cause for a mere problem


def _is_vouched(claim: Claim) -> bool:
    return claim.rule or claim.both_said or (not claim.sentence.by_person and bool(DELIVERS.search(claim.text)))


def _bar(claim: Claim) -> float:
    if _is_vouched(claim):
        return _BAR_VOUCHED
    return _BAR_SPECIFIC if claim.sentence.specific or EXPLAINS.search(claim.text) else _BAR_PLAIN


def _kind(claim: Claim, label: str) -> Kind:
    sentence = claim.sentence
    if claim.rule and ("command" in sentence.cues or (label == "rule" and not sentence.values)):
        return "correction"
    if not sentence.by_person and not claim.agreed and EXPLAINS.search(claim.text):
        return "solution"
    if not sentence.by_person and DELIVERS.search(claim.text):
        return "capability"
    return "decision" if claim.agreed and label != "setting" else LASTING[label]


def _wordings(claim: Claim, label: str, questions: Questions) -> Iterator[wording.Triple]:
    """The best first. The model is asked only when code cannot cut the sentence in three."""
    if triple := wording.split_plainly(claim):
        yield triple
    elif claim.sentence.latin and _kind(claim, label) != "correction":
        triple = questions.triple(claim, label)
        if triple and wording.is_faithful(triple, claim):
            yield triple
    yield wording.verbatim(claim)
