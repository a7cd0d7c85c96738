"""The claim has the source's words in other roles: "from B to A" for "from A to B"."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import Support
from extractor.verify.text.clauses import Clause
from extractor.verify.text.terms import Term, term_before

_DIRECTED = ("to", "into", "before", "after", "than")
_BE = frozenset({"is", "are", "was", "were", "be", "been", "being", "get", "gets", "got"})
_LINKS = frozenset({*_DIRECTED, "by", "on", "in", "at", "from", "of", "for", "with", "as", "through", "via"})
_TIMES = ("date", "time", "weekday", "month")  # these may stand anywhere in a sentence


class _Pivot(NamedTuple):
    """A word that the claim and one of the cited remarks both have, and where each has it."""

    in_claim: int
    remark: Remark
    in_remark: int


def swapped_ends(support: Support) -> str | None:
    """The claim says "from A to B" for "from B to A", or "A instead of B" for "B instead of A"."""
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
    return None


def _is_changed_to(support: Support, term: Term) -> bool:
    return any(
        token.word == "to" and token.start < mention.term.start
        for mention in support.mentions(term)
        if "change" in mention.remark.clause.marks
        for token in mention.remark.clause.tokens
    )


def swapped_sides(support: Support) -> str | None:
    """The claim says "B calls A" for "A calls B", or "B goes into A" for "A goes into B"."""
    claim = support.claim
    # Later words of a predicate are mostly nouns ("sends its receipts through"), which have no two sides.
    verb = next((term for term in claim.main if term.start < claim.object_start and not term.value), None)
    mentions = support.mentions(verb) if verb else []
    if not verb or not mentions:
        return None
    if all(_turns_the_verb_round(support, verb, mention) for mention in mentions):
        return f"the cited turns have the two sides of {verb.text!r} the other way round"
    if word := next((each for each in _DIRECTED if sides_are_exchanged(support, each, each)), None):
        return f"the cited turns have the two sides of {word!r} the other way round"
    return None


def sides_are_exchanged(support: Support, claims_word: str, sources_word: str) -> bool:
    """Whether what stands before a word of the claim stands after a word of the best sentence, and the reverse."""
    own = (token for clause in support.claim.main_clauses[:1] for token in clause.tokens if token.word == claims_word)
    if (pivot := next(own, None)) is None:
        return False
    places = ((remark, token) for remark in support.best_sentence for token in remark.clause.tokens)
    pivots = [_Pivot(pivot.start, remark, token.start) for remark, token in places if token.word == sources_word]
    return len(pivots) == 1 and _order(support, pivots[0]) == "exchanged"


def _turns_the_verb_round(support: Support, verb: Term, mention: Mention) -> bool:
    own = _link(support.claim.main_clauses[0], verb)
    theirs = _link(mention.remark.clause, mention.term)
    order = _order(support, _Pivot(verb.start, mention.remark, mention.term.start))
    if {own, theirs} == {"passive by", ""}:  # "A is called by B" says what "B calls A" does
        return order == "same"
    # In another form the word may be a noun, and "A works with B" holds both ways.
    same_form = mention.term.text.casefold() == verb.text.casefold() or _agrees_with_a_plural(mention, verb)
    return order == "exchanged" and own == theirs != "with" and same_form


def _agrees_with_a_plural(mention: Mention, verb: Term) -> bool:
    """As "flags override" does, for a claim's "overrides"."""
    before = term_before(mention.remark.clause.terms, mention.term)
    return bool(before and before.text.endswith("s")) and verb.text == f"{mention.term.text}s"


def _link(clause: Clause, verb: Term) -> str:
    """How the verb takes its object: "on" in "depends on", "passive by" in "is called by", "" in "calls"."""
    place = next((index for index, token in enumerate(clause.tokens) if token.start >= verb.start), 0)
    before, following = clause.words[max(0, place - 2) : place], clause.words[place + 1 : place + 2]
    passive = not _BE.isdisjoint(before) and not verb.text.endswith("ing")
    return " ".join([*(["passive"] if passive else []), *_LINKS.intersection(following)])


def _order(support: Support, pivot: _Pivot) -> Literal["same", "exchanged"] | None:
    """Goes by the first term after the pivot, in the claim and in the remark. None if they show neither order."""
    claim = support.claim
    left = [*claim.subject, *(term for term in claim.main if term.start < pivot.in_claim)]
    right = [term for term in claim.main if term.start > pivot.in_claim and term.start >= claim.object_start]
    on_both = {term.key for term in left} & {term.key for term in right}

    def places(terms: Sequence[Term]) -> list[int]:
        """Where the remark has each of them that it has just once."""
        firm = (term for term in terms if not term.value or (term.telling and term.kind not in _TIMES))
        distinct = (term for term in firm if term.key not in on_both)
        found = ([m.term.start for m in support.mentions(term) if m.remark is pivot.remark] for term in distinct)
        return [starts[0] for starts in found if len(starts) == 1]

    lefts, rights = places(left), places(right)
    follower = min((place for place in (*lefts, *rights) if place > pivot.in_remark), default=None)
    if not lefts or not rights or follower is None:
        return None
    if follower in lefts and rights[0] < pivot.in_remark:
        return "exchanged"
    return "same" if follower == rights[0] and max(lefts) < pivot.in_remark else None
