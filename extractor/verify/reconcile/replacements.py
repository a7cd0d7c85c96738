"""Whether a later fact ends an earlier one. When in doubt both stay: a stale line costs less than a lost one."""

from extractor.verify.reconcile.contrast import Contrast, Verdict, is_prose
from extractor.verify.reconcile.new_values import has_new_amount, has_new_word
from extractor.verify.reconcile.retractions import fault_has_turned, is_denied
from extractor.verify.reconcile.statement import Part

_TOPIC = (Part.SUBJECT, Part.QUALIFIER)
_LEAST_SUBJECT = 2  # shared words; one alone names a kind of thing


def replaces(contrast: Contrast, *, hinted: bool) -> Verdict:
    """`hinted`: a model said so. That counts as a word of change in the turn would, and for little more."""
    old, new = contrast.old, contrast.new
    if old.is_distinguished(*_TOPIC) and new.is_distinguished(*_TOPIC):
        return Verdict.NO
    if verdict := fault_has_turned(contrast):
        return verdict
    if not contrast.agrees_in_polarity:
        return is_denied(contrast)
    if old.statement.negative:
        return Verdict.NO
    if _names_old_value(contrast) and _speaks_for_old_subject(contrast):
        return Verdict.NAMED
    if _can_both_hold(contrast):
        return Verdict.NO
    signalled = hinted or bool(new.account.cues & {"change", "now", "correction"})
    value = _goes_back(contrast) or has_new_amount(contrast, signalled) or has_new_word(contrast, signalled, hinted)
    return min(value, _has_same_subject(contrast, signalled))


def _can_both_hold(contrast: Contrast) -> bool:
    old, new = contrast.old.statement, contrast.new.statement
    if old.former and new.former and not any(map(contrast.new.account.gives_up, old.former)):
        return True  # two changes, each to something else
    is_addition = "also" in contrast.new.account.cues and "change" not in new.marks
    return is_addition or "many" in new.marks or ("event" in old.marks | new.marks and not old.is_diagnosis)


def _goes_back(contrast: Contrast) -> Verdict:
    """The earlier fact moved away from X, and the later one says X again and nothing else."""
    old, new = contrast.old.statement, contrast.new.statement
    said = [term for term in contrast.new.own if not term.is_soft]
    is_former = said and all(any(former.says(term) for former in old.former) for term in said)
    return Verdict.SURE.only_if(is_former and "change" in old.marks and new.is_arrangement)


def _has_same_subject(contrast: Contrast, signalled: bool) -> Verdict:
    old, new = contrast.old, contrast.new
    is_apart = not new.shared and (old.statement.part(Part.SUBJECT) or new.statement.part(Part.SUBJECT))
    is_another = is_apart or contrast.both_have(Part.SUBJECT) or contrast.names_other_properties
    is_narrower = new.news(Part.SUBJECT) and not _only_adds_context(contrast)  # "the API's metrics endpoint"
    if is_another or is_narrower or old.is_distinguished(*_TOPIC) or new.is_distinguished(*_TOPIC):
        return Verdict.NO
    if dropped := old.news(Part.SUBJECT):  # "the nightly backup" has become "the backup"
        keeps_head = old.statement.part(Part.SUBJECT)[-1] not in dropped
        return Verdict.LIKELY.only_if(signalled and keeps_head and old.shares(Part.SUBJECT))
    return Verdict.LIKELY if old.words(Part.SUBJECT) or new.words(Part.SUBJECT) else Verdict.SURE


def _only_adds_context(contrast: Contrast) -> bool:
    """Whether the subject of a change has gained a leading word that its speaker did not need to tell it apart."""
    new = contrast.new
    added, subject = new.news(Part.SUBJECT), new.statement.part(Part.SUBJECT)
    is_leading = added == subject[:1] and not added[0].is_name and len(subject) > _LEAST_SUBJECT
    if not is_leading or "change" not in new.statement.marks or new.account.mentions(added[0]):
        return False
    has_same_reason = any(one.says(other) for one in contrast.old.statement.asides for other in new.statement.asides)
    return has_same_reason or any(map(new.account.mentions, subject[1:]))


def _names_old_value(contrast: Contrast) -> bool:
    """Whether the later fact, or its turn, says "from X", "instead of X" or "X is gone" of the earlier value."""
    old, new = contrast.old, contrast.new
    value = [term for term in old.own if term.part is Part.VALUE and not term.is_soft]
    named = [term for term in value if new.account.gives_up(term)]
    if not named or is_prose(value) or not new.own:
        return False
    if named != value and (contrast.both_have(Part.VERB) or not any(term.amount or term.is_name for term in named)):
        return False
    if any(former.says(term) for former in new.statement.former for term in named):
        return True
    # A turn may turn something down for reasons that have nothing to do with this fact.
    is_in_point = contrast.has_kindred_relations and not contrast.both_have(Part.VERB)
    return is_in_point and (new.statement.is_diagnosis or not is_prose(new.own))


def _speaks_for_old_subject(contrast: Contrast) -> bool:
    old, new = contrast.old, contrast.new
    if contrast.both_have(*_TOPIC) or new.is_distinguished(*_TOPIC) or "event" in old.statement.marks:
        return False
    if contrast.has_a_diagnosis:
        return old.statement.is_diagnosis and new.statement.is_diagnosis and old.shares(Part.SUBJECT)
    if old.shares(Part.SUBJECT, Part.VERB):
        return True
    # "We replaced Jenkins with Buildkite" says it of everything that Jenkins was used for.
    is_a_thing = bool(old.words(Part.VALUE)) and all(map(new.account.gives_up, old.words(Part.VALUE)))
    return is_a_thing and old.statement.is_arrangement and not new.words(*_TOPIC)
