"""Which facts wait for a person's review before they are written."""

from extractor.verify.reading.support import Support
from extractor.verify.reading.vouching import is_confirmed_by_user, is_word_of


def reason_to_wait(support: Support) -> str | None:
    """Why a person must approve it first."""
    if support.claim.draft.unsure:
        return "the model was unsure of it"
    guests = [
        turn for turn in (*support.session.before(support.turns[0], 1), *support.turns) if turn.role != "assistant"
    ]
    if not any(turn.role == "guest" for turn in guests) or is_word_of(support, "user") or is_confirmed_by_user(support):
        return None
    from_guest = support.rests_on(lambda remark: remark.turn.role == "guest") > 0
    only_guests = all(turn.role == "guest" for turn in guests if turn in support.turns)
    return "it rests only on a guest's words" if from_guest or only_guests else None
