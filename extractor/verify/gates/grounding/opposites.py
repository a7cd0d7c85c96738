"""The claim has the opposite of a word in the source: "raised" for "lowered", "before" for "after"."""

from decimal import Decimal
from itertools import pairwise

from extractor.verify.gates.grounding.swaps import sides_are_exchanged
from extractor.verify.reading.support import Support
from extractor.verify.text import words
from extractor.verify.text.clauses import Clause
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold
from extractor.verify.text.value import Value

_SWITCH_WORDS = {"on": True, "enabled": True, "off": False, "disabled": False}
_AFTER_A_SWITCH = ("", "in", "for", "by")  # what follows an "on" that is a state, and no preposition


def opposite_word(support: Support) -> str | None:
    """The claim takes one side of a choice, and the sentence that supports it takes another."""
    claim = support.claim
    if sides_are_exchanged(support, "than", "than"):  # "A is faster than B" for "B is slower than A"
        return None
    if "only" in claim.words:  # "allows only A" for "bans B"
        return None
    for term in (*claim.subject, *claim.main):
        for side, others in words.rivals(term.key) if term.standing == "affirmed" else ():
            said = any(each.key in side for remark in support.remarks for each in remark.clause.terms)
            rival = next((each for each in _asserted(support) if each.key in others and not each.inner), None)
            if rival and not said and others.isdisjoint(claim.keys):
                return f"the cited turns say {rival.text!r}, not {term.text!r}"
    return None


def _asserted(support: Support) -> list[Term]:
    """The affirmed terms of the best sentence. Those of a complaint are left out: "too long" asks for short."""
    clauses = (remark.clause for remark in support.best_sentence if "too" not in remark.clause.words)
    return [term for clause in clauses for term in clause.terms if term.standing == "affirmed"]


def opposite_affix(support: Support) -> str | None:
    """The claim has "signed" where the source has "unsigned", or the other way round."""
    claim = support.claim
    for term in () if claim.negative else claim.main:
        negated = words.negated_stem(fold(term.text))
        for other in _asserted(support):
            if other.key in claim.keys or (other.key != negated and words.negated_stem(fold(other.text)) != term.key):
                continue
            if all(mention.term.key != term.key for mention in support.mentions(term)):
                return f"the cited turns say {other.text!r}, not {term.text!r}"
    return None


def opposite_preposition(support: Support) -> str | None:
    """Before and after, above and below. Only like is held against like, since "not over 5" is "under 5"."""
    claim = support.claim
    denies = claim.denies or not claim.words.isdisjoint(("no", "not", "never"))
    claimed = claim.words.union(*(clause.words for clause in claim.subject_clauses))
    alike = (remark for remark in support.best_sentence if bool(remark.clause.denials) == denies)
    best = {word for remark in alike for word in remark.clause.words}
    everywhere = {word for remark in support.remarks for word in remark.clause.words}
    for one, other in words.opposed_function_words():
        if claimed & one and best & other and not claimed & other and not everywhere & one:
            written, said = min(claimed & one), min(best & other)
            if not sides_are_exchanged(support, written, said):  # "B after A" for "A before B"
                return f"the cited turns say {said!r}, not {written!r}"
    return None


def opposite_switch(support: Support) -> str | None:
    """The claim has on what the source has off, or the other way round."""
    claim = support.claim
    claimed = next(map(_switch, claim.main_clauses), None)
    named = [term for term in (*claim.subject, *claim.main) if term.telling and support.mentions(term)]
    if claimed is None or not named or "done" in support.cues:
        return None
    holding = {mention.remark for mention in support.mentions(named[-1]) if mention.remark.mood == "stated"}
    # "It is off, so turn it on" has both states. "On in staging and off in production" has one for each.
    rivals = {other for _, others in words.rivals(named[-1].key) for other in others}
    agrees = any(_switch(each.clause) == claimed and rivals.isdisjoint(each.clause.topic) for each in support.remarks)
    if holding and not agrees and all(_switch(each.clause) == (not claimed) for each in holding):
        return f"the cited turns have it {'off' if claimed else 'on'}"
    return None


def _switch(clause: Clause) -> bool | None:
    """True if the clause says that something is on, False if off."""
    for word, following in () if clause.says_not else pairwise([*clause.words, ""]):
        if word in _SWITCH_WORDS and following in _AFTER_A_SWITCH:
            return _SWITCH_WORDS[word]
    return None


def opposite_direction(support: Support) -> str | None:
    """The claim says "raised to 80" where the source goes from 200 to 80."""
    claim = support.claim
    rises, falls = ("rise" in claim.predicate_reports), ("fall" in claim.predicate_reports)
    if rises == falls or "rank" in claim.subject_reports | claim.reports:  # a rank rises as its number falls
        return None
    for term in claim.main:
        for mention in support.mentions(term) if term.standing == "affirmed" else ():
            earlier = (each.value for each in mention.remark.clause.terms if each.standing in ("left", "origin"))
            was, now = _size(next(filter(None, earlier), None)), _size(mention.term.value)
            if was and now and was[0] == now[0] and (was[1] > now[1] if rises else was[1] < now[1]):
                return f"in the cited turns it goes {'down' if rises else 'up'} to {mention.term.text!r}"
    return None


def _size(value: Value | None) -> tuple[str, Decimal] | None:
    """A quantity's dimension and amount. A number with a dot has none, as it may be a version."""
    if value is None or (not value.unit and "." in value.text):
        return None
    wanted = value.unit or "number"
    amounts = [amount for dimension, amount in value.means if dimension == wanted and isinstance(amount, Decimal)]
    return (wanted, max(amounts)) if amounts else None


def wished_complaint(support: Support) -> str | None:
    """The claim asks for long answers where the source calls them too long."""
    claim = support.claim
    if "wish" not in claim.predicate_reports or claim.negative or claim.words & {"less", "fewer", "than"}:
        return None
    for remark in (each for each in support.remarks if each.by_person):
        for before, token in pairwise(remark.clause.tokens):
            wished = {token.word, f"{token.word}r", f"{token.word}er"} & claim.words
            if before.word == "too" and wished and any(term.start == token.start for term in remark.clause.terms):
                return f'the cited turns complain of "too {token.text}"'
    return None
