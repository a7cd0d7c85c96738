"""A fact together with what its cited turns add: "instead of", "now", "also"."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from functools import cached_property

from extractor.core.records import Evidence, Fact
from extractor.memory import store
from extractor.verify.reconcile import timeline
from extractor.verify.reconcile.layout import prepare
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.reading import read_statement
from extractor.verify.reconcile.statement import Part, Statement, StatementTerm
from extractor.verify.reconcile.timeline import Moment
from extractor.verify.text.language import ENGLISH, detect, language
from extractor.verify.text.tokens import Token, tokenize
from extractor.verify.text.values import read_values

GUESS_BELOW = 0.7  # the lowest confidence band
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[\n。！？；]")
_MOST_TURNS = 12  # as many as one citation holds; a fact that is often repeated has far more
_MOST_CHARACTERS = 2000  # of one turn
_LANGUAGE_SAMPLE = 200
_REACH = 3  # tokens between a cue and the thing that it gives up
_CUES = ("change", "now", "correction", "also", "broken")


class Account:
    """Everything is read when it is first asked for, because most known facts are dismissed early."""

    def __init__(self, fact: Fact, evidence: Sequence[Evidence], zone: tzinfo) -> None:
        self.fact = fact
        self.evidence = evidence
        self._zone = zone
        self._said = "\n".join(each.quote[:_MOST_CHARACTERS] for each in evidence[-_MOST_TURNS:])

    @cached_property
    def statement(self) -> Statement:
        return read_statement(self.fact, self._said[:_LANGUAGE_SAMPLE])

    @cached_property
    def claim(self) -> str:
        return store.claim(self.fact.scope, self.fact.subject, self.fact.predicate, self.fact.object)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Its words, roughly: far cheaper than `statement`."""
        words = {token.word for token in tokenize(prepare(self.fact.statement))}
        return frozenset(map(lexicon().key, words - language(ENGLISH).function_words))

    @cached_property
    def began(self) -> Moment:
        return timeline.began(self.fact, self.evidence)

    @cached_property
    def last_held(self) -> Moment:
        return timeline.last_held(self.fact, self.evidence, self._zone)

    @property
    def is_guess(self) -> bool:
        return self.fact.origin != "user" and self.fact.confidence < GUESS_BELOW

    @property
    def is_users_word(self) -> bool:
        return self.fact.origin == "user" or (not self.is_guess and any(e.role == "user" for e in self.evidence))

    @cached_property
    def cues(self) -> frozenset[str]:
        """The kinds of cue in the fact, and in the sentences that speak of it."""
        found = {cue for cue in _CUES if cue in self.statement.marks}
        value = self.statement.part(Part.VALUE)
        for sentence in self._sentences:
            if sentence.holds_any(value):
                found |= {cue for cue in _CUES if sentence.has(cue)}
            elif sentence.holds_any(self.statement.terms) or len(self.evidence) == 1:
                found |= {cue for cue in _CUES if cue != "also" and sentence.has(cue)}
        return frozenset(found)

    def mentions(self, term: StatementTerm) -> bool:
        """Whether a sentence about this fact holds the term. The turn may speak of other things too."""
        return any(sentence.holds_any([term]) for sentence in self._own_sentences)

    @cached_property
    def _own_sentences(self) -> list["_Sentence"]:
        return [sentence for sentence in self._sentences if sentence.holds_any(self.statement.terms)]

    def gives_up(self, term: StatementTerm) -> bool:
        """Whether the fact or its turns name this as what went before."""
        return any(each.says(term) for each in self.given_up)

    @cached_property
    def given_up(self) -> list[StatementTerm]:
        return [*self.statement.former, *(term for sentence in self._sentences for term in sentence.given_up)]

    def shares_a_turn(self, other: "Account") -> bool:
        return not {each.turn_key for each in self.evidence}.isdisjoint(each.turn_key for each in other.evidence)

    @cached_property
    def has_unstated_purpose(self) -> bool:
        """Whether the turn says "Redis for sessions" where the fact has only "Redis"."""
        stated = {term.key for term in self.statement.terms}
        value = self.statement.part(Part.VALUE)
        purposes = (term for sentence in self._sentences if sentence.holds_any(value) for term in sentence.purposes)
        return any(term.key not in stated for term in purposes)

    @cached_property
    def _sentences(self) -> list["_Sentence"]:
        return [_Sentence(text, self.fact) for text in _SENTENCE_END.split(prepare(self._said)) if text.strip()]


class _Sentence:
    def __init__(self, text: str, fact: Fact) -> None:
        self._text = text
        self._tokens = tokenize(text)
        spoken = detect(self._tokens)
        values = read_values(text, self._tokens, spoken, fact.day)
        amounts = {place: each for each in values if each.kind != "identifier" for place in range(each.start, each.end)}
        self._terms = [
            StatementTerm(lexicon().key(token.word), token.text, Part.VALUE, amount=amounts.get(token.start))
            for token in self._tokens
        ]
        self._is_content = [token.word not in spoken.function_words for token in self._tokens]

    def holds_any(self, terms: Sequence[StatementTerm]) -> bool:
        return any(own.says(term) for term in terms for own in self._terms)

    def has(self, cue: str) -> bool:
        # An opening "also" only changes the topic.
        return any(found.first or cue != "also" for found in lexicon().phrases[cue].find(self._tokens))

    @cached_property
    def given_up(self) -> list[StatementTerm]:
        phrases, words = lexicon().phrases, [token.word for token in self._tokens]
        starts = [found.last for cue in ("former", "replace", "leaving") for found in phrases[cue].find(self._tokens)]
        starts += [
            index + 1 for index, word in enumerate(words[:-1]) if word == "was" and self._terms[index + 1].amount
        ]
        if self.has("change"):
            starts += [index + 1 for index, word in enumerate(words) if word == "from"]
        left = [term for start in starts for term in self._run(start, 1)]
        return left + [term for found in phrases["gone"].find(self._tokens) for term in self._run(found.first - 1, -1)]

    @property
    def purposes(self) -> Iterator[StatementTerm]:
        for index, token in enumerate(self._tokens):
            if token.word in ("for", "as"):
                yield from list(self._run(index + 1, 1))[-1:]

    def _run(self, start: int, step: int) -> Iterator[StatementTerm]:
        """The few words from `start` on, or back, as far as a preposition or a comma."""
        for index in range(start, start + step * _REACH, step):
            if not 0 <= index < len(self._tokens) or self._ends_run(self._tokens[index], self._tokens[index - step]):
                return
            if self._is_content[index]:
                yield self._terms[index]

    def _ends_run(self, token: Token, previous: Token) -> bool:
        first, second = sorted((token, previous), key=lambda each: each.start)
        is_joint = token.word in lexicon().prepositions or token.word in ("and", "but")
        return is_joint or "," in self._text[first.end : second.start]
