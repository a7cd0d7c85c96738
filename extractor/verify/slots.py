"""Grounding, continued: a value or name may be in the cited turns and still belong to something else."""

from collections.abc import Iterator, Sequence

from extractor.verify.passages import Mention, Passage, Remark
from extractor.verify.support import Support
from extractor.verify.text import words
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold, is_unspaced

_LINKING = frozenset({"is", "are", "was", "were", "has", "have", "will", "now"})
_SHORT_SUBJECT = 2  # terms; a longer subject is a description, which a source may word quite differently
_CORRECTION_REACH = 2  # clauses after "wait, no" in which the new value may stand


def misplaced_value(support: Support) -> str | None:
    """The source gives the claim's subject one value, and the claimed value to another thing."""
    for term in _values(support):
        for rival in _rival_values(support, term):
            if _fits_better(support, rival, support.mentions(term)):
                return f"the cited turns give {rival.term.text!r} for this; {term.text!r} belongs to something else"
        if (noun := _following(support.claim.main, term)) and _counts_another_noun(support, term, noun):
            return f"in the cited turns, {term.text!r} does not go with {noun.text!r}"
    return None


def _fits_better(support: Support, rival: Mention, own: Sequence[Mention]) -> bool:
    """Whether the rival, in the same turn, stands with the claim's subject while the claimed value has another."""
    if not any(mention.remark.turn is rival.remark.turn for mention in own):
        return False
    subject = {mention.term.key for term in support.claim.subject for mention in support.mentions(term)}
    labels = {key for mention in own for key in _claimed_words(support, mention.remark)}
    theirs = _claimed_words(support, rival.remark)
    only_theirs = (theirs - labels) & subject
    opposites = {other for key in only_theirs for _, others in words.rivals(key) for other in others}
    opposed = all(mention.remark.clause.topic & opposites for mention in own)
    apart = all(_has_own_label(support, mention.remark, rival.remark) for mention in own)
    return bool(only_theirs) and apart and (theirs > labels or opposed)


def gives_another_value(support: Support) -> bool:
    """Whether the best sentence has a value of its own in place of one that the cited turns lack."""
    lacking = (term for term in _values(support) if not support.mentions(term))
    rivals = (rival for term in lacking for rival in _rival_values(support, term))
    return any(rival.remark in support.best_sentence and rival.remark.mood == "stated" for rival in rivals)


def _values(support: Support) -> list[Term]:
    return [t for t in support.claim.main if t.value and not t.value.loose and t.standing == "affirmed"]


def _rival_values(support: Support, term: Term) -> Iterator[Mention]:
    """Values of the same sort that the source affirms and the claim does not use."""
    own = [each.value for each in (term, *(mention.term for mention in support.mentions(term))) if each.value]
    sorts = {(value.kind, unit) for value in own for unit in (value.unit, "")}
    for mention in (each for passage in support.passages for each in passage.values):
        other = mention.term
        free = other.telling and other.standing == "affirmed" and other not in support.claimed
        if free and other.value and (other.value.kind, other.value.unit) in sorts:
            yield mention


def _claimed_words(support: Support, remark: Remark) -> set[str]:
    return {term.key for term in remark.clause.terms if term in support.claimed and term.telling and not term.value}


def _has_own_label(support: Support, remark: Remark, rival: Remark) -> bool:
    labels = {t.key for t in remark.clause.terms if t not in support.claimed and not t.value and not t.inner}
    return remark is not rival and bool((labels & remark.clause.topic) - rival.clause.topic)


def _following(terms: Sequence[Term], term: Term) -> Term | None:
    """The word right after this term."""
    end = term.start + len(term.text)
    return next((t for t in terms if end <= t.start <= end + 1 and not t.value and t.telling), None)


def _counts_another_noun(support: Support, term: Term, noun: Term) -> bool:
    """Whether "3 adults" comes from "2 adults and 3 children"."""
    nouns = {mention.term for mention in support.mentions(noun)}
    counted = [_following(mention.remark.clause.terms, mention.term) for mention in support.mentions(term)]
    others = (m for passage in support.passages for m in passage.values if m not in support.mentions(term))
    taken = any(_following(m.remark.clause.terms, m.term) in nouns and m.term.telling for m in others)
    return taken and bool(counted) and all(each and each not in nouns for each in counted)


def corrected(support: Support) -> str | None:
    """The cited turns go on to take back what the claim says."""
    for term in support.claim.point:
        own = [mention for mention in support.mentions(term) if mention.term.standing == "affirmed"]
        if not own or term.standing != "affirmed" or "former" in support.claim.marks or support.claim.denies:
            continue
        last = max(mention.remark.order for mention in own)
        for rival in _rival_values(support, term) if term.value else _rival_names(support, term):
            if rival.remark.order > last and _takes_back(support, rival) and not _is_about_other(support, rival.remark):
                return f"the cited turns correct {term.text!r} to {rival.term.text!r}"
    return None


def retracted(support: Support) -> str | None:
    """A person names a thing, and opens their next turn with "wait, no". What they want instead may be any word."""
    claim = support.claim
    if claim.denies or "former" in claim.marks:
        return None
    for name in (term for term in claim.point if term.standing == "affirmed" and claim.is_name(term)):
        for mention in support.mentions(name)[:1]:
            reply = _retraction(support, mention.remark)
            if reply and not any(reply.mentions(term) for term in claim.point):
                return f"line {reply.turn.line} takes {name.text!r} back"
    return None


def _retraction(support: Support, remark: Remark) -> Passage | None:
    """The speaker's next turn, if it takes back these, their last words, and not just an amount in them."""
    session, turn = support.session, remark.turn
    reply = next((session.passage(each) for each in session.after(turn, 2) if each.role == turn.role), None)
    if not reply or not remark.by_person or remark is not session.passage(turn).remarks[-1]:
        return None
    amends = any(each.term.telling for each in reply.values) and any(term.value for term in remark.clause.terms)
    return reply if not amends and any("retract" in each.clause.cues for each in reply.remarks[:2]) else None


def _takes_back(support: Support, rival: Mention) -> bool:
    remark = rival.remark
    if remark.mood != "stated" or remark.pasted:
        return False
    nearby = support.session.passage(remark.turn).remarks[max(0, remark.position - _CORRECTION_REACH) :]
    cued = any("correct" in each.clause.cues for each in nearby if each.position <= remark.position)
    changes = "change" in remark.clause.marks or any(token.word == "now" for token in remark.clause.tokens)
    return cued or (bool(rival.term.value) and changes)


def _is_about_other(support: Support, remark: Remark) -> bool:
    """Whether it names a thing that the claim does not. A bare "make it 60" names nothing."""
    named = [t for t in remark.clause.terms if t.key in remark.clause.topic and not t.value and not t.inner]
    earlier = {key for each in support.remarks if each.order < remark.order for key in each.clause.topic}
    unclaimed = [term for term in named if term not in support.claimed]
    return any(term.key in earlier for term in unclaimed) or (len(unclaimed) > 1 and len(unclaimed) == len(named))


def _rival_names(support: Support, name: Term) -> Iterator[Mention]:
    if "correct" in support.cues and support.claim.is_name(name):
        for remark in support.remarks:
            for term in remark.clause.terms:
                if remark.by_person and term not in support.claimed and term.standing == "affirmed" and _is_name(term):
                    yield Mention(remark, term, True)


def _is_name(term: Term) -> bool:
    if term.value or term.inner or is_unspaced(term.key):
        return bool(term.value and term.value.kind == "identifier")
    if term.text.istitle() and term.text.isascii() and not words.is_common(fold(term.text)):
        return (
            not term.text.endswith(("ed", "ing", "ly")) and len(term.text) > 2
        )  # it opens a sentence, so the capital says little
    return term.capital or (len(term.key) > 2 and term.key.isascii() and not words.is_ordinary(fold(term.text)))


def swapped_name(support: Support) -> str | None:
    """The claim has a name that the cited turns lack, just where they have another."""
    claim = support.claim
    for part in (claim.subject, claim.main):
        for term in part:
            named = (
                term.value.kind == "identifier" if term.value else not support.mentions(term) and claim.is_name(term)
            )
            if not named or support.mentions(term) or any(tool.mentions(term) for tool in support.tools):
                continue
            if _completes_a_name(support, part, term):
                continue
            if not support.foreign and (rival := _name_in_its_place(support, part, term)):
                return f"the cited turns say this of {rival.text!r}, not of {term.text!r}"
    return None


def _completes_a_name(support: Support, part: Sequence[Term], term: Term) -> bool:
    """Whether the cited turns have "Acme" for the "Acme Corp" of an earlier turn."""
    first = next((each for each in part if each.capital and _following(part, each) is term), None)
    return bool(first and support.mentions(first) and support.session.vocabulary.spells(first.text + term.text))


def _name_in_its_place(support: Support, part: Sequence[Term], term: Term) -> Term | None:
    if head := _following(part, term):
        for mention in support.mentions(head):
            for other in mention.remark.clause.terms:
                before = _following(mention.remark.clause.terms, other) is mention.term
                if before and other not in support.claimed and _is_name(other):
                    return other
    if part is support.claim.main and term in support.claim.point and not term.text.endswith("'s"):
        others = (t for remark in support.best_sentence for t in remark.clause.terms if t not in support.claimed)
        return next((t for t in others if _is_name(t) and bool(t.value) == bool(term.value)), None)
    return None


def other_subject(support: Support) -> str | None:
    """The cited turns lack the claim's subject, and the supporting sentence has one of its own."""
    claim = support.claim
    subject = [term for term in claim.subject if term.telling]
    if not subject or support.foreign or any(support.mentions(term) for term in subject):
        return None
    named = len(subject) == 1 and _is_name(subject[0])
    known = any(support.session.vocabulary.has_word(term.key, term.text) for term in subject)
    if (known and not named) or len(subject) > _SHORT_SUBJECT or "attitude" in claim.predicate_reports:
        return None
    for remark in support.best_sentence:
        other = _subject_of(support, remark)
        speaker = "speaker" in remark.clause.cues or known
        if other and (other.standing != "affirmed" or other.text.isupper()):
            continue  # something given up, or an abbreviation that the claim may be spelling out
        if other and (_is_name(other) or not (named and speaker)) and other.key not in support.session.addressed:
            return f"the cited turns say this of {other.text!r}, not of {claim.draft.subject!r}"
    return None


def _subject_of(support: Support, remark: Remark) -> Term | None:
    """The word just before what the claim takes from this remark, with at most an "is" between."""
    taken = [m.term.start for term in support.claim.main for m in support.mentions(term) if m.remark is remark]
    leading = [term for term in remark.clause.terms if term.start < min(taken, default=0)]
    others = [term for term in leading if term.key in remark.clause.topic and not term.value]
    if not others:
        return None
    between = [token.word for token in remark.clause.tokens if others[-1].start < token.start < min(taken)]
    linked = bool(between) and between[0] in _LINKING
    return others[-1] if linked or (not between and not others[-1].text.endswith(("ed", "ing"))) else None
