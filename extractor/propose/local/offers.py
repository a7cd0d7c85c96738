"""Which of the assistant's offers the person took up: "yes", "the second one", "do the index thing"."""

import re
from collections.abc import Sequence

from extractor.core.records import Turn
from extractor.propose.local.claims import count_shared
from extractor.propose.local.reading.proposals import answer_to
from extractor.propose.local.reading.session import Session
from extractor.propose.local.sentences import Sentence

_EITHER_OR = re.compile(r"(?i)\b(?:options|ways|alternatives|choices)\b[^\n]{0,40}:|\bwhich\b[^\n]{0,60}\?")
_ALL_OF_THEM = re.compile(r"(?i)\b(?:both|all)\b")
_AN_ASIDE = re.compile(r"(?i)(?:alternatively|or|otherwise|separately|if)\b")


def is_offer(sentence: Sentence) -> bool:
    """One with something in it to remember, unlike "Shall I go on?"."""
    return sentence.mood == "proposed" and bool(sentence.topic) and sentence.specific


def acceptance(offer: Sentence, replies: Sequence[Sentence], session: Session) -> Turn | None:
    """The turn that says yes to it. `replies`: the person's sentences in the next few exchanges."""
    naming = [reply.turn for reply in replies if "accept" in reply.cues and count_shared(reply.topic, offer.topic)]
    if _AN_ASIDE.match(offer.text) and not naming:
        return None
    proposals = [remark for remark in offer.remarks if remark.mood == "proposed"]
    proposal = next((each for each in proposals if each.clause.topic), proposals[0])
    verdict, turn = answer_to(proposal, session, [offer.turn, *naming[:1]])
    if verdict != "accepted" or turn is None:
        return None
    answer = [reply for reply in replies if reply.turn is turn]
    one_of_several = offer.item and _EITHER_OR.search(offer.turn.text)
    return None if one_of_several and not any(_singles_out(reply, offer) for reply in answer) else turn


def _singles_out(reply: Sentence, offer: Sentence) -> bool:
    """A bare "yes" does not say which of several options is meant."""
    counted = any(cue.startswith("choice") for cue in reply.cues) or _ALL_OF_THEM.search(reply.text)
    return bool(counted or count_shared(reply.topic, offer.topic))
