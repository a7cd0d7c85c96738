"""The claim lacks a "not" or a condition that the source has."""

from collections.abc import Sequence
from itertools import pairwise

from extractor.verify.reading.claim import terms_of, total_weight
from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import MOSTLY, Support
from extractor.verify.text.clauses import Clause
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import is_unspaced

_SHORT = 4  # terms
_ENDED = frozenset({"longer", "anymore", "more", "now"})
_PLACING = frozenset({"to", "in", "on", "at", "for", "from", "with"})
_NEEDING = frozenset({"need", "requir"})  # stems
_LIMITS = frozenset({"over", "above", "more", "past", "beyond", "after"})


def dropped_denial(support: Support) -> str | None:
    """The claim affirms what the source denies, or has left behind."""
    claim = support.claim
    for clause in (each for each in claim.main_clauses if not each.says_not):
        said = [term for term in terms_of([clause]) if term.standing == "affirmed" and support.mentions(term)]
        point = [term for term in said if term in claim.point]
        denied = [term for term in point if _is_denied(support, term, clause)]
        whole = claim.point if len(claim.point) > _SHORT else point  # in a long fact, one denied word is an accident
        outweighs = total_weight(denied) >= MOSTLY * total_weight(whole)
        if denied and outweighs and not (clause.negative or claim.denies):
            return f"the cited turns deny {denied[0].text!r}, or give it up"
        if denied and denied[-1] is point[-1] and is_excepted(support, point[-1]) and _only_affirms(support, clause):
            return f"the cited turns make an exception of {point[-1].text!r}"
        if clause is claim.main_clauses[0] and (verb := _denied_verb(support, clause, said)):
            return f'the cited turns say "not" of {verb.text!r}'
    return _denied_subject(support)


def _only_affirms(support: Support, clause: Clause) -> bool:
    """A negative word that the source has too, like the "free" of "returns are free", restates no denial."""
    repeats_the_source = all(support.mentions(term) for term in clause.terms if term.telling)
    return not support.claim.denies and not clause.denials and (not clause.negative or repeats_the_source)


def is_excepted(support: Support, term: Term) -> bool:
    """Whether a short denial takes it out of what was just said: "..., but not on Fridays", "...; the logs aren't"."""
    mentions = support.mentions(term)
    return bool(mentions) and all(m.term.standing == "denied" and _is_exception(m.remark) for m in mentions)


def _is_exception(remark: Remark) -> bool:
    """Whether it has no verb of its own, and so borrows that of the clause before it."""
    clause = remark.clause
    if "except" in clause.words:
        return True
    ends_in_denial = clause.tokens[-1].start in clause.denying_words and clause.words[-1].endswith(("not", "nt"))
    leads_to_a_place = any(one in ("not", "never") and other in _PLACING for one, other in pairwise(clause.words[:3]))
    return remark.position > 0 and clause.says_not and (ends_in_denial or leads_to_a_place)


def _never_held(mention: Mention) -> bool:
    """A plain "not" denies the past too, unlike "no longer" or "dropped"."""
    clause = mention.remark.clause
    plain = any(denial.label == "not" and mention.term in denial.terms for denial in clause.denials)
    return plain and _ENDED.isdisjoint(clause.words)


def _decisive(mentions: Sequence[Mention]) -> list[Mention]:
    """The mentions that settle a term: those in the last turn in which a person states it, else all stated ones."""
    stated = [mention for mention in mentions if mention.remark.mood == "stated" and mention.exact]
    personal = [mention for mention in stated if mention.remark.by_person]
    if personal and all(m.remark.turn is personal[-1].remark.turn or m.term.standing != "affirmed" for m in stated):
        return [mention for mention in personal if mention.remark.turn is personal[-1].remark.turn]
    last = personal or stated
    if last and last[-1].term.standing in ("denied", "left") and last[-1] is stated[-1]:
        return [mention for mention in last if mention.remark.turn is last[-1].remark.turn]
    return stated or [mention for mention in mentions if mention.exact]


def _is_denied(support: Support, term: Term, clause: Clause) -> bool:
    mentions = _decisive(support.mentions(term))
    if not mentions or any(mention.term.standing in ("affirmed", "origin") for mention in mentions):
        return False
    if "former" in clause.marks and not all(map(_never_held, mentions)):
        return False  # the claim speaks of the past
    if "supply" in support.claim.reports and "cure" in support.claim.predicate_reports:
        return False  # "fixed by adding X" follows "X was not there"
    repeated = {m.term for each in support.claim.main if each.standing == "denied" for m in support.mentions(each)}
    if any(repeated.intersection(denial.terms) for mention in mentions for denial in mention.remark.clause.denials):
        return False  # the claim has that denial too, in other words
    # "Never deploy without asking" is fairly put as "ask before deploying", and "not over 5" as "at most 5".
    restricted = not clause.marks.isdisjoint(("only", "unless")) or "only" in support.claim.marks
    restricted = restricted and not support.claim.permits
    return not (restricted and any(_is_conditional(support, mention.remark) for mention in mentions))


def _is_conditional(support: Support, remark: Remark) -> bool:
    marks = {mark for each in support.sentence_of(remark) for mark in each.clause.marks}
    if any(term.key in _NEEDING for denial in remark.clause.denials for term in denial.terms):
        marks.discard("only")  # "no key is needed" sets no condition
    limit = not _LIMITS.isdisjoint(remark.clause.words)
    return limit or not marks.isdisjoint(("without", "unless", "only"))


def _denied_verb(support: Support, clause: Clause, said: Sequence[Term]) -> Term | None:
    """In "streaming is not supported" only the verb of "the API supports streaming" is denied."""
    for term in said[:1]:
        verb = term is clause.terms[0] and term.start < support.claim.object_start and not is_unspaced(term.key)
        if verb and _is_denied(support, term, clause):
            remarks = {m.remark for m in _decisive(support.mentions(term)) if m.term.standing == "denied"}
            if support.held_by(*remarks) > MOSTLY:
                return term
    return None


def _denied_subject(support: Support) -> str | None:
    """The claim says "Redis is used for caching" where the source has "we moved the caching off Redis"."""
    claim = support.claim
    named = [term for term in claim.subject if term.telling and term.standing == "affirmed" and support.mentions(term)]
    if not named or not claim.main_clauses or claim.negative:
        return None
    if claim.marks & {"replaced", "change", "only"} or claim.reports & {"cure", "failure"}:
        return None
    if all(_is_denied(support, term, claim.main_clauses[0]) for term in named):
        remarks = {mention.remark for term in named for mention in support.mentions(term)}
        if any(map(claim.is_name, named)) or support.held_by(*remarks) > MOSTLY or is_excepted(support, named[0]):
            return f"the cited turns deny {named[0].text!r}, or give it up"
    return None


def lifted_condition(support: Support) -> str | None:
    """The claim says "may deploy without asking" where the source makes asking the condition."""
    claim = support.claim
    permits = claim.permits or ("wish" in claim.predicate_reports and not claim.denies)
    if permits and "without" in claim.marks and "not" not in claim.marks:
        for remark in (each for each in support.remarks if not support.claimed.isdisjoint(each.clause.terms)):
            marks = remark.clause.marks
            if remark.by_person and (marks >= {"not", "without"} or "unless" in marks) and not _waives(support, remark):
                return "the cited turns make a condition of what this does without"
    return None


def _waives(support: Support, remark: Remark) -> bool:
    """Whether it says "don't ask before X" of what the claim does without."""
    waived = {term for denial in remark.clause.denials if denial.label == "not" for term in denial.terms}
    denials = (denial for clause in support.claim.main_clauses for denial in clause.denials)
    done_without = [term for denial in denials if denial.label == "without" for term in denial.terms[:1]]
    return any(mention.term in waived for term in done_without for mention in support.mentions(term))
