"""The claim drops a "not" that the source has, or adds one."""

from collections.abc import Sequence

from extractor.verify.reading.claim import terms_of, total_weight
from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import MOSTLY, Support
from extractor.verify.text.clauses import Clause
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import is_unspaced

_ALL = 0.99
_SHORT = 4  # terms


def dropped_denial(support: Support) -> str | None:
    """The claim affirms what the source denies, or has left behind."""
    claim = support.claim
    for clause in claim.main_clauses:
        if "former" in clause.marks or any(denial.label == "not" for denial in clause.denials):
            continue
        said = [term for term in terms_of([clause]) if term.standing == "affirmed" and support.mentions(term)]
        point = [term for term in said if term in claim.point]
        denied = [term for term in point if _is_denied(support, term, clause)]
        whole = claim.point if len(claim.point) > _SHORT else point  # in a long fact, one denied word is an accident
        if denied and total_weight(denied) >= MOSTLY * total_weight(whole) and not (clause.negative or claim.denies):
            return f"the cited turns deny {denied[0].text!r}, or give it up"
        if clause is claim.main_clauses[0] and (verb := _denied_verb(support, clause, said)):
            return f'the cited turns say "not" of {verb.text!r}'
    return _denied_subject(support)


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
    repeated = {m.term for each in support.claim.main if each.standing == "denied" for m in support.mentions(each)}
    if any(repeated.intersection(denial.terms) for mention in mentions for denial in mention.remark.clause.denials):
        return False  # the claim has that denial too, in other words
    # "Never deploy without asking" is fairly put as "ask before deploying", and "not over 5" as "at most 5".
    restricted = not clause.marks.isdisjoint(("only", "unless")) or "only" in support.claim.marks
    restricted = restricted and not support.claim.permits
    return not (restricted and any(_is_conditional(support, mention.remark) for mention in mentions))


def _is_conditional(support: Support, remark: Remark) -> bool:
    marks = {mark for each in support.sentence_of(remark) for mark in each.clause.marks}
    limit = any(token.word in ("over", "above", "more", "past", "beyond", "after") for token in remark.clause.tokens)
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
    """ "Redis is used for caching", where the source has "we moved the caching off Redis"."""
    claim = support.claim
    named = [term for term in claim.subject if term.telling and term.standing == "affirmed" and support.mentions(term)]
    if not named or not claim.main_clauses or any(clause.negative for clause in claim.main_clauses):
        return None
    if claim.marks & {"former", "replaced", "change", "only"} or claim.reports & {"cure", "failure"}:
        return None
    if all(_is_denied(support, term, claim.main_clauses[0]) for term in named):
        remarks = {mention.remark for term in named for mention in support.mentions(term)}
        if not any(map(claim.is_name, named)) and support.held_by(*remarks) <= MOSTLY:
            return None
        return f"the cited turns deny {named[0].text!r}, or give it up"
    return None


def lifted_condition(support: Support) -> str | None:
    """The claim says "may deploy without asking" where the source makes asking the condition."""
    claim = support.claim
    permits = claim.permits or ("wish" in claim.predicate_reports and not claim.denies)
    if permits and "without" in claim.marks and "not" not in claim.marks:
        for remark in (each for each in support.remarks if not support.claimed.isdisjoint(each.clause.terms)):
            marks = remark.clause.marks
            if remark.by_person and (marks >= {"not", "without"} or "unless" in marks):
                return "the cited turns make a condition of what this does without"
    return None


def added_denial(support: Support) -> str | None:
    """The claim denies what the source affirms."""
    claim = support.claim
    if claim.denies and "cure" in claim.predicate_reports and not support.foreign:
        refuted = "disprove" in support.cues or any(r.clause.denials for r in support.best_sentence if r.by_person)
        if not refuted and not any(m.term.standing == "denied" for t in claim.main[:1] for m in support.mentions(t)):
            return "nothing in the cited turns says that it did not help"
    denials = [denial for clause in claim.main_clauses for denial in clause.denials]
    for denial in denials:
        own = [term for term in denial.terms if term.telling and not term.inner and support.mentions(term)]
        subject = [term for term in claim.subject if term.telling and support.mentions(term)]
        if claim.denies and denial is denials[0]:  # the main denial bears on the whole point, however far it reaches
            own += [
                t for t in claim.point if t not in own and t.standing == "affirmed" and t.value and support.mentions(t)
            ]
        terms = own or (subject if claim.denies and denial is denials[0] else [])
        # A denial in the source that another part of the claim repeats cannot serve this one as well.
        repeated = [term for term in claim.terms if term.standing == "denied" and term not in denial.terms]
        spoken_for = {mention.term for term in repeated for mention in support.mentions(term)}
        plain = [term for term in terms if not any(_is_opposed(support, m, spoken_for) for m in support.mentions(term))]
        if plain and total_weight(plain) > (MOSTLY if own else _ALL) * total_weight(terms):
            return f"the cited turns affirm {plain[0].text!r}, which this denies"
    return None


def _is_opposed(support: Support, mention: Mention, spoken_for: set[Term]) -> bool:
    """Whether the source speaks against this mention in any way."""
    remark, term = mention.remark, mention.term
    if term.standing in ("denied", "left"):
        return True
    if remark.mood == "proposed" and not support.reception(remark).adopted and not _is_stated(support, term):
        return True
    later = [denial for denial in remark.clause.denials if denial.start > term.start or not denial.terms]
    later = [denial for denial in later if denial.label != "without"]
    if any(spoken_for.isdisjoint(denial.terms) for denial in later) or _is_negative(support, remark):
        return True
    return any(_speaks_against(support, each, remark, spoken_for) for each in _next_remark(support, remark))


def _is_stated(support: Support, term: Term) -> bool:
    """Whether a proposed value is also given as fact."""
    mentions = (mention for passage in support.passages for mention in passage.mentions(term))
    return bool(term.value) and any(m.remark.mood == "stated" and m.term.standing == "affirmed" for m in mentions)


def _is_negative(support: Support, remark: Remark) -> bool:
    """Negative in sense, in a way that the claim does not merely repeat before denying it."""
    marks, claim = remark.clause.marks, support.claim
    if "negative" in marks and not ("negative" in claim.marks and claim.denies and "not" in claim.marks):
        return True
    return not marks.isdisjoint(("only", "unless")) and not claim.marks.isdisjoint(("without", "unless"))


def _next_remark(support: Support, remark: Remark) -> Sequence[Remark]:
    return support.session.passage(remark.turn).remarks[remark.position + 1 : remark.position + 2]


def _speaks_against(support: Support, remark: Remark, before: Remark, spoken_for: set[Term]) -> bool:
    """Whether it goes on about the clause before it, and against it: "tried X, but it didn't scale"."""
    clause = remark.clause
    # "Don't lose it" speaks against the losing, and "don't want it" against the thing.
    is_object = clause.tokens[-1].word in ("it", "them") and clause.topic <= support.claim.keys
    refers_back = is_object or clause.tokens[0].word in ("it", "they", "that")
    if not (refers_back or (not clause.topic and (remark.sentence == before.sentence or before.clause.asks))):
        return False
    free = any(spoken_for.isdisjoint(denial.terms) for denial in clause.denials)
    return free or "refuse" in clause.cues or _is_negative(support, remark)
