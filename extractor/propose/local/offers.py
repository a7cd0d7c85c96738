"""Which of the assistant's offers the person took up: "yes", "the second one", "go with X"."""

import re
from collections.abc import Iterator, Sequence

from extractor.propose.local.claims import Claim, shared
from extractor.propose.local.sentences import Sentence
from extractor.verify.passages import Remark

_AGAINST = frozenset({"refuse", "defer", "suppose"})
_EITHER_OR = re.compile(r"(?i)\b(?:options?|ways|alternatives|choices|which|either|one of)\b|方案|选择")
_AN_ASIDE = re.compile(r"(?i)(?:alternatively|or|otherwise|separately|if)\b")
_ONLY_A_NOD = re.compile(r"(?i)(?:ok(?:ay)?|k+|great|good|perfect|right|alright)\W*")


def taken_up(said: Sequence[Sentence], replies: Sequence[Sequence[Sentence]], exchange: int) -> Iterator[Claim]:
    """`said`: the assistant's sentences in one exchange. `replies`: the person's in each of the next few."""
    offers = [sentence for sentence in said if _is_offer(sentence)]
    for offer in offers:
        others = frozenset(word for other in offers if other is not offer for word in other.topic)
        for distance, reply in enumerate(replies, 1):
            naming = [(each, remark) for each in reply for remark in each.remarks if _names(remark, offer, others)]
            if any(_turns_down(remark, offer) for _, remark in naming):
                break
            answer = next((each for each, _ in naming if _says_yes(each)), None)
            if answer is None and distance == 1:
                answer = _unnamed_yes(offer, said, reply)
            if answer:
                nod = _ONLY_A_NOD.fullmatch(answer.quote) is not None and len(reply) > 1
                yield Claim(offer, exchange + distance, agreed=True, unsure=nod, echoes=[answer])
                break


def _is_offer(sentence: Sentence) -> bool:
    """One with something in it to remember, unlike "Shall I go on?"."""
    return sentence.mood == "proposed" and bool(sentence.topic) and (sentence.specific or sentence.stressed)


def _names(remark: Remark, offer: Sentence, others: frozenset[str]) -> bool:
    return shared(remark.clause.topic - others, offer.topic) > 0


def _turns_down(remark: Remark, offer: Sentence) -> bool:
    denied = (term.key for term in remark.clause.terms if term.standing != "affirmed")
    return not remark.clause.cues.isdisjoint(_AGAINST) or shared(denied, offer.topic) > 0


def _says_yes(sentence: Sentence) -> bool:
    return "accept" in sentence.cues and sentence.mood == "stated"


def _unnamed_yes(offer: Sentence, said: Sequence[Sentence], reply: Sequence[Sentence]) -> Sentence | None:
    if not reply or (first := reply[0]).mood != "stated":
        return None
    opening = first.remarks[0].clause.cues
    among_options = offer.item and any(_EITHER_OR.search(each.text) for each in said if not each.item)
    if among_options:
        return first if f"choice {offer.item}" in opening else None
    says_yes = "accept" in first.cues and opening.isdisjoint(_AGAINST) and "correct" not in first.cues
    return first if says_yes and offer.turn is said[-1].turn and not _AN_ASIDE.match(offer.text) else None
