"""Whether a reply used a fact: it has to say something that is in the fact and was not in the question."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from extractor.core.language import listed, stem, tokenize
from extractor.core.records import Fact
from extractor.core.words import fold
from extractor.recall.keywords import keywords

_ENOUGH_WORDS = 3  # of a long object, whatever their share
_TELLING_DIGITS = 3  # a shorter number turns up by chance

Terms = frozenset[str]


class _Use(NamedTuple):
    taken: Terms  # what the reply took from the fact
    fit: tuple[float, bool]  # how well the conversation fits the rest of it


class _Said:
    """The terms of some turns."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self._numbers = terms, _numbers(terms)

    def contradicts(self, part: Terms) -> bool:
        """They give a value, and not the fact's: "PostgreSQL 15" is no use of "PostgreSQL 16"."""
        return bool(_numbers(part) and self._numbers) and not part & self._numbers

    def conveys(self, part: Terms, names: Terms) -> bool:
        if self.contradicts(part):
            return False
        given, share = part & self.terms, _share(part, self.terms)
        if len(given) >= _ENOUGH_WORDS:
            return True
        if given & names or any(len(number) >= _TELLING_DIGITS for number in _numbers(given)):
            return share >= 1 / _ENOUGH_WORDS
        return share > 0.5 and bool(_numbers(given)) == bool(_numbers(part))


def cited_facts(facts: Iterable[Fact], question: str, reply: str, earlier: str = "") -> list[Fact]:
    """Of several facts that would explain the same words, only the one that fits the conversation best.

    `earlier` is the reply's turn before, which may name what this one speaks of.
    """
    asked = _terms(question)
    answer = _Said(_terms(reply) - asked)
    conversation = _Said(asked | answer.terms | _terms(earlier))
    named, best = [], dict[Terms, tuple[_Use, Fact]]()
    for fact in facts:
        if fact.id in reply and fact.id not in question:
            named.append(fact)
            continue
        use = _use(fact, asked, answer, conversation)
        if use and (use.taken not in best or use.fit > best[use.taken][0].fit):
            best[use.taken] = use, fact
    return named + [fact for _, fact in best.values()]


def _use(fact: Fact, asked: Terms, answer: _Said, conversation: _Said) -> _Use | None:
    # A line that a person wrote may be one piece of prose, with no object.
    subject, value = (_terms(fact.subject), _terms(fact.object)) if fact.object else (Terms(), _terms(fact.statement))
    # The subject may go unnamed, as a reply calls the user "you". But a name or a number that is said of something
    # else is another fact.
    is_habit = len(value) > 1 and value <= conversation.terms and not _names(fact.object) and not _numbers(value)
    if subject and not (subject & conversation.terms or fact.rule or is_habit):
        return None
    fit = _share(subject, conversation.terms), fact.status == "active"
    if answer.conveys(value - subject - asked, _names(fact.object)):
        return _Use(value & answer.terms, fit)
    if _share(value, conversation.terms) > 0.5 and not conversation.contradicts(value):
        for text in (fact.subject, fact.because or ""):  # "which service is on port 8443?", "why did we drop Redis?"
            if answer.conveys(part := _terms(text) - asked, _names(text)):
                return _Use(part & answer.terms, fit)
    return None


@lru_cache(maxsize=4096)  # a read of the whole file holds each fact against each turn
def _terms(text: str) -> Terms:
    return frozenset(stem(fold(term)) for term in keywords(text)) - listed("framing")


def _names(text: str) -> Terms:
    return frozenset(stem(token.word) for token in tokenize(text) if token.text != token.text.lower())


def _numbers(terms: Terms) -> Terms:
    return frozenset(term for term in terms if term[0].isdigit())


def _share(part: Terms, whole: Terms) -> float:
    return len(part & whole) / len(part) if part else 0
