"""Which facts are rules for how the agent should work. Only the owner's own words make one."""

from extractor.verify.reading import diagnosis
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import Support
from extractor.verify.text.language import ENGLISH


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
