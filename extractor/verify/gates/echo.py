"""The echo gate: an agent that repeats its memory must not thereby confirm it."""

from extractor.verify.reading.support import Support, share_in

_LOOK_BACK = 10  # turns in which an earlier recall is still what the assistant is drawing on
_OWN_WORDS = 0.5  # of the point, in a person's words: then it is news, or a true confirmation
_RECALLED = 0.7  # of what the cited turns bear out, also in what was recalled


def echo(support: Support) -> str | None:
    claim = support.claim
    own_words = support.rests_on(lambda remark: remark.by_person and remark.mood == "stated" and not remark.clause.asks)
    if own_words >= _OWN_WORDS:
        return None
    if support.rests_on(lambda remark: remark.mood == "recalled") > _OWN_WORDS:
        return "the assistant says that it has this from its memory"
    turns = [*support.session.before(support.turns[0], _LOOK_BACK), *support.turns]
    recalled = support.session.excerpts(turns, "memory")
    said = [term for term in claim.point if support.mentions(term)]
    values = [term for term in said if term.value and term.telling]
    if recalled and share_in(recalled, said) >= _RECALLED and (not values or share_in(recalled, values) == 1):
        subject = [term for term in claim.subject if term.telling and support.mentions(term)]
        if not subject or share_in(recalled, subject) > 0:
            return "the assistant is repeating what it had just read from memory"
    return None
