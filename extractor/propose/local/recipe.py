"""From a day's turns to proposed facts, one exchange at a time, until the time is used up."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from extractor.core.records import Candidate, Citation, Kind, Turn
from extractor.llm.ask import Client
from extractor.llm.protocol import RequestFailed
from extractor.propose.local import choosing, sentences, wording
from extractor.propose.local.choosing import Claim
from extractor.propose.local.remarks import Session
from extractor.propose.local.sentences import read_exchanges
from extractor.propose.local.wording import LASTING, Questions
from extractor.propose.requests import Proposed
from extractor.verify.exact import ExactChecks

# The model's belief that a sentence will last must reach a bar for it to be written. Code's signs lower the bar.
_BAR_VOUCHED = 0.25  # a rule, an offer that was taken up, something both speakers say, or finished work
_BAR_SPECIFIC = 0.5
_BAR_PLAIN = 0.9
_REVIEW_SHARE = 0.6  # of the bar; from here up to the bar, it waits for review
_UNREAD_BELIEF = 0.5  # in a language that the model cannot read, code's signs are all that we have
_CAUSE_WORTH = 0.7  # the model takes a problem with its cause for a mere problem
_SOLVES = 0.25  # the share of "problem" and "fix" that makes a cause a diagnosis
_LEAST_CONFIDENCE = 0.55
_CONFIDENCE_SPAN = 0.4

_Shares = Mapping[str, float]


def propose_locally(
    client: Client, turns: Sequence[Turn], context: Sequence[Turn], deadline: float
) -> Iterator[Proposed]:
    """`deadline` is on `time.monotonic()`. The answers of an unfinished exchange stay stored for the next run."""
    checks = ExactChecks([*context, *turns])
    for keys, claims in _work(turns, context):
        questions, facts = Questions(client), list[object]()
        try:
            for claim in claims:
                if time.monotonic() >= deadline:
                    return
                if fact := fact_of(claim, questions, checks):
                    facts.append(fact)
        except RequestFailed as error:
            yield Proposed(facts, (), tuple(questions.answers), failed=keys, failure=str(error))
        else:
            yield Proposed(facts, keys, tuple(questions.answers))


def _work(turns: Sequence[Turn], context: Sequence[Turn]) -> Iterator[tuple[tuple[str, ...], list[Claim]]]:
    """Each exchange's unread turns, and the claims that it completes."""
    unread = {turn.key for turn in turns}
    for name, own in groupby(turns, lambda turn: turn.session):
        session = Session(name, {turn.key: turn for turn in (*context, *own) if turn.session == name}.values())
        exchanges = read_exchanges(session)
        claims: defaultdict[int, list[Claim]] = defaultdict(list)
        for claim in choosing.choose(exchanges, session):
            if any(turn.key in unread for turn in claim.turns):
                claims[claim.exchange].append(claim)
        for number, exchange in enumerate(exchanges):
            if keys := tuple(turn.key for turn in exchange.turns if turn.key in unread):
                yield keys, claims[number]


def fact_of(claim: Claim, questions: Questions, checks: ExactChecks) -> dict[str, object] | None:
    """In the shape that `--facts` takes. The first wording that the exact checks accept is used."""
    shares = questions.labels(claim) if claim.sentence.latin else {}
    belief, bar = _belief(claim, shares), _bar(claim)
    if belief < bar * _REVIEW_SHARE:
        return None
    unsure = belief < bar or sentences.dangles(claim.sentence) or (claim.agreed and ", or " in claim.text)
    kind = _kind(claim, shares)
    common = {
        "kind": kind,
        "confidence": _LEAST_CONFIDENCE if unsure else _confidence(claim, belief),
        "source": str(Citation.of_lines(claim.sentence.turn.session, (turn.line for turn in claim.turns))),
        "quote": claim.sentence.quote,
        "unsure": unsure,
        "rule": kind == "correction",
    }
    # A rule keeps the person's own words: rewording one is where a small model drops the "never".
    may_reword = claim.sentence.english and claim.sentence.latin and kind != "correction"
    tried: list[dict[str, object]] = []
    for subject, predicate, object_ in _wordings(claim, _likeliest(shares) if may_reword else None, questions):
        tried.append({"subject": subject, "predicate": predicate, "object": object_, **common})
        if isinstance(checks.check(tried[-1]), Candidate):
            return tried[-1]
    return tried[0]  # the exact checks will reject it again, and report why


def _belief(claim: Claim, shares: _Shares) -> float:
    belief = sum(shares.get(label, 0) for label in LASTING)
    if sentences.explains(claim.sentence):
        belief += shares.get("problem", 0) * _CAUSE_WORTH
    foreign = not (shares and claim.sentence.english)
    if foreign and (_is_vouched(claim) or (claim.sentence.values and not shares)):
        return max(belief, _UNREAD_BELIEF)
    return belief


def _is_vouched(claim: Claim) -> bool:
    return claim.is_rule or claim.both_said or sentences.delivers(claim.sentence)


def _bar(claim: Claim) -> float:
    if _is_vouched(claim):
        return _BAR_VOUCHED
    return _BAR_SPECIFIC if claim.sentence.specific or sentences.explains(claim.sentence) else _BAR_PLAIN


def _confidence(claim: Claim, belief: float) -> float:
    """A second sign halves the doubt. The verdict then holds the score to its band."""
    certainty = (1 + belief) / 2 if claim.both_said or claim.is_rule else belief
    return round(_LEAST_CONFIDENCE + _CONFIDENCE_SPAN * min(certainty, 1), 2)


def _likeliest(shares: _Shares) -> str:
    return max(LASTING, key=lambda label: shares.get(label, 0))


def _kind(claim: Claim, shares: _Shares) -> Kind:
    label = _likeliest(shares)
    if claim.is_rule and _corrects_the_agent(claim, label):
        return "correction"
    if claim.agreed:
        return "config" if label == "setting" and claim.sentence.values else "decision"
    if sentences.explains(claim.sentence) and shares.get("problem", 1) + shares.get("fix", 0) >= _SOLVES:
        return "solution"
    return "capability" if sentences.delivers(claim.sentence) else LASTING[label]


def _corrects_the_agent(claim: Claim, label: str) -> bool:
    sentence = claim.sentence
    if sentence.values:  # more often a setting or a date than a manner of working
        return label == "rule" and "command" in sentence.remarks[0].clause.cues
    return label == "rule" or "command" in sentence.cues or sentences.is_personal(sentence)


def _wordings(claim: Claim, label: str | None, questions: Questions) -> Iterator[wording.Triple]:
    """The best first. The model is asked only when code cannot cut the sentence in three."""
    triple = wording.split_plainly(claim)
    if triple is None and label:
        worded = questions.triple(claim, label)
        triple = worded if worded and wording.is_faithful(worded, claim) else None
    if triple:
        yield triple
    yield wording.verbatim(claim)
