"""Whose word a fact rests on, and what follows: its confidence band, a wait for review, a rule for the agent."""

from extractor.core.records import Turn
from extractor.verify import diagnosis, stance
from extractor.verify.overlap import overlap
from extractor.verify.passages import Remark
from extractor.verify.support import MOSTLY, Support, share_in
from extractor.verify.text.language import ENGLISH

# The top of each band.
STATED = 1.0
IMPLIED = 0.89
INFERRED = 0.69

_CONFIRMED_BY_TOOL = 0.6


def ceiling(support: Support) -> float:
    """The highest confidence that the cited turns allow."""
    if diagnosis.is_diagnosis(support):
        return STATED if diagnosis.is_confirmed(support) else INFERRED
    if not support.foreign and overlap(support).share < MOSTLY:  # more its author's words than anybody's
        return IMPLIED
    if _is_word_of(support, "user") or _is_confirmed_by_tool(support) or _is_confirmed_by_user(support):
        return STATED
    hedged = any("hedge" in remark.clause.cues for remark in support.best_sentence)
    return INFERRED if hedged else IMPLIED


def acceptances(support: Support) -> list[Turn]:
    """The turns in which somebody agreed to the proposals that the fact rests on."""
    proposals = {m.remark for term in support.claim.point for m in support.mentions(term)} | set(support.translated)
    receptions = (stance.reception(support, remark) for remark in proposals)
    return sorted(
        {turn for verdict, turn in receptions if turn and verdict in ("accepted", "done")}, key=lambda t: t.line
    )


def _is_word_of(support: Support, role: str) -> bool:
    """Whether somebody in that role stated it, or accepted it."""

    def vouched(remark: Remark) -> bool:
        verdict, turn = stance.reception(support, remark)
        if remark.turn.role == role and remark.by_person:
            return remark.mood == "stated" or verdict == "done"
        return verdict == "accepted" and turn is not None and turn.role == role

    return support.rests_on(vouched) >= MOSTLY


def _is_confirmed_by_tool(support: Support) -> bool:
    said = [term for term in support.claim.point if support.mentions(term)]
    values = [term for term in said if term.value and term.telling]
    return share_in(support.tools, values or said) >= (1 if values else _CONFIRMED_BY_TOOL)


def _is_confirmed_by_user(support: Support) -> bool:
    for turn in support.replies(0)[:1]:
        opening = support.session.passage(turn).remarks[:2]
        cues = {cue for remark in opening if not remark.pasted for cue in remark.clause.cues}
        return bool(cues & {"accept", "confirm"}) and not cues & {"refuse", "defer", "disprove"}
    return False


def waits(support: Support) -> str | None:
    """Why a person must approve it first."""
    if support.claim.draft.unsure:
        return "the model was unsure of it"
    guests = [
        turn for turn in (*support.session.before(support.turns[0], 1), *support.turns) if turn.role != "assistant"
    ]
    if (
        not any(turn.role == "guest" for turn in guests)
        or _is_word_of(support, "user")
        or _is_confirmed_by_user(support)
    ):
        return None
    from_guest = support.rests_on(lambda remark: remark.turn.role == "guest") > 0
    only_guests = all(turn.role == "guest" for turn in guests if turn in support.turns)
    return "it rests only on a guest's words" if from_guest or only_guests else None


def is_rule(support: Support) -> bool:
    """Whether the owner is saying how the agent should work, as opposed to correcting a plain fact."""
    claim = support.claim
    own = [remark for remark in support.remarks if remark.by_person and remark.turn.role == "user"]
    turns = {m.remark.turn.key for term in claim.point for m in support.mentions(term) if m.remark in own}
    said = [remark for remark in own if remark.turn.key in turns or (not turns and support.foreign)]
    if not said or diagnosis.is_diagnosis(support):
        return False
    commanded = any(map(_is_command, said))
    if claim.language.code != ENGLISH:
        return any(_is_command(m.remark) for term in claim.point for m in support.mentions(term) if m.remark in own)
    reports = claim.reports | claim.subject_reports
    about_agent = not reports.isdisjoint(("manner", "agent"))
    if commanded:
        return about_agent or "attitude" in reports or claim.draft.kind == "correction"
    one_off = any(term.value and term.value.kind in ("date", "weekday") for term in claim.main)
    if claim.draft.kind == "correction" and "wish" in claim.predicate_reports and not one_off:
        return True
    wished = "wish" in claim.predicate_reports or any("wish" in remark.clause.cues for remark in said)
    return (
        about_agent
        and not one_off
        and wished
        and ("attitude" in claim.predicate_reports or claim.draft.kind == "correction")
    )


def _is_command(remark: Remark) -> bool:
    """ "Never push to main" is one; "I never eat fish" and "it always crashes" are not."""
    clause = remark.clause
    addressed = any(token.word in ("you", "your", "me") for token in clause.tokens) and clause.tokens[0].word != "i"
    return remark.mood == "stated" and ("command" in clause.cues or ("standing" in clause.cues and addressed))
