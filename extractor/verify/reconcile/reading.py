"""Reads a triple into a Statement, with word lists and word order alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

from extractor.core.records import Fact
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.statement import Part, Statement, Term
from extractor.verify.text.language import Found, Language, detect
from extractor.verify.text.tokens import Token, normalize, tokenize
from extractor.verify.text.value import Value
from extractor.verify.text.values import read_values
from extractor.verify.text.words import stem

PREPOSITIONS = frozenset(
    [
        "in",
        "on",
        "at",
        "to",
        "for",
        "from",
        "by",
        "with",
        "as",
        "into",
        "via",
        "through",
        "under",
        "over",
        "after",
        "before",
        "during",
    ]
)
_ASIDE_OPENERS = PREPOSITIONS | {"so", "since", "when", "which", "but", "due"}
_MOST_FORMER_TOKENS = 8
_PERIODS = {
    word: hours * 3600
    for words, hours in (("hour hourly", 1), ("day daily", 24), ("week weekly", 7 * 24), ("month monthly", 30 * 24))
    for word in words.split()
}
_TWO_WORD_NOUNS = re.compile(r"(?i)\b(time)[sd]? (out|zone)\b|\b(back)(?:s|ed)? (up)\b|\b(on)[- ](call)\b")


def prepare(text: str) -> str:
    """Normalized, with "times out" written as "timeout"."""
    text = re.sub(r"\bPR(s?)\b", r"pull request\1", normalize(text))
    return _TWO_WORD_NOUNS.sub(lambda match: "".join(filter(None, match.groups())), text)


def read_statement(fact: Fact, said: str) -> Statement:
    """`said` is the cited text, which helps to tell the language."""
    return _Reader(fact, said).read()


class _Reader:
    def __init__(self, fact: Fact, said: str) -> None:
        subject, predicate, object_ = map(prepare, (fact.subject, fact.predicate, fact.object))
        self._text = f"{subject}\n{predicate} {object_}"
        self._tokens = tokenize(self._text)
        self._language: Language = detect([*self._tokens, *tokenize(normalize(said))])
        self._values = read_values(self._text, self._tokens, self._language, fact.day)
        self._verb = sum(token.start < len(subject) for token in self._tokens)
        self._object = sum(token.start <= len(subject) + len(predicate) for token in self._tokens)
        self._parts = [self._plain_part(index) for index in range(len(self._tokens))]
        self._phrases = {
            label: list(map(self._span, phrases.find(self._tokens[self._verb :])))
            for label, phrases in lexicon().phrases.items()
        }
        self._spent: set[int] = set()  # tokens whose meaning is taken up in the relation, marks or polarity

    def read(self) -> Statement:
        self._set_asides_apart()
        self._set_former_apart()
        marks = {label for label in lexicon().phrases if self._find(label)}
        relation, negative = self._relation(), self._is_negative()
        for label in ("change", "replace", "filler"):
            self._spent.update(index for span in self._find(label) if self._is_verbal(span) for index in span)
        if not any(map(self._is_verbal, self._find("change"))):
            marks.discard("change")
        terms = list(self._terms())
        if self._is_turned_round(marks, relation):
            terms, marks = [_turned(term) for term in terms], marks - {"many"}
        else:
            marks.discard("role")
        return Statement(
            terms=tuple(term for term in terms if term.part not in (Part.FORMER, Part.ASIDE)),
            former=tuple(term for term in terms if term.part is Part.FORMER),
            asides=tuple(term for term in terms if term.part is Part.ASIDE),
            predicate=self._words(self._verb, self._object),
            relation=relation,
            marks=frozenset(marks | {"event"} if self._is_past(marks) else marks - {"event"}),
            conditions=frozenset(self._tokens[span[0]].word for span in self._find("condition")),
            negative=negative,
        )

    def _plain_part(self, index: int) -> Part:
        return Part.SUBJECT if index < self._verb else Part.VERB if index < self._object else Part.VALUE

    def _words(self, first: int, last: int | None = None) -> tuple[str, ...]:
        return tuple(token.word for token in self._tokens[first:last])

    def _gap_before(self, index: int) -> str:
        return self._text[self._tokens[index - 1].end : self._tokens[index].start] if index else ""

    def _find(self, label: str) -> list[range]:
        """Where the predicate and the object hold that label's phrases."""
        return [span for span in self._phrases[label] if self._parts[span[0]] is not Part.ASIDE]

    def _span(self, found: Found) -> range:
        return range(self._verb + found.first, self._verb + found.last)

    def _is_verbal(self, span: range) -> bool:
        return span[0] <= self._object or span[-1] == len(self._tokens) - 1

    def _set_asides_apart(self) -> None:
        starts = [span[0] for span in self._find("reason")]
        for index in range(self._object, len(self._tokens)):
            gap = self._gap_before(index)
            if ";" in gap or ("," in gap and self._tokens[index].word in _ASIDE_OPENERS):
                starts.append(index)
        start = min((index for index in starts if index > self._object), default=len(self._tokens))
        self._parts[start:] = [Part.ASIDE] * (len(self._tokens) - start)

    def _set_former_apart(self) -> None:
        for span in self._find("former"):
            self._mark_former(span[-1] + 1, span)
        for span in self._find("replace"):
            if self._words(span[-1] + 1)[:1] in (("by",), ("with",)):
                self._parts[: self._verb] = [Part.FORMER] * self._verb
            elif span[0] < self._object:
                self._mark_former(span[-1] + 1, span)
                if "with" not in self._words(span[-1]):  # "Y replaces X": the subject is the value
                    self._parts[: self._verb] = [Part.VALUE] * self._verb
        changes = bool(self._find("change"))
        for index in range(self._verb, len(self._tokens)):
            word, set_off = self._tokens[index].word, bool({",", "("} & set(self._gap_before(index)))
            if (
                (word == "from" and changes)
                or (word in ("from", "was", "not", "never") and set_off)
                or (word == "over" and index > self._object and any(stem(w) == "prefer" for w in self._words(0, index)))
            ):
                self._mark_former(index + 1, range(index, index + 1))

    def _mark_former(self, first: int, cue: range) -> None:
        self._spent.update(cue)
        for index in range(first, min(first + _MOST_FORMER_TOKENS, len(self._tokens))):
            if index > first and (
                self._tokens[index].word in PREPOSITIONS or {",", ")"} & set(self._gap_before(index))
            ):
                break
            self._parts[index] = Part.FORMER

    def _relation(self) -> str:
        verbs = [
            each
            for each in lexicon().relations.find(self._tokens[self._verb :])
            if self._verb + each.first < self._object
        ]
        self._spent.update(index for each in verbs for index in self._span(each))
        if verbs:
            return min(verbs[-1].labels)
        return "cause" if "cause" in self._words(0, self._verb) else ""

    def _is_negative(self) -> bool:
        said = self._language.polarity.find(self._tokens[self._verb :])
        spans = [self._span(each) for each in said if "not" in each.labels]
        denials = 0
        taken: set[int] = set()
        for span in (*self._find("ended"), *self._find("not"), *spans):
            is_bound = any(span[0] in bound for bound in self._find("filler"))  # "must not exceed"
            is_free = span[0] not in self._spent or span[0] < self._object
            if taken.isdisjoint(span) and is_free and not is_bound and self._parts[span[0]] is not Part.ASIDE:
                denials += 1
                taken.update(span)
        self._spent |= taken
        return (denials + (self._words(0, 1) == ("no",))) % 2 == 1

    def _is_past(self, marks: set[str]) -> bool:
        """Whether it tells of something that happened once, and may happen again without undoing this."""
        first = self._words(self._verb, self._object)[:1]
        dated = first in (("was",), ("were",)) and any(value.kind == "date" for value in self._values)
        is_past = "event" in marks or dated or any(word.endswith("ed") for word in first)
        return is_past and not marks & {"change", "settled", "ended"}

    def _is_turned_round(self, marks: set[str], relation: str) -> bool:
        """Whether the value stands first: "Ada owns billing", "a restart fixed the leak"."""
        if relation in ("fixed", "cause"):
            passive = {"is", "are", "was", "were", "been", "from", "went", "remains"}
            return passive.isdisjoint(self._words(self._verb, self._object)) or "for" in self._words(
                self._verb, self._object
            )
        subject = self._tokens[: self._verb]
        return "role" in marks and all(
            token.text[0].isupper() and stem(token.word) not in lexicon().light for token in subject
        )

    def _terms(self) -> Iterator[Term]:
        lead, has_value, qualifies, counted = "", False, False, None
        for index, token in enumerate(self._tokens):
            value = next((each for each in self._values if each.start < token.end and token.start < each.end), None)
            part = self._parts[index]
            lead = "" if index == self._verb else lead
            if token.word in PREPOSITIONS and not value:
                lead, qualifies = token.word, has_value or (qualifies and part is Part.VALUE)
            term = None if value is counted and value else self._term(index, token, value, lead)
            if term:
                counted = term.amount
                has_value |= part is Part.VALUE and index >= self._object
                yield replace(term, part=Part.QUALIFIER) if part is Part.VALUE and qualifies else term

    def _term(self, index: int, token: Token, value: Value | None, lead: str) -> Term | None:
        part, words = self._parts[index], lexicon()
        if value and value.kind != "identifier" and not _is_manner_of_speaking(value):
            return Term(value.text, value.text, Part.VALUE if part is Part.VERB else part, lead, amount=value)
        if token.word in _PERIODS and self._words(self._object) in ((token.word,), ("every", token.word)):
            return Term(words.key(token.word), token.text, part, lead, amount=_period(token))
        in_code = bool(value and value.kind == "identifier")
        is_name = (in_code and "_" not in (value.text if value else "")) or (
            index > 0 and not token.text.islower() and token.text.isascii()
        )
        is_light = stem(token.word) in words.light and not (is_name and index >= self._object)  # "written in Go"
        is_empty = token.word in self._language.function_words or is_light or not token.word[0].isalnum()
        is_label = token.text.isupper() and index > 0 and token.word not in ("i", "not", "no")  # "plan A", "the US"
        if index in self._spent or (is_empty and not is_label and not (in_code and is_name) and token.word != "before"):
            return None
        return Term(words.key(token.word), token.text, part, lead, is_name)


def _is_manner_of_speaking(value: Value) -> bool:
    """ "A", "every" and "per month" can be read as the number 1, but are not the fact's value."""
    return value.loose and value.kind == "number" and not re.match(r"(?i)one|once|zero|half", value.text)


def _period(token: Token) -> Value:
    """ "Weekly" as an amount, to be held against "every 3 days"."""
    return Value(
        "number", token.text, token.start, token.end, frozenset({("seconds", _PERIODS[token.word])}), unit="seconds"
    )


def _turned(term: Term) -> Term:
    if term.part in (Part.FORMER, Part.ASIDE):
        return term
    return replace(term, part=Part.VALUE if term.part is Part.SUBJECT else Part.SUBJECT, lead="")
