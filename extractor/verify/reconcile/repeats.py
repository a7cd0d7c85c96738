"""Whether a new fact says nothing that a known one does not."""

from collections.abc import Callable

from extractor.verify.reconcile.contrast import Contrast, Side, are_opposed
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.statement import Part, StatementTerm
from extractor.verify.text.words import synonyms

_NOUNS = (Part.SUBJECT, Part.VALUE, Part.QUALIFIER)
_OPPOSITE_LEADS = ({"from", "to"}, {"from", "in"}, {"under", "over"}, {"below", "above"}, {"before", "after"})
_LEAST_SHARED = 2  # terms; one word in common is a topic, not a fact
_MOST_ADDED = 1  # words that a repeat may bring in; more are news, even if an earlier turn held them
_SIMILAR = 0.75  # cosine. Look-alikes score as high, so it only settles what the words have left open.
_SIMILAR_DESPITE_VERBS = 0.88


def repeats(contrast: Contrast, *, hinted: bool, similarity: Callable[[], float]) -> bool:
    """`hinted`: a model called it a repeat. Neither that nor `similarity` can outweigh a difference in substance."""
    old, new = contrast.old, contrast.new
    if not new.shared or _differs_in_substance(contrast):
        return False
    if _says_no_more(contrast) or _is_reworded(contrast):
        return True
    if any(map(contrast.both_have, _NOUNS)) or (len(new.shared) < _LEAST_SHARED and not hinted):
        return False  # another word in the same place is what a look-alike is
    if _has_another_verb(contrast):
        return not new.words(*_NOUNS) and similarity() >= (_SIMILAR if hinted else _SIMILAR_DESPITE_VERBS)
    return hinted or (len(new.words(*_NOUNS)) <= min(_MOST_ADDED, len(old.words())) and similarity() >= _SIMILAR)


def _differs_in_substance(contrast: Contrast) -> bool:
    old, new = contrast.old, contrast.new
    known = (*old.statement.terms, *old.statement.former, *old.statement.asides)
    return (
        not contrast.agrees_in_polarity
        or bool(new.amounts)
        or "only" in new.statement.conditions - old.statement.conditions
        or old.is_distinguished()
        or new.is_distinguished()
        or (contrast.has_a_diagnosis and len(contrast.relations) > 1)
        or any(term.amount and not any(each.says(term) for each in known) for term in new.statement.asides)
        or any(term.key in lexicon().tentative for term in (*old.words(Part.VERB), *new.words(Part.VERB)))
        or are_opposed(old.own, new.own)
        or _is_rearranged(contrast)
        or _have_changed_sides(contrast)
        or _is_wider_denial(contrast)
        or any(term.is_name and not old.account.mentions(term) for term in new.words())
        or _is_a_part(old, new)
        or _is_a_part(new, old)
    )


def _is_a_part(side: Side, whole: Side) -> bool:
    """Acme's wiki is not Acme."""
    value, other = side.statement.part(Part.VALUE), whole.statement.part(Part.VALUE)
    if not value or not other or _shares_an_amount(side):
        return False
    return any(term.says(other[-1]) for term in value) and value[-1] in side.news(Part.VALUE)


def _is_rearranged(contrast: Contrast) -> bool:
    """The same words in other roles: "A calls B" and "B calls A", or two amounts that have changed places."""
    old, new = contrast.old.statement, contrast.new.statement
    moved = _keys(old.part(Part.SUBJECT)) - _keys(new.part(Part.SUBJECT))
    is_directed = old.relation or old.part(Part.VERB)
    if is_directed and old.predicate == new.predicate and moved & _keys(new.part(Part.VALUE)):
        return True
    if any({a.lead, b.lead} in _OPPOSITE_LEADS and a.says(b) for a in old.terms for b in new.terms):
        return True
    in_order = zip(_shared_numbers(contrast.old), _shared_numbers(contrast.new), strict=False)
    return any(a.dimension == b.dimension and not a.says(b) for a, b in in_order)


def _says_no_more(contrast: Contrast) -> bool:
    old, new = contrast.old, contrast.new
    pinned = _shares_an_amount(new)  # beside the same amount, the choice of verb says little
    if contrast.names_other_properties or contrast.misses_old_value or _has_another_verb(contrast):
        return False
    if contrast.both_have(Part.VALUE) or contrast.both_have(Part.QUALIFIER):
        return False
    if not pinned and (not contrast.has_kindred_relations or len(old.words()) > len(old.shared)):
        return False  # a long fact holds the words of many short ones
    dropped = [] if _is_the_one_who_wants(old, new) else old.words(Part.SUBJECT)
    added = [] if _is_the_one_who_wants(new, old) or _names_the_purpose(contrast) else new.words(Part.SUBJECT)
    if dropped and (added or old.news(Part.SUBJECT)):
        return False
    added += new.words(Part.VALUE, Part.QUALIFIER)
    added += [] if pinned or old.words(Part.VERB) else new.words(Part.VERB)
    return len(added) <= _MOST_ADDED and all(map(old.account.mentions, added))


def _is_reworded(contrast: Contrast) -> bool:
    """Nearly the same words in any order and any part of speech, with none exchanged for another."""
    old, new = contrast.old, contrast.new
    pinned = _shares_an_amount(new)
    if contrast.names_other_properties or old.amounts or _has_another_verb(contrast):
        return False
    if not (contrast.has_kindred_relations or pinned or _is_one_rule(contrast)) or any(map(contrast.both_have, _NOUNS)):
        return False
    if any(map(new.account.mentions, new.news(*_NOUNS))):
        return False  # the speaker has added something; a word that the turn lacks is only wording
    if any(map(old.account.mentions, old.news(Part.SUBJECT))):
        return False  # the earlier speaker meant something narrower
    has_no_verb = not (old.words(Part.VERB) or new.words(Part.VERB))
    is_named = pinned or any(term.is_name for term in new.shared if term.part is not Part.SUBJECT)
    enough = _LEAST_SHARED if pinned or (is_named and has_no_verb) else _LEAST_SHARED + 1
    return len(new.shared) >= enough and all(len(side.words(*_NOUNS)) <= _MOST_ADDED for side in (old, new))


def _have_changed_sides(contrast: Contrast) -> bool:
    """Whether each has a verb, and the other's subject for its object, and neither is passive."""
    old, new = contrast.old.statement, contrast.new.statement
    return all(term.lead != "by" for term in (*old.terms, *new.terms)) and all(
        one.part(Part.VERB) and (_keys(one.part(Part.VALUE, Part.QUALIFIER)) & _keys(other.part(Part.SUBJECT)))
        for one, other in ((old, new), (new, old))
    )


def _is_wider_denial(contrast: Contrast) -> bool:
    """No calls at all is more than no calls on Mondays."""
    old = contrast.old
    return old.statement.negative and bool(old.amounts) and not contrast.new.amounts


def _is_one_rule(contrast: Contrast) -> bool:
    """Whether one says what somebody wants, and the other what must be."""
    obliges = any(not {"must", "should"}.isdisjoint(side.statement.predicate) for side in (contrast.old, contrast.new))
    return obliges and "want" in contrast.relations


def _has_another_verb(contrast: Contrast) -> bool:
    old, new = contrast.old.words(Part.VERB), contrast.new.words(Part.VERB)
    return bool(old and new) and not any(one.key in synonyms(other.key) for one in old for other in new)


def _is_the_one_who_wants(side: Side, other: Side) -> bool:
    """That Ada wants tests before commits means that tests must run before commits."""
    is_personal = side.statement.relation in ("want", "need", "use") and len(side.statement.part(Part.SUBJECT)) == 1
    return (
        is_personal and not side.shares(Part.SUBJECT) and other.shares(Part.SUBJECT) and not other.words(Part.SUBJECT)
    )


def _names_the_purpose(contrast: Contrast) -> bool:
    """That the repository's linter is ruff only spells out that it uses ruff."""
    old, new = contrast.old, contrast.new
    is_plain_use = old.statement.relation in ("use", "means") and old.shares(Part.SUBJECT) and not old.own
    is_plain = not new.statement.relation and not new.statement.part(Part.VERB)
    return is_plain_use and is_plain and len(new.words(Part.SUBJECT)) <= _MOST_ADDED


def _shares_an_amount(side: Side) -> bool:
    return any(term.amount for term in side.shared)


def _shared_numbers(side: Side) -> list[StatementTerm]:
    return [term for term in side.shared if term.amount and term.amount.kind == "number"]


def _keys(terms: list[StatementTerm]) -> set[str]:
    return {term.key for term in terms}
