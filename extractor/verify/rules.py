"""Which facts are rules for how the agent should work. Only the owner's own words make one."""

from extractor.verify.reading import diagnosis
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import Support
from extractor.verify.text.language import ENGLISH


def is_rule(support: Support) -> bool:
    """Whether the owner is saying how the agent should work, as opposed to correcting a plain fact."""
    claim = support.claim
    holding = [m.remark for term in claim.point for m in support.mentions(term) if m.remark.by_owner]
    turns = {remark.turn.key for remark in holding}
    said = [r for r in support.remarks if r.by_owner and (r.turn.key in turns or (not turns and support.foreign))]
    if not said or diagnosis.is_diagnosis(support):
        return False
    if claim.language.code != ENGLISH:  # the lexicon knows a rule's wording only in English
        return any(map(_is_command, holding))
    reports = claim.reports | claim.subject_reports
    about_agent, is_correction = not reports.isdisjoint(("manner", "agent")), claim.draft.kind == "correction"
    if any(map(_is_command, said)):
        return about_agent or "attitude" in reports or is_correction
    if any(term.kind in ("date", "weekday") for term in claim.main):  # a wish for one occasion
        return False
    worded_as_wish = "wish" in claim.predicate_reports
    if is_correction and worded_as_wish:
        return True
    wished = worded_as_wish or any("wish" in remark.clause.cues for remark in said)
    return about_agent and wished and ("attitude" in claim.predicate_reports or is_correction)


def _is_command(remark: Remark) -> bool:
    """As "never push to main" is; "I never eat fish" and "it always crashes" are not."""
    clause = remark.clause
    addressed = any(token.word in ("you", "your", "me") for token in clause.tokens) and clause.tokens[0].word != "i"
    return remark.mood == "stated" and ("command" in clause.cues or ("standing" in clause.cues and addressed))
