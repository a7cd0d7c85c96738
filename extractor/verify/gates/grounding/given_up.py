"""The claim presents as current what the source only tried, or used to do."""

from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import Support
from extractor.verify.text.clauses import Clause

_REACH = 2  # clauses after a trial in which its outcome may stand


def tried_and_dropped(support: Support) -> str | None:
    """The claim says "uses X" where the source has "tried X but went with Y", or "had X, and cancelled it"."""
    claim = support.claim
    name = next((term for term in claim.point if term.start >= claim.object_start), None)
    if not name or "adoption" not in claim.predicate_reports or claim.denies or "former" in claim.marks:
        return None
    mentions = support.mentions(name)
    if mentions and name.standing == "affirmed" and all(_is_dropped(support, each.remark) for each in mentions):
        return f"the cited turns go on to give up {name.text!r}"
    return None


def _is_dropped(support: Support, remark: Remark) -> bool:
    following = [each.clause for each in support.remarks_after(remark, _REACH) if each.mood == "stated"]
    if "trial" in remark.clause.cues and any(map(_settles_on_another, following)):
        return True
    return any(clause.drops_it for clause in following[:1])


def _settles_on_another(clause: Clause) -> bool:
    return "settle" in clause.cues and {"it", "them", "that"}.isdisjoint(clause.words)


def only_in_the_past(support: Support) -> str | None:
    """The claim says "is X" where the source has "used to be X", or "was X until"."""
    claim = support.claim
    in_the_past = "former" in claim.marks or claim.draft.predicate.split()[0].endswith("ed")
    mentions = [mention for term in claim.point for mention in support.mentions(term)]
    if mentions and not in_the_past and not claim.negative and all(map(_has_ended, mentions)):
        return "the cited turns say this only of the past"
    return None


def _has_ended(mention: Mention) -> bool:
    clause = mention.remark.clause
    before = {token.word for token in clause.tokens if token.start < mention.term.start}
    was_until = "until" in clause.words and "until" not in before and not before.isdisjoint(("was", "were"))
    return ("past" in clause.cues or was_until) and not clause.denials
