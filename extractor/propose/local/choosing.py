"""Chooses the sentences that are worth the model's time. This costs almost nothing, and the model seconds for each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from extractor.core.records import Turn
from extractor.propose.local import terms
from extractor.propose.local.proposals import answer_to
from extractor.propose.local.remarks import Session
from extractor.propose.local.sentences import (
    Exchange,
    Sentence,
    asks_for_a_lesson,
    is_assertion,
    is_finding,
    is_rule,
    may_hold_a_secret,
    points_back,
)
from extractor.verify.quantities import Value

_OFFERING = re.compile(
    r"(?i)\b(?:(?:i|we|you)(?:'d| would| could| can| should)(?: also)?(?: (?:suggest|recommend|propose))?"
    r"|i (?:suggest|recommend|propose)|(?:shall|should) (?:i|we)(?: also)?"
    r"|(?:do you |would you )?(?:want|like) me to|how about)(?: (?:that )?we)? "
)

_EITHER_OR = re.compile(r"(?i)\b(?:options|ways|alternatives|choices)\b[^\n]{0,40}:|\bwhich\b[^\n]{0,60}\?")
_ALL_OF_THEM = re.compile(r"(?i)\b(?:both|all)\b")
_AN_ASIDE = re.compile(r"(?i)(?:alternatively|or|otherwise|separately|if)\b")

_NEIGHBOURS = 30  # claims; the judge compares those that lie further apart
_SAME_SHARE = 0.6  # of the shorter sentence's words
_CORRECTED_WITHIN = 3  # exchanges
_WELL_FORMED = 1.6  # the assistant confirms in whole sentences, so its confirmation wins a close contest
_TERSE = 2  # words of topic

_ANSWERED_WITHIN = 3  # exchanges after an offer
_ENOUGH_TERMS = 2  # with fewer, a sentence does not say what it is about
_ENOUGH_PLAIN_WORDS = 3  # for a sentence with no value and no name


@dataclass(eq=False)
class Claim:
    sentence: Sentence
    exchange: int  # the number of the exchange that completes it
    accepted_in: Turn | None = None  # for an offer that the person took up
    before: Sentence | None = None  # what a terse correction corrects
    echoes: list[Sentence] = field(default_factory=list)  # others that say the same

    @property
    def text(self) -> str:
        """An offer that was taken up is no longer "I'd suggest"."""
        return _OFFERING.sub("", self.sentence.text, count=1) if self.agreed else self.sentence.text

    @property
    def is_rule(self) -> bool:
        return is_rule(self.sentence)

    @property
    def agreed(self) -> bool:
        return self.sentence.mood == "proposed"

    @property
    def turns(self) -> list[Turn]:
        sentences = filter(None, (self.sentence, self.before, *self.echoes))
        cited = filter(None, (self.accepted_in, *(sentence.turn for sentence in sentences)))
        return sorted({turn.key: turn for turn in cited}.values(), key=lambda turn: turn.line)

    @property
    def both_said(self) -> bool:
        return len({turn.role == "assistant" for turn in self.turns}) > 1


def count_shared(topic: Iterable[str], other: frozenset[str]) -> int:
    """How many of the words occur among the others, in some form."""
    return sum(word in other or any(terms.alike(word, each) for each in other) for word in topic)


def is_offer(sentence: Sentence) -> bool:
    """One with something in it to remember, unlike "Shall I go on?"."""
    return sentence.mood == "proposed" and bool(sentence.topic) and sentence.specific


def acceptance(offer: Sentence, replies: Sequence[Sentence], session: Session) -> Turn | None:
    """The turn that says yes to it. `replies`: the person's sentences in the next few exchanges."""
    naming = [reply.turn for reply in replies if "accept" in reply.cues and count_shared(reply.topic, offer.topic)]
    if _AN_ASIDE.match(offer.text) and not naming:
        return None
    proposals = [remark for remark in offer.remarks if remark.mood == "proposed"]
    proposal = next((each for each in proposals if each.clause.topic), proposals[0])
    verdict, turn = answer_to(proposal, session, [offer.turn, *naming[:1]])
    if verdict != "accepted" or turn is None:
        return None
    answer = [reply for reply in replies if reply.turn is turn]
    one_of_several = offer.item and _EITHER_OR.search(offer.turn.text)
    return None if one_of_several and not any(_singles_out(reply, offer) for reply in answer) else turn


def _singles_out(reply: Sentence, offer: Sentence) -> bool:
    """A bare "yes" does not say which of several options is meant."""
    counted = any(cue.startswith("choice") for cue in reply.cues) or _ALL_OF_THEM.search(reply.text)
    return bool(counted or count_shared(reply.topic, offer.topic))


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
    choices = (choice for word in one for choice in terms.rivals(word))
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


def choose(exchanges: Sequence[Exchange], session: Session) -> list[Claim]:
    """The claims of one session, each once, less those that the conversation took back."""
    numbers = {turn.key: number for number, exchange in enumerate(exchanges) for turn in exchange.turns}
    claims: list[Claim] = []
    for number, exchange in enumerate(exchanges):
        later = exchanges[number + 1 : number + 1 + _ANSWERED_WITHIN]
        claims += _by_person(exchange.asked, number)
        if not _is_lesson(exchange):
            claims += _by_assistant(exchange.answered, later[0].asked if later else (), number)
        replies = [sentence for each in later for sentence in each.asked]
        for offer in filter(is_offer, exchange.answered):
            if turn := acceptance(offer, replies, session):
                claims.append(Claim(offer, numbers[turn.key], accepted_in=turn))
    claims.sort(key=lambda claim: (claim.exchange, claim.sentence.turn.line))
    return [claim for claim in fold(claims, exchanges) if _stands_alone(claim)]


def _is_lesson(exchange: Exchange) -> bool:
    """An explanation given without looking anything up is the assistant's general knowledge."""
    asks = any(map(asks_for_a_lesson, exchange.asked)) and not any(each.values for each in exchange.asked)
    return asks and not any(turn.excerpts for turn in exchange.turns)


def _by_person(said: Sequence[Sentence], exchange: int) -> list[Claim]:
    return [Claim(sentence, exchange) for sentence in _statements(said) if is_assertion(sentence)]


def _by_assistant(said: Sequence[Sentence], reply: Sequence[Sentence], exchange: int) -> list[Claim]:
    if any("disprove" in sentence.cues for sentence in reply):
        return []
    return [Claim(sentence, exchange) for sentence in _statements(said) if is_finding(sentence)]


def _statements(said: Sequence[Sentence]) -> list[Sentence]:
    """A sentence that leans on the one before it is joined to that one, so that its "it" can be understood."""
    statements: list[Sentence] = []
    previous = None
    for sentence in said:
        if sentence.mood != "stated" or may_hold_a_secret(sentence) or not (sentence.topic or sentence.values):
            previous = None
            continue
        joined = previous.followed_by(sentence) if previous and _leans_on(previous, sentence) else None
        if joined:
            statements.pop()
        statements.append(previous := joined or sentence)
    return statements


def _leans_on(previous: Sentence, sentence: Sentence) -> bool:
    if previous.turn is not sentence.turn or sentence.item or previous.item or not previous.topic:
        return False
    if "correct" in sentence.cues:
        return False  # it changes something that was said in an earlier turn
    if is_rule(sentence) and len(sentence.topic) < _ENOUGH_TERMS:
        return True
    if is_rule(previous) and "wish" in previous.cues:  # a complaint, and then what to do instead
        return True
    adds_to_it = sentence.by_person or sentence.text.startswith("I ")
    return points_back(sentence) and bool(sentence.topic) and (adds_to_it or is_finding(sentence))


def _stands_alone(claim: Claim) -> bool:
    sentence = claim.sentence
    if claim.before:
        return True
    vouched = sentence.specific or claim.is_rule or claim.both_said
    enough = _ENOUGH_TERMS if vouched else _ENOUGH_PLAIN_WORDS
    return bool(sentence.topic) and len(sentence.topic) + len(sentence.values) >= enough
