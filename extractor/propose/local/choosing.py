"""Chooses the sentences that are worth the model's time. This costs almost nothing, and the model seconds for each."""

import re
from collections.abc import Iterator, Sequence

from extractor.propose.local import folding, offers
from extractor.propose.local.claims import Claim
from extractor.propose.local.exchanges import Exchange
from extractor.propose.local.sentences import Sentence
from extractor.verify.session import Session

_ANSWERED_WITHIN = 3  # exchanges after an offer
_ENOUGH_TERMS = 2  # with fewer, a sentence does not say what it is about
_ENOUGH_PLAIN_WORDS = 3  # for a sentence with no value and no name

EXPLAINS = re.compile(
    r"(?i)\b(?:because|caused?|due to|culprit|fix(?:ed|es)|resolved|weil|porque|parce qu)\b|原因|因为"
)
DELIVERS = re.compile(r"(?i)\b(?:deployed|is (?:now )?live|verified|tested|set up|installed|enabled|disabled)\b")
_NOT_A_FINDING = re.compile(
    r"""(?ix) ^(?:i'll|i\ will|let\ me|i'm|i\ am|here(?:'s|\ is|\ are)|you(?:'re|\ are)|hi|hello|good\ \w+(?=,))\b
      | \b(?:currently|at\ the\ moment|right\ now|typically|generally|for\ example|(?:many|most|some)\ people)\b"""
)
_UNMARKED_QUESTION = re.compile(
    r"(?i)^(?:did|does|is|are|was|wh(?:at|ats|y|ich|o|ere)|how)\b|(?:^|, )(?:did|do|have) (?:you|u|we|i)\b"
)
_POINTS_BACK = re.compile(
    r"(?i)(?:(?:i|we) )?(?:\w+ ){0,1}(?:it|its|it's|they|theyre|them)\b|(?:that|this) (?:is|was|\w+ed)\b"
)
_ASKS_FOR_A_LESSON = re.compile(
    r"(?i)(?:can you |could you )?(?:explain|teach|tell me about|how (?:do|does|can|would|to)|what(?:'?s| is| are) "
    r"(?:an?|the difference|the best|some))\b"
)
_ONE_OFF_WISH = re.compile(r"(?i)\bi(?: need| want|'d like| would like)\b")
_RULE = re.compile(
    r"""(?ix) \b(?:ever|must|(?:when|before|if)\ (?:you|u)|with\ me|(?:give|tell|show|ask|send)\ me)\b
      | ^(?:no\ \w+|keep|avoid|your)\b"""
)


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
    asks = len(exchange.asked) <= 2 and any(_ASKS_FOR_A_LESSON.match(sentence.text) for sentence in exchange.asked)
    return asks and not any(turn.excerpts for turn in exchange.turns)


def _by_person(said: Sequence[Sentence], exchange: int) -> Iterator[Claim]:
    for sentence in _statements(said):
        if (
            sentence.cues.isdisjoint(("errand", "hedge"))
            and not _is_conditional(sentence)
            and not _UNMARKED_QUESTION.search(sentence.text)
        ):
            yield Claim(sentence, exchange, rule=_is_rule(sentence))


def _is_conditional(sentence: Sentence) -> bool:
    return "would" in sentence.remarks[0].clause.cues and "wish" not in sentence.cues


def _is_rule(sentence: Sentence) -> bool:
    wishes = "wish" in sentence.cues and not _ONE_OFF_WISH.search(sentence.text)
    return wishes or not sentence.cues.isdisjoint(("command", "standing")) or bool(_RULE.search(sentence.text))


def _by_assistant(said: Sequence[Sentence], reply: Sequence[Sentence], exchange: int) -> Iterator[Claim]:
    if any("disprove" in sentence.cues for sentence in reply):
        return
    for sentence in _statements(said):
        worth_it = sentence.specific or EXPLAINS.search(sentence.text) or DELIVERS.search(sentence.text)
        if worth_it and sentence.cues.isdisjoint(("passing", "hedge")) and not _NOT_A_FINDING.search(sentence.text):
            yield Claim(sentence, exchange)


def _statements(said: Sequence[Sentence]) -> list[Sentence]:
    """A sentence that leans on the one before it is joined to that one, so that its "it" can be understood."""
    statements: list[Sentence] = []
    previous = None
    for sentence in said:
        if sentence.mood != "stated" or not (sentence.topic or sentence.values):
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
    if sentence.by_person and _is_rule(sentence) and len(sentence.topic) < _ENOUGH_TERMS:
        return True
    if previous.by_person and "wish" in previous.cues:  # a complaint, and then what to do instead
        return True
    return bool(_POINTS_BACK.match(sentence.text)) and bool(sentence.topic)


def _stands_alone(claim: Claim) -> bool:
    sentence = claim.sentence
    if claim.before:
        return True
    vouched = sentence.specific or claim.rule or claim.both_said
    enough = _ENOUGH_TERMS if vouched else _ENOUGH_PLAIN_WORDS
    return bool(sentence.topic) and len(sentence.topic) + len(sentence.values) >= enough
