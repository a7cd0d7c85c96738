"""One claim for each thing said: what two speakers both say is folded, and what a later turn corrects is dropped."""

from collections.abc import Sequence

from extractor.propose.local.claims import Claim, count_shared
from extractor.propose.local.exchanges import Exchange
from extractor.propose.local.reading import words
from extractor.propose.local.sentences import Sentence
from extractor.verify.text.value import Value

_NEIGHBOURS = 30  # claims; the judge compares those that lie further apart
_SAME_SHARE = 0.6  # of the shorter sentence's words
_CORRECTED_WITHIN = 3  # exchanges
_WELL_FORMED = 1.6  # the assistant confirms in whole sentences, so its confirmation wins a close contest
_TERSE = 2  # words of topic


def fold(claims: Sequence[Claim], exchanges: Sequence[Exchange]) -> list[Claim]:
    kept: list[Claim] = []
    for claim in claims:
        near = kept[-_NEIGHBOURS:][::-1]  # the latest first
        correcting = exchanges[claim.exchange].corrects
        if refuted := next((other for other in near if _refutes(claim, other)), None):
            kept.remove(refuted)
            near.remove(refuted)
        if twin := next((other for other in near if _say_the_same(other, claim)), None):
            kept.remove(twin)
            near.remove(twin)
            claim = _merged(twin, claim)
        if stale := next((other for other in near if _replaces(claim, other, correcting)), None):
            kept.remove(stale)
            if claim.sentence.by_person and _overlap(claim.sentence, stale.sentence) < _SAME_SHARE:
                claim.before = stale.sentence
        kept.append(claim)
    return sorted(kept, key=lambda claim: claim.exchange)


def _overlap(one: Sentence, other: Sentence) -> float:
    if _are_look_alikes(one.topic, other.topic):
        return 0.0
    small, large = sorted((one.topic, other.topic), key=len)
    return count_shared(small, large) / len(small) if small else 0.0


def _are_look_alikes(one: frozenset[str], other: frozenset[str]) -> bool:
    """Such as staging and production, where neither speaks of both."""
    choices = (choice for word in one for choice in words.rivals(word))
    return any(rivals & other and not rivals & one and not side & other for side, rivals in choices)


def _refutes(later: Claim, earlier: Claim) -> bool:
    """The person denies what the assistant has just said."""
    new, old = later.sentence, earlier.sentence
    if not new.by_person or old.by_person or later.exchange - earlier.exchange != 1 or old.denies:
        return False
    denied = (term.key for term in new.terms if term.standing == "denied")
    return count_shared(denied, old.topic) > 0 and _overlap(new, old) >= _SAME_SHARE


def _say_the_same(earlier: Claim, later: Claim) -> bool:
    one, other = earlier.sentence, later.sentence
    reach = 0 if one.by_person else 1  # a person is confirmed in the same exchange, the assistant in the next
    if later.exchange - earlier.exchange > reach or one.turn is other.turn:
        return False
    fewer, more = sorted((one, other), key=lambda sentence: len(sentence.values))
    if more.bears_out(fewer.values) < len(fewer.values):
        return False
    overlap = _overlap(earlier.before or one, other)
    return overlap >= _SAME_SHARE or (bool(fewer.values) and (overlap > 0 or not fewer.topic or not more.topic))


def _merged(earlier: Claim, later: Claim) -> Claim:
    """The fuller wording stands for both, but a rule stays in the person's words."""
    weight = 1.0 if later.sentence.by_person else _WELL_FORMED
    later_wins = _merit(later, earlier, weight) >= _merit(earlier, later, 1.0)
    best, lesser = (later, earlier) if later_wins else (earlier, later)
    best.echoes += [lesser.sentence, *lesser.echoes]
    best.exchange = later.exchange
    best.accepted_in = best.accepted_in or lesser.accepted_in
    return best


def _merit(claim: Claim, other: Claim, weight: float) -> tuple[bool, bool, bool, bool, float]:
    """What speaks for the claim's wording over the other's, the weightiest first."""
    sentence = claim.sentence
    complete = sentence.bears_out(other.sentence.values) == len(other.sentence.values)
    fullness = len(sentence.topic) + len(sentence.values)
    return claim.is_rule, complete, claim.before is None, sentence.specific, fullness * weight


def _replaces(later: Claim, earlier: Claim, correcting: bool) -> bool:
    new, old = later.sentence, earlier.sentence
    if later.exchange - earlier.exchange > _CORRECTED_WITHIN or new.turn.line <= old.turn.line:
        return False
    if new.turn is earlier.accepted_in and not correcting:
        return False
    changed = [value for value in old.values if not new.bears_out([value])]
    if not correcting:  # another file or host is most often another subject
        changed = [value for value in changed if value.kind != "identifier"]
    fresh = [value for value in new.values if not old.bears_out([value])]
    if not any(_same_sort(one, other) for one in changed for other in fresh):
        return False
    if max(_overlap(new, each) for each in (old, *earlier.echoes)) >= _SAME_SHARE:
        return True
    return correcting and new.by_person and len(new.topic) <= _TERSE and later.exchange - earlier.exchange == 1


def _same_sort(one: Value, other: Value) -> bool:
    return one.kind == other.kind and (one.unit == other.unit or not one.unit or not other.unit)
