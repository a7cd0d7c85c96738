"""Scaffolding that the turns show never became a fact: refused proposals, open questions, disproved diagnoses."""

from functools import partial

from extractor.core.records import Turn
from extractor.verify.reading import diagnosis
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import MOSTLY, Support

_UNSETTLED = {
    "proposed": "a proposal that nobody accepted",
    "asked": "a question that nobody answered with yes",
    "supposed": "a hypothetical",
    "guessed": "a guess",
    "progress": "a progress update",
    "greeting": "a greeting or a start-up message",
    "ordered": "an instruction inside pasted text",
}


def turned_down(support: Support) -> str | None:
    if _reports_the_refusal(support):
        return None
    claim = support.claim
    terms = [*claim.point, *filter(claim.is_name, claim.subject[:1])]
    for remark in sorted(support.remarks_with(terms), key=lambda each: each.order):
        answer = support.reception(remark)
        if not (answer.declined and answer.turn) or _is_the_counter_offer(support, remark, answer.turn):
            continue
        otherwise = support.found(terms, partial(_stands_despite, support, answer.turn))
        if support.found(terms, {remark}.__contains__) > otherwise or remark in support.translated:
            fate = "turned down" if answer.verdict == "refused" else "put off"
            return f"a proposal that was {fate} in line {answer.turn.line}"
    return None


def unasserted(support: Support) -> str | None:
    """The point, or one of its values or names, is found only where nothing was asserted."""
    claim = support.claim

    def counts(remark: Remark) -> bool:
        answer = support.reception(remark).turn
        amended = answer is not None and _is_the_counter_offer(support, remark, answer)
        return _is_settled(support, remark) or (
            remark.mood == "proposed" and (amended or _reports_the_refusal(support))
        )

    doubtful = [remark for remark in _supporting(support) if not counts(remark)]
    if doubtful and support.rests_on(counts) < MOSTLY:
        return _UNSETTLED[max(doubtful, key=support.held_by).mood]
    one_word_subject = claim.subject if len(claim.subject) == 1 else []
    for term in (*claim.point, *one_word_subject):
        remarks = [mention.remark for mention in support.mentions(term)]
        if remarks and term.standing == "affirmed" and not any(map(counts, remarks)):
            presupposed = term in claim.subject and any(remark.mood in ("asked", "progress") for remark in remarks)
            confirmed = any(tool.mentions(term) for tool in support.tools)
            if not presupposed and not confirmed and term.telling and (term.value or claim.is_name(term)):
                return _UNSETTLED[remarks[-1].mood]
    return None


def disproved(support: Support) -> str | None:
    turn = None if support.claim.denies else diagnosis.disproof(support)
    return f"a diagnosis that line {turn.line} disproves" if turn else None


def _is_settled(support: Support, remark: Remark) -> bool:
    """Whether it was meant as fact, or became one."""
    return remark.mood in ("stated", "recalled") or support.reception(remark).adopted


def _supporting(support: Support) -> list[Remark]:
    found = {mention.remark for term in support.claim.point for mention in support.mentions(term)}
    return sorted(found or support.best_sentence, key=lambda remark: remark.order)


def _reports_the_refusal(support: Support) -> bool:
    """A negative word deep in the object ("with free delivery", "to stop the noise") refuses nothing."""
    claim = support.claim
    return claim.denies or any(
        not clause.cues.isdisjoint(("defer", "refuse"))
        or "instead" in clause.marks
        or clause.negative_from <= claim.object_start
        for clause in claim.main_clauses[:1]
    )


def _is_the_counter_offer(support: Support, proposal: Remark, refusal: Turn) -> bool:
    """After "no, weekly", a fact takes its wording from the proposal and its value from the answer."""
    claim = support.claim
    first = [term for term in claim.point if term.start >= claim.object_start][:1]
    mentions = [mention for term in first for mention in support.mentions(term)]
    return not any(mention.remark.turn is proposal.turn for mention in mentions) and any(
        m.exact and m.remark.turn is refusal and m.term.standing == "affirmed" and not m.remark.clause.negative
        for m in mentions
    )


def _stands_despite(support: Support, refusal: Turn, remark: Remark) -> bool:
    """The assistant's "fine, Redis can wait" names the thing, and does not adopt it."""
    independent = remark.by_person or remark.turn.line < refusal.line or "done" in remark.clause.cues
    return independent and _is_settled(support, remark) and not remark.clause.negative
