"""The claim has the opposite of a word in the source: "raised" for "lowered", "before" for "after"."""

from itertools import pairwise

from extractor.verify.reading.support import Support
from extractor.verify.text import words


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
                    complaint = any(token.word == "too" for token in remark.clause.tokens)  # "too long" asks for short
                    if rival.key in others and rival.standing == "affirmed" and not rival.inner and not complaint:
                        return f"the cited turns say {rival.text!r}, not {term.text!r}"
    return _opposite_switch(support)


def _opposite_switch(support: Support) -> str | None:
    """Opposites that are function words: before and after, above and below, on and off."""
    claim = support.claim
    claimed = {token.word for clause in (*claim.subject_clauses, *claim.main_clauses) for token in clause.tokens}
    stated = [remark for remark in support.best_sentence if not remark.clause.denials]
    best = {token.word for remark in stated for token in remark.clause.tokens}
    everywhere = {token.word for remark in support.remarks for token in remark.clause.tokens}
    if claim.denies or not claimed.isdisjoint(("no", "not", "never")):  # "not over 5" is "under 5"
        return None
    for one, other in words.opposed_function_words():
        if claimed & one and best & other and not claimed & other and not everywhere & one:
            return f"the cited turns say {min(best & other)!r}, not {min(claimed & one)!r}"
    return None


def wished_complaint(support: Support) -> str | None:
    """The claim asks for long answers where the source calls them too long."""
    claim = support.claim
    if "wish" not in claim.predicate_reports or any(clause.negative for clause in claim.main_clauses):
        return None
    said = {token.word for clause in claim.main_clauses for token in clause.tokens}
    for remark in (each for each in support.remarks if each.by_person and said.isdisjoint(("less", "fewer", "than"))):
        for before, token in pairwise(remark.clause.tokens):
            wished = {token.word, f"{token.word}r", f"{token.word}er"} & said
            if before.word == "too" and wished and any(term.start == token.start for term in remark.clause.terms):
                return f'the cited turns complain of "too {token.text}"'
    return None
