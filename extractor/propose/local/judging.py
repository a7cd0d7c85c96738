"""Whether a claim is a fact, of which kind, and how sure we are."""

from extractor.core.records import Citation
from extractor.propose.local import wording
from extractor.propose.local.claims import Claim
from extractor.propose.local.questions import LASTING, Questions


def fact_of(claim: Claim, questions: Questions) -> dict[str, object] | None:
    """In the shape that `--facts` takes."""
    shares = questions.labels(claim)
    lasting = sum(shares[label] for label in LASTING)
    if lasting < (0.15 if claim.agreed or claim.rule or claim.both_said else 0.4 if claim.sentence.specific else 0.8):
        return None
    label = max(LASTING, key=shares.__getitem__)
    triple = wording.split_plainly(claim)
    if triple is None and not claim.rule:
        triple = questions.triple(claim, label)
        triple = triple if triple and wording.is_faithful(triple, claim) else None
    subject, predicate, object_ = triple or wording.verbatim(claim)
    return {
        "subject": subject,
        "predicate": predicate,
        "object": object_,
        "kind": LASTING[label],
        "confidence": round(0.6 + 0.35 * lasting, 2),
        "source": str(Citation.of_lines(claim.sentence.turn.session, (turn.line for turn in claim.turns))),
        "quote": claim.sentence.quote,
        "unsure": claim.unsure,
    }
