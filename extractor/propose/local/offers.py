"""Which of the assistant's offers the person took up: "yes", "the second one", "do the index thing"."""

import re
from collections.abc import Sequence

from extractor.core.records import Turn
from extractor.propose.local.claims import shared
from extractor.propose.local.sentences import Sentence
from extractor.verify import schema, stance
from extractor.verify.claim import Claim as CheckedClaim
from extractor.verify.session import Session
from extractor.verify.support import Support

_AN_ASIDE = re.compile(r"(?i)(?:alternatively|or|otherwise|separately|if)\b")


def is_offer(sentence: Sentence) -> bool:
    """One with something in it to remember, unlike "Shall I go on?"."""
    return sentence.mood == "proposed" and bool(sentence.topic) and sentence.specific


def acceptance(offer: Sentence, replies: Sequence[Sentence], session: Session) -> Turn | None:
    """The turn that says yes to it. `replies` are the person's sentences in the next few exchanges."""
    naming = [reply.turn for reply in replies if "accept" in reply.cues and shared(reply.topic, offer.topic)]
    if _AN_ASIDE.match(offer.text) and not naming:
        return None
    raw = {"subject": "user", "predicate": "chose", "object": offer.text, "confidence": 1, "source": "s:1"}
    support = Support(CheckedClaim(schema.read_draft(raw), offer.turn.day), session, [offer.turn, *naming[:1]])
    proposal = next(
        remark
        for remark in offer.remarks
        if remark.mood == "proposed" and remark.clause.topic or remark is offer.remarks[-1]
    )
    verdict, turn = stance.reception(support, proposal)
    return turn if verdict == "accepted" else None
