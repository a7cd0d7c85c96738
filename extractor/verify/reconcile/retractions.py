"""A later fact that takes an earlier one back without giving a new value: "no longer", "still broken"."""

from extractor.verify.reconcile.contrast import Contrast, Side, Verdict
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.statement import Part, Statement


def is_denied(contrast: Contrast) -> Verdict:
    """For two facts of opposite polarity: whether one says the very thing that the other denies."""
    old, new = contrast.old, contrast.new
    is_narrower = new.news() or new.amounts or new.is_distinguished()
    if is_narrower or not new.shared or contrast.both_have() or contrast.misses_old_value:
        return Verdict.NO
    if old.statement.conditions != new.statement.conditions:
        return Verdict.NO  # "never deploy until the tests pass" does not deny "deploy when they pass"
    if new.statement.negative and "ended" in new.statement.marks:
        is_all_of_it = not old.words(Part.VALUE) or old.shares(Part.VERB)
        return Verdict.SURE.only_if(not old.words() or (old.statement.is_arrangement and is_all_of_it))
    if not contrast.has_kindred_relations or old.is_distinguished():
        return Verdict.NO
    # A denial covers the narrower cases too, but lifting it in general leaves a narrower one standing.
    if new.statement.negative:
        return Verdict.SURE.only_if(not old.words(Part.SUBJECT, Part.VERB, Part.VALUE))
    return Verdict.SURE.only_if(not old.words() and not old.amounts)


def fault_has_turned(contrast: Contrast) -> Verdict:
    """A fix that did not hold, or a fault that has been fixed since."""
    for fix, fault in ((contrast.old, contrast.new), (contrast.new, contrast.old)):
        if fix.statement.relation == "fixed" and not fix.statement.negative and _is_fault(fault.statement):
            return _is_same_fault(fix, fault)
    return Verdict.NO


def _is_fault(statement: Statement) -> bool:
    if statement.relation == "fixed":
        return statement.negative
    return "broken" in statement.marks and statement.relation != "cause"


def _is_same_fault(fix: Side, fault: Side) -> Verdict:
    if fix.is_distinguished(Part.SUBJECT) or fault.is_distinguished(Part.SUBJECT):
        return Verdict.NO
    if all(term.is_soft for term in fault.shared) or (fix.words(Part.SUBJECT) and fault.words(Part.SUBJECT)):
        return Verdict.NO
    if fault.statement.relation == "fixed" and fix.words(Part.VALUE) and fault.words(Part.VALUE):
        return Verdict.NO  # one remedy failed and another worked
    missing = fix.news(Part.SUBJECT)
    if not missing:
        return Verdict.SURE
    covered = sum(term.part is Part.SUBJECT for term in fix.shared)
    other_symptoms = [term for term in fault.words(Part.VERB, Part.VALUE) if term.key not in lexicon().troubles]
    return Verdict.LIKELY.only_if(covered > len(missing) or not other_symptoms)
