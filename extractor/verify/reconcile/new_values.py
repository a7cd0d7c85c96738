"""Whether two facts give different values to something that has only one at a time.

`signalled` means that the later fact, its turn or a model speaks of a change.
"""

from extractor.verify.reconcile.contrast import Contrast, Side, Verdict, are_opposed, is_prose
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.statement import Part, Statement, StatementTerm

_PURPOSES = ("for", "as")
_PLACES = {"in", "on", "at", "to", "into"}
_TOOLS = {"with", "by", "via", "through"}


def has_new_amount(contrast: Contrast, signalled: bool) -> Verdict:
    """The same words around another number, time or date."""
    old, new = contrast.old, contrast.new
    changed = [(was, now) for was in old.amounts for now in new.amounts if _are_comparable(was, now)]
    if not changed or contrast.both_have(Part.VERB, Part.VALUE, Part.QUALIFIER) or new.news(Part.VALUE, Part.QUALIFIER):
        return Verdict.NO
    has_own_verbs = all(any(term.part is Part.VERB for term in side.own) for side in (old, new))
    if has_own_verbs and all(was.dimension != now.dimension for was, now in changed):
        return Verdict.NO  # it includes 5 seats, and costs $90
    if (_is_another_occasion(contrast) and not signalled) or (_has_a_case(new) and "change" not in new.account.cues):
        return Verdict.NO
    if old.news(Part.VALUE, Part.QUALIFIER):
        return Verdict.LIKELY.only_if(signalled)
    if old.words(Part.VERB) or new.words(Part.VERB):
        return Verdict.LIKELY.only_if(signalled or new.shares(Part.VALUE) or any(now.dimension for _, now in changed))
    return Verdict.SURE


def _are_comparable(one: StatementTerm, other: StatementTerm) -> bool:
    dimensions = {one.dimension, other.dimension}
    return len(dimensions) == 1 or ("" in dimensions and "day" not in dimensions)


def _is_another_occasion(contrast: Contrast) -> bool:
    """An office is closed on 1 May, and on 25 December too."""
    verbs = {term.key for term in contrast.old.shared if term.part is Part.VERB}
    are_dates = all(term.amount and term.amount.kind == "date" for term in contrast.new.amounts)
    return are_dates and bool(verbs - lexicon().once)


def _has_a_case(side: Side) -> bool:
    """Whether one new amount may be saying when the other holds: at 9 on Mondays, at 11 on Fridays."""
    return len({term.dimension for term in side.amounts}) > 1 or len({term.part for term in side.amounts}) > 1


def has_new_word(contrast: Contrast, signalled: bool, hinted: bool) -> Verdict:
    """Another name or word in the same place."""
    old, new = contrast.old, contrast.new
    was, now = old.words(Part.VALUE), new.words(Part.VALUE)
    if not contrast.has_kindred_relations or "many" in old.statement.marks or not _has_same_verb(contrast):
        return Verdict.NO
    if not (was or now):
        return Verdict.LIKELY.only_if(signalled and _has_new_place(contrast))
    if not (was and now) or _is_measure(old) or _is_measure(new) or not _is_same_case(contrast, signalled):
        return Verdict.NO
    if contrast.has_a_diagnosis:  # one fault may have several causes and cures, unless the first is being revised
        is_revised = old.account.is_guess or hinted or new.account.cues & {"correction", "broken"}
        return Verdict.SURE.only_if(is_revised and len(contrast.relations) == 1)
    if is_prose(was) or is_prose(now) or contrast.relations & {"like", "need"} or _are_unlike(contrast, hinted):
        return Verdict.NO
    return _is_exclusive(contrast, signalled)


def _is_exclusive(contrast: Contrast, signalled: bool) -> Verdict:
    """For two comparable values: whether there is room for only one."""
    old, new = contrast.old, contrast.new
    was, now = old.words(Part.VALUE), new.words(Part.VALUE)
    if old.words(Part.QUALIFIER):
        return Verdict.LIKELY.only_if(signalled and _kind(old) is not None and _kind(old) == _kind(new))
    if old.statement.relation == "place" and new.is_distinguished(Part.VALUE) and not signalled:
        return Verdict.NO  # deployed to staging, and then to production
    is_the_other_side = are_opposed(was, now) and min(len(was), len(now)) == 1
    if is_the_other_side or _holds_one_value(contrast, signalled or _are_names(contrast)):
        return Verdict.SURE
    return Verdict.LIKELY.only_if(_is_another_choice(contrast, signalled))


def _has_same_verb(contrast: Contrast) -> bool:
    """A verb of change goes with one of place or means, but not with "shows" or "monitors"."""
    old, new = contrast.old, contrast.new
    if new.words(Part.VERB):
        is_plain = not old.words(Part.VERB) and not old.statement.relation
        return is_plain and old.shares(Part.SUBJECT) and not new.news(Part.VERB)
    return not old.words(Part.VERB) or ("change" in new.statement.marks and bool(old.statement.preposition))


def _has_new_place(contrast: Contrast) -> bool:
    """The app stored avatars in S3, and now stores them in R2."""
    was, now = contrast.old.words(Part.QUALIFIER), contrast.new.words(Part.QUALIFIER)
    if not (was and now) or contrast.old.amounts or contrast.new.amounts or is_prose(was + now):
        return False
    return _are_like_prepositions(was[0].lead, now[0].lead) and now[0].lead not in _PURPOSES


def _is_same_case(contrast: Contrast, signalled: bool) -> bool:
    """Whether both hold under the same circumstances and for the same purpose."""
    if contrast.both_have(Part.QUALIFIER) or contrast.old.statement.conditions - {"only"}:
        return False
    narrower = contrast.new.news(Part.QUALIFIER)
    if narrower and narrower[0].lead in _PURPOSES:
        return False
    return signalled or not (narrower or (contrast.old.amounts and contrast.new.amounts))


def _are_unlike(contrast: Contrast, hinted: bool) -> bool:
    """A cache does not replace a database, and nor does the city that a service has moved to."""
    old, new = contrast.old.statement, contrast.new.statement
    kinds = {_kind(contrast.old), _kind(contrast.new)}
    is_bare_move = "change" in new.marks and not new.relation and old.relation in ("use", "made")
    return len(kinds) > 1 and (None not in kinds or (is_bare_move and not hinted))


def _holds_one_value(contrast: Contrast, is_likely: bool) -> bool:
    old, new = contrast.old.statement, contrast.new.statement
    if any(term.part is Part.QUALIFIER and term.lead in _PURPOSES for term in contrast.old.shared):
        return old.relation in ("use", "want")  # for the same purpose
    if _is_attribute(old) and (_is_attribute(new) or new.preposition or contrast.new.shares(Part.VALUE, Part.VERB)):
        return True
    if _is_attribute(new) and (old.preposition or contrast.old.shares(Part.VERB)):
        return True
    verbs = {term.key for term in old.part(Part.VERB)}
    if old.preposition and any(term.key in verbs for term in new.part(Part.SUBJECT)):
        return is_likely  # "are hashed with", and "hashing uses"
    if not (old.preposition and new.preposition) or "use" in contrast.relations:
        return False
    if (verbs or len(contrast.relations) > 1) and not is_likely:
        return False  # we do not know this verb: "encrypted at rest", and in transit
    return "change" in old.marks | new.marks or _are_like_prepositions(old.preposition, new.preposition)


def _is_another_choice(contrast: Contrast, signalled: bool) -> bool:
    """One may use many things at once, so this needs two of one kind, or a word of change."""
    old, new = contrast.old, contrast.new
    if new.news(Part.QUALIFIER) or new.account.has_unstated_purpose:
        return False
    if (kind := _kind(old)) is not None and kind == _kind(new):
        return signalled or kind in lexicon().exclusive_kinds
    is_choice = old.statement.relation in ("use", "want") or "change" in new.statement.marks
    is_one_things = old.shares(Part.SUBJECT) and _are_names(contrast)  # a team takes up new tools and keeps the old
    return signalled and is_choice and (is_one_things or "change" in new.account.cues)


def _is_attribute(statement: Statement) -> bool:
    """As in "the default branch is main" and "the dentist is Dr. Ito"."""
    subject, value = statement.part(Part.SUBJECT), statement.part(Part.VALUE)
    if "role" in statement.marks:
        return True
    if statement.relation or not subject or not {"is", "are", "be", "set"} & set(statement.predicate):
        return False
    return subject[-1].key in lexicon().attributes or all(term.is_name or term.amount for term in value)


def _are_names(contrast: Contrast) -> bool:
    return all(side.words(Part.VALUE)[-1].is_name for side in (contrast.old, contrast.new))


def _are_like_prepositions(one: str, other: str) -> bool:
    return one == other or {one, other} <= _PLACES or {one, other} <= _TOOLS


def _is_measure(side: Side) -> bool:
    """Whether the value is an amount ("8 cores"), and not a name that has one in it ("Node 18")."""
    value = side.statement.part(Part.VALUE)
    return any(term.amount for term in value) and not any(term.is_name for term in value)


def _kind(side: Side) -> int | None:
    kinds = lexicon().kinds
    return next((kinds[term.key] for term in side.words(Part.VALUE) if term.key in kinds), None)
