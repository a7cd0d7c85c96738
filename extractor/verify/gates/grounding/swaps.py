"""The claim has the source's words in other roles: "from B to A" for "from A to B"."""

from collections.abc import Sequence

from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import Support
from extractor.verify.text.terms import Term


def swapped_roles(support: Support) -> str | None:
    """ "From A to B" for "from B to A", "A instead of B" for "B instead of A"."""
    terms = [term for term in support.claim.main if term.telling and support.mentions(term)]
    behind = [term for term in terms if term.standing in ("left", "origin")]
    ahead = [term for term in (*support.claim.subject, *terms) if term.standing == "affirmed" and term.telling]
    kept = [term for term in behind if all(m.term.standing == "affirmed" for m in support.mentions(term))]
    keys = {term.key for term in behind}
    for term in ahead if kept else ():
        standings = {mention.term.standing for mention in support.mentions(term)}
        if term.key not in keys and (standings & {"left", "origin"} or standings == {"denied"}):
            return f"the cited turns have {term.text!r} and {kept[0].text!r} the other way round"
    if any(_is_changed_to(support, term) for term in kept) and not any(_is_changed_to(support, t) for t in ahead):
        return f"the cited turns change it to {kept[0].text!r}, not from that"
    return _swapped_ends(support)


def _is_changed_to(support: Support, term: Term) -> bool:
    return any(
        token.word == "to" and token.start < mention.term.start
        for mention in support.mentions(term)
        if "change" in mention.remark.clause.marks
        for token in mention.remark.clause.tokens
    )


def _swapped_ends(support: Support) -> str | None:
    """The source has the claim's object, verb and subject in that order, in the same voice."""
    claim = support.claim
    # Later words of a predicate are mostly nouns ("sends its receipts through"), which have no two sides.
    verbs = [term for term in claim.main if term.start < claim.object_start][:1]
    objects = [term for term in claim.point if term.start >= claim.object_start]
    subject = [term for term in claim.subject if all(term.key != other.key for other in claim.main)]
    for verb in verbs:
        for mention in support.mentions(verb):
            if mention.term.text.casefold() != verb.text.casefold() or _passive(mention) != ("with" in claim.marks):
                continue
            subjects, ends = (_places(support, part, mention.remark) for part in (subject, objects))
            if subjects and ends and max(ends) < mention.term.start < min(subjects):
                return f"the cited turns have the two sides of {verb.text!r} the other way round"
    return None


def _passive(mention: Mention) -> bool:
    return "with" in mention.remark.clause.marks


def _places(support: Support, terms: Sequence[Term], remark: Remark) -> list[int]:
    """Where the terms stand in that remark; nowhere, unless it has them all."""
    places = [[m.term.start for m in support.mentions(term) if m.remark is remark] for term in terms if term.telling]
    return [start for each in places for start in each] if all(places) else []
