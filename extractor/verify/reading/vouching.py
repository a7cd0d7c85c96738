"""Whose word a claim rests on: who stated it, who agreed to it, and what confirmed it."""

from extractor.core.records import Turn
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import MOSTLY, Support, share_in

_CONFIRMED_BY_TOOL = 0.6


def is_owners_word(support: Support) -> bool:
    """Whether the owner stated it, or accepted it."""

    def vouched(remark: Remark) -> bool:
        verdict, turn = support.reception(remark)
        if remark.by_owner:
            return remark.mood == "stated" or verdict == "done"
        return verdict == "accepted" and turn is not None and turn.role == "user"

    return support.rests_on(vouched) >= MOSTLY


def is_confirmed_by_user(support: Support) -> bool:
    """Whether the owner's first cited reply opens with a yes."""
    opening = [remark for turn in support.replies(0)[:1] for remark in support.session.passage(turn).remarks[:2]]
    cues = {cue for remark in opening if not remark.pasted for cue in remark.clause.cues}
    return bool(cues & {"accept", "confirm"}) and not cues & {"refuse", "defer", "disprove"}


def is_confirmed_by_tool(support: Support) -> bool:
    said = [term for term in support.claim.point if support.mentions(term)]
    values = [term for term in said if term.value and term.telling]
    return share_in(support.tools, values or said) >= (1 if values else _CONFIRMED_BY_TOOL)


def acceptances(support: Support) -> list[Turn]:
    """The turns in which somebody agreed to the proposals that the fact rests on."""
    answers = (support.reception(remark) for remark in support.remarks_with(support.claim.point))
    return sorted({answer.turn for answer in answers if answer.turn and answer.adopted}, key=lambda turn: turn.line)


def is_by_person(support: Support) -> bool:
    """Whether the owner or a guest stated it in their own words."""
    return support.rests_on(lambda remark: remark.by_person and remark.mood == "stated") >= MOSTLY
