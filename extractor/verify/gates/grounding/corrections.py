"""The source says what the claim says, and then takes it back: "7 days. Wait, make it 30"."""

from collections.abc import Iterator
from itertools import islice

from extractor.verify.gates.grounding.wrong_names import looks_like_a_name
from extractor.verify.gates.grounding.wrong_values import rival_values
from extractor.verify.reading.passages import Mention, Passage, Remark
from extractor.verify.reading.support import Support
from extractor.verify.text.terms import Term

_MOST_RIVALS = 50  # later values or names that are looked at; a correction follows soon
_CORRECTION_REACH = 2  # clauses after "wait, no" in which the new value may stand


def corrected(support: Support) -> str | None:
    """The cited turns go on to take back what the claim says."""
    for term in support.claim.point:
        own = [mention for mention in support.mentions(term) if mention.term.standing == "affirmed"]
        if not own or term.standing != "affirmed" or "former" in support.claim.marks or support.claim.denies:
            continue
        last = max(mention.remark.order for mention in own)
        rivals = rival_values(support, term) if term.value else _rival_names(support, term)
        for rival in islice((each for each in rivals if each.remark.order > last), _MOST_RIVALS):
            if _takes_back(support, rival) and not _is_about_other(support, rival.remark):
                return f"the cited turns correct {term.text!r} to {rival.term.text!r}"
    return None


def retracted(support: Support) -> str | None:
    """A person names a thing, and opens their next turn with "wait, no". What they want instead may be any word."""
    claim = support.claim
    if claim.denies or "former" in claim.marks:
        return None
    for name in (term for term in claim.point if term.standing == "affirmed" and claim.is_name(term)):
        for mention in support.mentions(name)[:1]:
            reply = _retraction(support, mention.remark)
            if reply and not any(reply.mentions(term) for term in claim.point):
                return f"line {reply.turn.line} takes {name.text!r} back"
    return None


def _retraction(support: Support, remark: Remark) -> Passage | None:
    """The speaker's next turn, if it takes back these, their last words, and not just an amount in them."""
    session, turn = support.session, remark.turn
    reply = next((session.passage(each) for each in session.after(turn, 2) if each.role == turn.role), None)
    if not reply or not remark.by_person or remark is not session.passage(turn).remarks[-1]:
        return None
    amends = any(each.term.telling for each in reply.values) and any(term.value for term in remark.clause.terms)
    return reply if not amends and any("retract" in each.clause.cues for each in reply.remarks[:2]) else None


def _takes_back(support: Support, rival: Mention) -> bool:
    remark = rival.remark
    if remark.mood != "stated" or remark.pasted:
        return False
    first = max(0, remark.position - _CORRECTION_REACH)
    nearby = support.session.passage(remark.turn).remarks[first : remark.position + 1]
    cued = any("correct" in each.clause.cues for each in nearby)
    changes = "change" in remark.clause.marks or "now" in remark.clause.words
    return cued or (bool(rival.term.value) and changes)


def _is_about_other(support: Support, remark: Remark) -> bool:
    """Whether it names a thing that the claim does not. A bare "make it 60" names nothing."""
    named = [t for t in remark.clause.terms if t.key in remark.clause.topic and not t.value and not t.inner]
    unclaimed = [term for term in named if term not in support.claimed]
    came_up_before = any(support.first_raised[term.key].order < remark.order for term in unclaimed)
    return came_up_before or (len(unclaimed) > 1 and len(unclaimed) == len(named))


def _rival_names(support: Support, name: Term) -> Iterator[Mention]:
    if "correct" in support.cues and support.claim.is_name(name):
        for remark in support.remarks:
            for term in remark.clause.terms:
                if (
                    remark.by_person
                    and term not in support.claimed
                    and term.standing == "affirmed"
                    and looks_like_a_name(term)
                ):
                    yield Mention(remark, term, True)
