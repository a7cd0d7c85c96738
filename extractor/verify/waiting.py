"""Which facts wait for a person's review before they are written."""

from extractor.verify.reading.support import Support
from extractor.verify.reading.vouching import is_confirmed_by_user, is_owners_word


def reason_to_wait(support: Support) -> str | None:
    if support.claim.draft.unsure:
        return "the model was unsure of it"
    return "it rests only on a guest's words" if _rests_on_a_guest(support) else None


def _rests_on_a_guest(support: Support) -> bool:
    """On a guest's own words, or on the assistant's answer to them."""
    nearby = (*support.session.before(support.turns[0], 1), *support.turns)
    if all(turn.role != "guest" for turn in nearby) or is_owners_word(support) or is_confirmed_by_user(support):
        return False
    from_guest = support.rests_on(lambda remark: remark.turn.role == "guest") > 0
    return from_guest or all(turn.role != "user" for turn in support.turns)
