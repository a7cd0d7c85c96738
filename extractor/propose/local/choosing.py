"""Chooses the sentences that are worth the model's time, and what each needs as context."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extractor.core.records import Turn
from extractor.propose.local import folding, offers
from extractor.propose.local.claims import Claim
from extractor.propose.local.sentences import Sentence, read_sentences

_ANSWERED_WITHIN = 3  # exchanges after an offer
_ENOUGH_WORDS = 2  # fewer than this, and a sentence does not say what it is about
_EXPLAINS = re.compile(r"(?i)\b(?:because|caused?|due to|fix(?:ed|es)|resolved|deployed|is live|turned off|weil)\b")
_OWN_PLANS = re.compile(r"(?i)(?:i'll|i will|let me|let's see|i'm|i am|here(?:'s| is| are)|you(?:'re| are| have))\b")
_POINTS_BACK = re.compile(r"(?i)(?:it|its|it's|they|that|this|these|those|both)\b(?! [a-z]{4})|\w+ (?:it|that|them)\b")
_RULE = re.compile(
    r"""(?ix) \b(?:always|never|ever|from\ now\ on)\b | ^no\ \w+ | \b(?:must|when\ (?:you|u))\b
      | \b(?:your|with\ me|give\ me|tell\ me|show\ me|ask\ me)\b.{0,80}\b(?:too|first|before|only|not)\b"""
)


class Exchange(NamedTuple):
    """A person's turns and the assistant's answer to them."""

    turns: list[Turn]
    asked: list[Sentence]
    answered: list[Sentence]


def read_exchanges(turns: Sequence[Turn]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for turn in turns:
        by_person = turn.role != "assistant"
        if not exchanges or (by_person and exchanges[-1].turns[-1].role == "assistant"):
            exchanges.append(Exchange([], [], []))
        exchanges[-1].turns.append(turn)
        (exchanges[-1].asked if by_person else exchanges[-1].answered).extend(read_sentences(turn))
    return exchanges


def choose(exchanges: Sequence[Exchange]) -> list[Claim]:
    """The claims of one session, each once, less those that the conversation took back."""
    claims: list[Claim] = []
    for number, exchange in enumerate(exchanges):
        replies = [later.asked for later in exchanges[number + 1 : number + 1 + _ANSWERED_WITHIN]]
        claims += _by_person(exchange.asked, number)
        claims += _by_assistant(exchange.answered, replies[0] if replies else (), number)
        claims += offers.taken_up(exchange.answered, replies, number)
    claims.sort(key=lambda claim: (claim.exchange, claim.sentence.turn.line))
    return [claim for claim in folding.fold(claims, exchanges) if _stands_alone(claim)]


def _by_person(said: Sequence[Sentence], exchange: int) -> Iterator[Claim]:
    for place, sentence in enumerate(said):
        if sentence.mood != "stated" or not sentence.cues.isdisjoint(("errand", "inquire")):
            continue
        rule = not sentence.cues.isdisjoint(("standing", "wish")) or bool(_RULE.search(sentence.text))
        if sentence.topic or sentence.values:
            yield Claim(sentence, exchange, rule=rule, before=_referent(said, place))


def _by_assistant(said: Sequence[Sentence], reply: Sequence[Sentence], exchange: int) -> Iterator[Claim]:
    if any("disprove" in sentence.cues for sentence in reply):
        return
    for place, sentence in enumerate(said):
        if sentence.mood != "stated" or not sentence.cues.isdisjoint(("passing", "hedge", "intend")):
            continue
        worth_it = sentence.specific or sentence.stressed or _EXPLAINS.search(sentence.text)
        if worth_it and not _OWN_PLANS.match(sentence.text):
            yield Claim(sentence, exchange, before=_referent(said, place))


def _referent(said: Sequence[Sentence], place: int) -> Sentence | None:
    """The sentence just before, if this one leans on it."""
    sentence = said[place]
    leans = _POINTS_BACK.match(sentence.text) or len(sentence.topic) < _ENOUGH_WORDS
    previous = said[place - 1] if place else None
    return previous if leans and previous and previous.topic and not sentence.item else None


def _stands_alone(claim: Claim) -> bool:
    sentence = claim.sentence
    if claim.before:
        return bool(sentence.values) or (claim.rule and bool(sentence.topic)) or sentence.specific
    return len(sentence.topic) + len(sentence.values) >= _ENOUGH_WORDS and bool(sentence.topic)
