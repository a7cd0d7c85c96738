"""Chooses the sentences that are worth the model's time. This costs almost nothing, and the model seconds for each."""

from collections.abc import Sequence

from extractor.propose.local import folding, offers, signs
from extractor.propose.local.claims import Claim
from extractor.propose.local.exchanges import Exchange
from extractor.propose.local.reading.session import Session
from extractor.propose.local.sentences import Sentence

_ANSWERED_WITHIN = 3  # exchanges after an offer
_ENOUGH_TERMS = 2  # with fewer, a sentence does not say what it is about
_ENOUGH_PLAIN_WORDS = 3  # for a sentence with no value and no name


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
        for offer in filter(offers.is_offer, exchange.answered):
            if turn := offers.acceptance(offer, replies, session):
                claims.append(Claim(offer, numbers[turn.key], accepted_in=turn))
    claims.sort(key=lambda claim: (claim.exchange, claim.sentence.turn.line))
    return [claim for claim in folding.fold(claims, exchanges) if _stands_alone(claim)]


def _is_lesson(exchange: Exchange) -> bool:
    """An explanation given without looking anything up is the assistant's general knowledge."""
    asks = any(map(signs.asks_for_a_lesson, exchange.asked)) and not any(each.values for each in exchange.asked)
    return asks and not any(turn.excerpts for turn in exchange.turns)


def _by_person(said: Sequence[Sentence], exchange: int) -> list[Claim]:
    return [Claim(sentence, exchange) for sentence in _statements(said) if signs.is_assertion(sentence)]


def _by_assistant(said: Sequence[Sentence], reply: Sequence[Sentence], exchange: int) -> list[Claim]:
    if any("disprove" in sentence.cues for sentence in reply):
        return []
    return [Claim(sentence, exchange) for sentence in _statements(said) if signs.is_finding(sentence)]


def _statements(said: Sequence[Sentence]) -> list[Sentence]:
    """A sentence that leans on the one before it is joined to that one, so that its "it" can be understood."""
    statements: list[Sentence] = []
    previous = None
    for sentence in said:
        if sentence.mood != "stated" or signs.may_hold_a_secret(sentence) or not (sentence.topic or sentence.values):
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
    if signs.is_rule(sentence) and len(sentence.topic) < _ENOUGH_TERMS:
        return True
    if signs.is_rule(previous) and "wish" in previous.cues:  # a complaint, and then what to do instead
        return True
    adds_to_it = sentence.by_person or sentence.text.startswith("I ")
    return signs.points_back(sentence) and bool(sentence.topic) and (adds_to_it or signs.is_finding(sentence))


def _stands_alone(claim: Claim) -> bool:
    sentence = claim.sentence
    if claim.before:
        return True
    vouched = sentence.specific or claim.is_rule or claim.both_said
    enough = _ENOUGH_TERMS if vouched else _ENOUGH_PLAIN_WORDS
    return bool(sentence.topic) and len(sentence.topic) + len(sentence.values) >= enough
