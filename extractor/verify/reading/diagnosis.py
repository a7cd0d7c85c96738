"""The assistant's own account of a cause or a cure. Passing tests confirm an edit; only the user confirms a cure."""

from extractor.core.records import Turn
from extractor.verify.reading.support import MOSTLY, Support

_REACH = 2  # turns past the cited ones in which the user's verdict is looked for


def is_diagnosis(support: Support) -> bool:
    """Whether the claim names a cause or a cure that the owner did not state."""
    claim = support.claim
    explains = claim.draft.kind == "solution" or "cure" in claim.reports | claim.subject_reports
    stated = support.rests_on(lambda remark: remark.by_owner and remark.mood == "stated")
    return explains and stated < MOSTLY


def is_confirmed(support: Support) -> bool:
    verdicts = _verdicts(support)
    return bool(verdicts) and verdicts[-1][0] == "confirm"


def disproof(support: Support) -> Turn | None:
    """The turn in which the user says, that same day, that it did not help. A later day's is a retraction."""
    verdicts = _verdicts(support) if is_diagnosis(support) else []
    if verdicts and verdicts[-1][0] == "disprove" and verdicts[-1][1].day == support.turns[-1].day:
        return verdicts[-1][1]
    return None


def _verdicts(support: Support) -> list[tuple[str, Turn]]:
    """Past the cited turns only the first counts: a second one is about the next attempt."""
    verdicts: list[tuple[str, Turn]] = []
    for turn in support.replies(_REACH):
        remarks = support.session.passage(turn).remarks
        cues = {
            cue for remark in remarks if remark.mood == "stated" and not remark.pasted for cue in remark.clause.cues
        }
        verdict = next((cue for cue in ("disprove", "confirm") if cue in cues), None)
        if verdict and (turn in support.turns or not verdicts):
            verdicts.append((verdict, turn))
    return verdicts
