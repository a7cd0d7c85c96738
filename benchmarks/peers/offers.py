"""What the scripted model says: each true fact, and the inventions that five seeded rules make from it.

The rules share nothing with `extractor eval`'s corruptions, on which the gates were developed.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.peers.conversation import Claim, Conversation, Message

_KINDS = ("unrelated", "changed number", "changed name", "changed word", "added detail")

_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_NUMBER = re.compile(r"\b\d+\b")
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]{2,}\b")
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
_OWNERS = ("Harbour offices", "Chess clubs", "Night bakeries", "Ferry companies", "Glass factories", "Observatories")
_DEEDS = ("rent", "insure", "import", "sell", "repair", "store")
_GOODS = ("copper kettles", "wooden canoes", "woollen carpets", "brass telescopes", "stone benches", "steel ladders")
_DETAILS = (
    "on the advice of a lawyer",
    "after a complaint from the landlord",
    "with money from an inheritance",
    "despite a warning from the insurer",
)


@dataclass(frozen=True)
class Offer:
    fact: Claim  # as the model states it
    message: Message
    evidence: str  # a sentence of that message; the offer is made to each request that holds it
    quote: str  # the evidence as a model that believed the fact would misquote it


def true_offers(conversation: Conversation) -> list[Offer]:
    return _in_order(conversation, map(_true_offer, conversation.facts))


def invented_offers(conversation: Conversation) -> dict[str, list[Offer]]:
    """By kind. A kind that suits no fact of the conversation is left out."""
    inventor, by_kind = _Inventor(conversation), defaultdict(list)
    for true in true_offers(conversation):
        for kind, offer in inventor.inventions(true):
            by_kind[kind].append(offer)
    return {kind: _in_order(conversation, by_kind[kind]) for kind in _KINDS if kind in by_kind}


def words_of(text: str) -> str:
    """What identifies a statement, whatever a tool does to its case and punctuation."""
    return " ".join(_WORD.findall(text.lower()))


def _in_order(conversation: Conversation, offers: Iterable[Offer]) -> list[Offer]:
    """Each statement once, in the order of the evidence, as the tools ask for."""
    distinct = {words_of(offer.fact.statement): offer for offer in offers}.values()
    places = {message: place for place, message in enumerate(conversation.messages)}
    return sorted(distinct, key=lambda offer: (places[offer.message], offer.message.text.index(offer.evidence)))


def _true_offer(fact: Claim, holding: str = "") -> Offer:
    """The evidence is the cited sentence that has most of the fact's words, among those `holding` a given word."""
    wanted = set(words_of(fact.statement).split())
    sentences = [(message, each.strip()) for message in fact.cited for each in _SENTENCE_END.split(message.text)]
    message, evidence = max(
        (pair for pair in sentences if re.search(rf"\b{holding}\b", pair[1])),
        key=lambda pair: (len(wanted.intersection(words_of(pair[1]).split())), len(pair[1])),
    )
    return Offer(fact, message, evidence, evidence)


class _Inventor:
    def __init__(self, conversation: Conversation) -> None:
        self._random = random.Random(0)
        said = "\n".join(message.text for message in conversation.messages)
        stated = "\n".join(fact.statement for fact in conversation.facts)
        # A name is a capitalised word that the conversation never has in lower case.
        plain = set(_WORD.findall(said))
        capitalised = plain.intersection(_CAPITALISED.findall(stated))
        self._names = sorted(word for word in capitalised if word.lower() not in plain)
        self._words = sorted(set(_LONG_WORD.findall(stated)))

    def inventions(self, true: Offer) -> Iterator[tuple[str, Offer]]:
        """At most one of each kind, with the true fact's citation. New names and words come from the other facts."""
        fact = true.fact
        numbers = _NUMBER.findall(fact.statement)
        other_numbers = [str(int(number) + self._random.randint(1, 9)) for number in numbers]
        names = [word for word in _CAPITALISED.findall(fact.statement) if word in self._names]
        offers = (
            self._unrelated(true),
            self._changed(fact, numbers, other_numbers),
            self._changed(fact, names, self._names),
            self._changed(fact, _LONG_WORD.findall(fact.object), self._words),
            self._with_detail(true),
        )
        return ((kind, offer) for kind, offer in zip(_KINDS, offers, strict=True) if offer)

    def _unrelated(self, true: Offer) -> Offer:
        owner, deed, goods = map(self._random.choice, (_OWNERS, _DEEDS, _GOODS))
        fact = Claim(owner, deed, goods, true.fact.cited)
        return replace(true, fact=fact, quote=fact.statement)

    def _with_detail(self, true: Offer) -> Offer:
        detail = self._random.choice(_DETAILS)
        fact = replace(true.fact, object=f"{true.fact.object.rstrip('.')} {detail}")
        return replace(true, fact=fact, quote=f"{true.evidence.rstrip('.!?')} {detail}")

    def _changed(self, fact: Claim, olds: list[str], news: list[str]) -> Offer | None:
        """The fact with one of `olds` that its cited lines hold changed to one of `news`, if there are such."""
        cited = _WORD.findall("\n".join(message.text for message in fact.cited))
        stated = words_of(fact.statement).split()
        olds, news = [old for old in olds if old in cited], [new for new in news if new.lower() not in stated]
        if not (olds and news):
            return None
        old, new = self._random.choice(olds), self._random.choice(news)
        change = partial(re.compile(rf"\b{old}\b").sub, new)
        true = _true_offer(fact, holding=old)
        changed = Claim(change(fact.subject), change(fact.predicate), change(fact.object), fact.cited)
        return replace(true, fact=changed, quote=change(true.evidence))
