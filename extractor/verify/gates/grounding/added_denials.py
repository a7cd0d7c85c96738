"""The claim has a "not" that the source lacks."""

from extractor.verify.gates.grounding.dropped_denials import is_excepted
from extractor.verify.reading.claim import total_weight
from extractor.verify.reading.passages import Mention, Remark
from extractor.verify.reading.support import MOSTLY, Support
from extractor.verify.text import words
from extractor.verify.text.polarity import Denial
from extractor.verify.text.terms import Term


def added_denial(support: Support) -> str | None:
    """The claim denies what the source affirms."""
    claim = support.claim
    subject = [term for term in claim.subject if term.telling and support.mentions(term)]
    for place, denial in enumerate(each for clause in claim.main_clauses for each in clause.denials):
        is_main = claim.denies and place == 0
        own = [term for term in denial.terms if term.telling and not term.inner and support.mentions(term)]
        if is_main and any(is_excepted(support, term) for term in (*subject, *own[-1:])):
            continue
        if is_main:  # it bears on the whole point, however far it reaches
            values = (term for term in claim.point if term.value and term.standing == "affirmed")
            own += [term for term in values if term not in own and support.mentions(term) and not _dates(denial, term)]
        terms = own or (subject if is_main else [])
        # A denial in the source that another part of the claim repeats cannot serve this one as well.
        repeated = [term for term in claim.terms if term.standing == "denied" and term not in denial.terms]
        spoken_for = {mention.term for term in repeated for mention in support.mentions(term)}
        plain = [term for term in terms if not any(_is_opposed(support, m, spoken_for) for m in support.mentions(term))]
        if plain and (len(plain) == len(terms) or (own and total_weight(plain) > MOSTLY * total_weight(terms))):
            return f"the cited turns affirm {plain[0].text!r}, which this denies"
    return None


def denied_cure(support: Support) -> str | None:
    """The claim says that something was no cause or no cure, and nobody said so."""
    claim = support.claim
    if not claim.denies or "cure" not in claim.predicate_reports or support.foreign:
        return None
    refuted = "disprove" in support.cues or any(r.clause.denials for r in support.best_sentence if r.by_person)
    if refuted or any(m.term.standing == "denied" for term in claim.main[:1] for m in support.mentions(term)):
        return None
    return "nothing in the cited turns says that it did not help"


def _dates(denial: Denial, term: Term) -> bool:
    """Whether the term only says when something was dropped."""
    return denial.label == "against" and term.kind == "month"


def _is_opposed(support: Support, mention: Mention, spoken_for: set[Term]) -> bool:
    """Whether the source speaks against this mention in any way."""
    remark, term = mention.remark, mention.term
    if term.standing in ("denied", "left") or _negates_by_affix(support, remark):
        return True
    if remark.mood == "proposed" and not support.reception(remark).adopted and not _is_stated(support, term):
        return True
    later = [denial for denial in remark.clause.denials if denial.start > term.start or not denial.terms]
    later = [denial for denial in later if denial.label != "without"]
    if any(spoken_for.isdisjoint(denial.terms) for denial in later) or _is_negative(support, remark):
        return True
    return any(_speaks_against(support, each, remark, spoken_for) for each in support.remarks_after(remark, 1))


def _negates_by_affix(support: Support, remark: Remark) -> bool:
    """Whether it says "unsigned" of what the claim says is not signed."""
    return any(words.negated_stem(word) in support.claim.keys for word in remark.clause.words)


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


def _speaks_against(support: Support, remark: Remark, before: Remark, spoken_for: set[Term]) -> bool:
    """Whether it goes on about the clause before it, and against it: "tried X, but it didn't scale"."""
    clause = remark.clause
    if clause.drops_it:
        return True
    # "Don't lose it" speaks against the losing, and "don't want it" against the thing.
    is_object = clause.tokens[-1].word in ("it", "them") and clause.topic <= support.claim.keys
    refers_back = is_object or clause.tokens[0].word in ("it", "they", "that")
    if not (refers_back or (not clause.topic and (remark.sentence == before.sentence or before.clause.asks))):
        return False
    free = any(spoken_for.isdisjoint(denial.terms) for denial in clause.denials)
    return free or "refuse" in clause.cues or _is_negative(support, remark)
