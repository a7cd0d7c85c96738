"""Grounding, continued: the claim has the source's words and says the opposite."""

from collections.abc import Sequence

from extractor.verify import stance
from extractor.verify.claim import terms_of, total_weight
from extractor.verify.passages import Mention, Remark
from extractor.verify.support import Support
from extractor.verify.text import words
from extractor.verify.text.clauses import Clause
from extractor.verify.text.polarity import Denial
from extractor.verify.text.terms import Term

_MOSTLY = 0.5


def dropped_denial(support: Support) -> str | None:
    """The claim affirms what the source denies, or has left behind."""
    claim = support.claim
    for clause in claim.main_clauses:
        if clause.negative or claim.denies or "former" in clause.marks:
            continue
        said = [term for term in terms_of([clause]) if term.standing == "affirmed" and support.mentions(term)]
        point = [term for term in said if term in claim.point]
        denied = [term for term in point if _is_denied(support, term, clause)]
        if denied and total_weight(denied) >= _MOSTLY * total_weight(point):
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
    # "Never deploy without asking" is fairly put as "ask before deploying", and "not over 5" as "at most 5".
    restricted = not clause.marks.isdisjoint(("only", "unless")) or "only" in support.claim.marks
    return not (restricted and any(_is_conditional(support, mention.remark) for mention in mentions))


def _is_conditional(support: Support, remark: Remark) -> bool:
    marks = {mark for each in support.sentence_of(remark) for mark in each.clause.marks}
    limit = any(token.word in ("over", "above", "more", "past", "beyond", "after") for token in remark.clause.tokens)
    return limit or not marks.isdisjoint(("without", "unless", "only"))


def _denied_verb(support: Support, clause: Clause, said: Sequence[Term]) -> Term | None:
    """ "Streaming is not supported" denies only the verb of "the API supports streaming"."""
    for term in said:
        if term.start < support.claim.object_start and _is_denied(support, term, clause):
            remarks = {mention.remark for mention in _decisive(support.mentions(term))}
            if support.rests_on(remarks.__contains__) > _MOSTLY:
                return term
    return None


def _denied_subject(support: Support) -> str | None:
    """ "Redis is used for caching", where the source has "we moved the caching off Redis"."""
    claim = support.claim
    named = [term for term in claim.subject if term.telling and term.standing == "affirmed" and support.mentions(term)]
    if not named or not claim.main_clauses or any(clause.negative for clause in claim.main_clauses):
        return None
    if claim.marks & {"former", "replace", "replaced", "change", "only"} or claim.reports & {"cure", "failure"}:
        return None
    if all(_is_denied(support, term, claim.main_clauses[0]) for term in named) and any(map(claim.is_name, named)):
        return f"the cited turns deny {named[0].text!r}, or give it up"
    return None


def added_denial(support: Support) -> str | None:
    """The claim denies what the source affirms."""
    claim = support.claim
    denials = [denial for clause in claim.main_clauses for denial in clause.denials]
    for denial in denials:
        own = [term for term in denial.terms if term.telling and not term.inner and support.mentions(term)]
        terms = own or [term for term in claim.subject if term.telling and support.mentions(term)]
        others = [other for other in denials if other is not denial]
        if terms and (own or claim.denies) and not _has_ground(support, denial, terms, others):
            return f"the cited turns affirm {terms[0].text!r}, which this denies"
    return None


def _has_ground(support: Support, denial: Denial, terms: Sequence[Term], others: Sequence[Denial]) -> bool:
    spoken_for = {m.term for other in others for term in other.terms for m in support.mentions(term)}
    spoken_for |= {m.term for term in support.claim.aside if term.standing == "denied" for m in support.mentions(term)}
    mentions = [mention for term in terms for mention in support.mentions(term)]
    if any(mention.term.standing in ("denied", "left") and mention.term not in spoken_for for mention in mentions):
        return True
    if any(stance.reception(support, mention.remark).verdict in ("refused", "deferred") for mention in mentions):
        return True
    if denial.label != "not" and any(m.term.start == denial.start for m in mentions):
        return True
    return any(_is_negative(support, remark, spoken_for) for remark in _around(support, mentions))


def _around(support: Support, mentions: Sequence[Mention]) -> set[Remark]:
    """The clauses that hold the denied terms, and those right after them: "tried it, didn't like it"."""
    remarks = set()
    for mention in mentions:
        place = mention.remark.position
        following = support.session.passage(mention.remark.turn).remarks[place + 1 : place + 2]
        remarks |= {mention.remark, *(each for each in following if len(each.clause.topic) <= 1)}
    return remarks


def _is_negative(support: Support, remark: Remark, spoken_for: set[Term]) -> bool:
    """Whether it holds something negative that no other part of the claim accounts for."""
    clause = remark.clause
    if any(spoken_for.isdisjoint(denial.terms) for denial in clause.denials):
        return True
    if "negative" in clause.marks:
        return "negative" not in support.claim.marks or not support.claim.denies
    conditional = not clause.marks.isdisjoint(("only", "unless")) and support.claim.marks & {"without", "unless"}
    return bool(conditional) or (remark.by_person and not clause.denials and "refuse" in clause.cues)


def swapped_roles(support: Support) -> str | None:
    """ "From A to B" for "from B to A", "A instead of B" for "B instead of A"."""
    terms = [term for term in support.claim.main if term.telling and support.mentions(term)]
    behind = [term for term in terms if term.standing in ("left", "origin")]
    ahead = [term for term in (*support.claim.subject, *terms) if term.standing == "affirmed" and term.telling]
    kept = [term for term in behind if all(m.term.standing == "affirmed" for m in support.mentions(term))]
    keys = {term.key for term in behind}
    for term in ahead if kept else ():
        if term.key not in keys and any(m.term.standing in ("left", "origin") for m in support.mentions(term)):
            return f"the cited turns have {term.text!r} and {kept[0].text!r} the other way round"
    return _swapped_ends(support)


def _swapped_ends(support: Support) -> str | None:
    """The source has the claim's object, verb and subject in that order, in the same voice."""
    claim = support.claim
    verbs = [term for term in claim.main if term.start < claim.object_start]
    objects = [term for term in claim.point if term.start >= claim.object_start]
    for verb in verbs:
        for mention in support.mentions(verb):
            if mention.term.text.casefold() != verb.text.casefold() or _passive(mention) != ("with" in claim.marks):
                continue
            subjects, ends = (_places(support, part, mention.remark) for part in (claim.subject, objects))
            if subjects and ends and max(ends) < mention.term.start < min(subjects):
                return f"the cited turns have the two sides of {verb.text!r} the other way round"
    return None


def _passive(mention: Mention) -> bool:
    return "with" in mention.remark.clause.marks


def _places(support: Support, terms: Sequence[Term], remark: Remark) -> list[int]:
    """Where the terms stand in that remark; nowhere, unless it has them all."""
    places = [[m.term.start for m in support.mentions(term) if m.remark is remark] for term in terms if term.telling]
    return [start for each in places for start in each] if all(places) else []


def opposite_word(support: Support) -> str | None:
    """The claim takes one side of a choice, and the sentence that supports it takes another."""
    claim = support.claim
    for term in (*claim.subject, *claim.main):
        for side, others in words.rivals(term.key) if term.standing == "affirmed" else ():
            said = [each for remark in support.remarks for each in remark.clause.terms if each.key in side]
            if said or not others.isdisjoint(claim.keys):
                continue
            for remark in support.best_sentence:
                for rival in remark.clause.terms:
                    if rival.key in others and rival.standing == "affirmed" and not rival.inner:
                        return f"the cited turns say {rival.text!r}, not {term.text!r}"
    return _opposite_switch(support)


def _opposite_switch(support: Support) -> str | None:
    """Opposites that are function words: before and after, above and below, on and off."""
    claimed = {token.word for clause in support.claim.main_clauses for token in clause.tokens}
    stated = [remark for remark in support.best_sentence if not remark.clause.denials]
    best = {token.word for remark in stated for token in remark.clause.tokens}
    everywhere = {token.word for remark in support.remarks for token in remark.clause.tokens}
    for one, other in words.opposed_function_words():
        if claimed & one and best & other and not claimed & other and not everywhere & one and not support.claim.denies:
            return f"the cited turns say {min(best & other)!r}, not {min(claimed & one)!r}"
    return None
