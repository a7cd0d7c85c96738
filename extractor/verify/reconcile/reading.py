"""Reads a triple into a Statement, with word lists and word order alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

from extractor.core.records import Fact
from extractor.verify.reconcile.layout import Layout
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.statement import Part, Statement, StatementTerm
from extractor.verify.text.language import detect
from extractor.verify.text.tokens import normalize, tokenize
from extractor.verify.text.value import Value
from extractor.verify.text.values import read_values
from extractor.verify.text.words import stem

_HOURS = {"hour": 1, "hourly": 1, "day": 24, "daily": 24, "week": 168, "weekly": 168, "month": 720, "monthly": 720}
_PASSIVE = {"is", "are", "was", "were", "been", "from", "went", "remains"}
_COUNTS = re.compile(r"(?i)one|once|zero|half")  # unlike "a", "every" and "per", which can also be read as numbers


def read_statement(fact: Fact, said: str) -> Statement:
    """`said` is the cited text, which helps to tell the language."""
    return _Reader(fact, said).read()


class _Reader:
    def __init__(self, fact: Fact, said: str) -> None:
        self._layout = layout = Layout(fact)
        self._date = fact.date
        self._language = detect([*layout.tokens, *tokenize(normalize(said))])
        self._values = read_values(layout.text, layout.tokens, self._language, fact.day)

    def read(self) -> Statement:
        layout = self._layout
        relation, negative, marks = self._take_relation(), self._take_polarity(), self._take_marks()
        terms = list(self._terms())
        if self._is_turned_round(marks, relation):
            terms, marks = list(map(_turned, terms)), marks - {"many"}
        else:
            marks -= {"role"}
        return Statement(
            terms=tuple(term for term in terms if term.part not in (Part.FORMER, Part.ASIDE)),
            former=tuple(term for term in terms if term.part is Part.FORMER),
            asides=tuple(term for term in terms if term.part is Part.ASIDE),
            predicate=layout.predicate,
            relation=relation,
            marks=marks | {"event"} if self._is_event(marks) else marks - {"event"},
            conditions=frozenset(layout.words[span.start] for span in layout.find("condition")),
            negative=negative,
        )

    def _take_relation(self) -> str:
        layout = self._layout
        relation = "cause" if "cause" in layout.words[: layout.verb] else ""
        for span, labels in layout.search(lexicon().relations):
            # As in "the leak | is | not fixed".
            is_the_object = labels == {"fixed"} and span.stop == len(layout.words) <= layout.object + 2
            if span.start < layout.object or is_the_object:
                layout.spent.update(span)
                relation = min(labels)
        return relation

    def _take_polarity(self) -> bool:
        """Whether it is negative. Two denials cancel: "never without asking"."""
        layout = self._layout
        plain = [span for span, labels in layout.search(self._language.polarity) if "not" in labels]
        taken = {index for span in layout.find("filler") for index in span}  # "must not exceed"
        taken |= {index for index in layout.spent if index >= layout.object}  # "pnpm, not npm"
        negative = layout.words[:1] == ("no",)
        for span in (*layout.find("ended"), *layout.find("not"), *plain):
            if taken.isdisjoint(span) and layout.parts[span.start] is not Part.ASIDE:
                negative = not negative
                taken.update(span)
                layout.spent.update(span)
        return negative

    def _take_marks(self) -> frozenset[str]:
        layout = self._layout
        marks = {label for label in lexicon().phrases if layout.find(label)}
        for label in ("change", "replace", "filler"):  # inside the object, these may be nouns: "the upgrade guide"
            verbs = [
                span for span in layout.find(label) if span.start <= layout.object or span.stop == len(layout.words)
            ]
            layout.spent.update(index for span in verbs for index in span)
            if not verbs:
                marks.discard(label)
        return frozenset(marks)

    def _is_event(self, marks: frozenset[str]) -> bool:
        """Whether it tells of something that happened once, and may happen again without undoing this."""
        first = "".join(self._layout.predicate[:1])
        is_dated = first in ("was", "were") and any(value.kind == "date" for value in self._values)
        return ("event" in marks or is_dated or first.endswith("ed")) and not marks & {"change", "settled", "ended"}

    def _is_turned_round(self, marks: frozenset[str], relation: str) -> bool:
        """Whether the value stands first: "Ada owns billing", "a restart fixed the leak"."""
        layout = self._layout
        if relation in ("fixed", "cause"):
            is_in_the_subject = "cause" in layout.words[: layout.verb]
            return not is_in_the_subject and (_PASSIVE.isdisjoint(layout.predicate) or "for" in layout.predicate)
        subject = layout.tokens[: layout.verb]
        return "role" in marks and all(t.text[0].isupper() and stem(t.word) not in lexicon().light for t in subject)

    def _terms(self) -> Iterator[StatementTerm]:
        layout = self._layout
        lead, has_value, qualifies, counted = "", False, False, None
        for index, token in enumerate(layout.tokens):
            value = next((each for each in self._values if each.start < token.end and token.start < each.end), None)
            lead = "" if index == layout.verb else lead
            if token.word in lexicon().prepositions and not value:
                lead, qualifies = token.word, has_value
            if (not value or value is not counted) and (term := self._amount(index, value) or self._word(index, value)):
                counted = term.amount
                has_value |= layout.parts[index] is Part.VALUE and index >= layout.object
                yield replace(term, lead=lead, part=self._qualifying(term) if qualifies else term.part)

    def _qualifying(self, term: StatementTerm) -> Part:
        if term.part is not Part.VALUE:
            return term.part
        is_own_date = term.amount and ("date", self._date) in term.amount.means  # "8443 as of 16 April"
        return Part.ASIDE if is_own_date else Part.QUALIFIER

    def _amount(self, index: int, value: Value | None) -> StatementTerm | None:
        layout, word = self._layout, self._layout.words[index]
        part = Part.VALUE if layout.parts[index] is Part.VERB else layout.parts[index]
        if value and _is_amount(value):
            return StatementTerm(value.text, value.text, part, amount=value)
        if word in _HOURS and layout.words[layout.object :] in ((word,), ("every", word)):
            period = Value("number", word, 0, 0, frozenset({("seconds", _HOURS[word] * 3600)}), unit="seconds")
            return StatementTerm(lexicon().key(word), word, part, amount=period)  # to be held against "every 3 days"
        return None

    def _word(self, index: int, value: Value | None) -> StatementTerm | None:
        layout, token = self._layout, self._layout.tokens[index]
        # A name with underscores is read as its words, so that `pool_size` is "pool size".
        is_code = value is not None and value.kind == "identifier" and "_" not in value.text
        is_name = is_code or (index > 0 and token.text.isascii() and not token.text.islower())
        is_label = index > 0 and token.text.isupper() and token.word != "i"  # "plan A", "the US"
        is_light = stem(token.word) in lexicon().light and not (is_name and index >= layout.object)  # "written in Go"
        is_empty = is_light or (token.word in self._language.function_words and token.word != "before")
        if index in layout.spent or not token.word[0].isalnum() or (is_empty and not (is_code or is_label)):
            return None
        return StatementTerm(lexicon().key(token.word), token.text, layout.parts[index], is_name=is_name)


def _is_amount(value: Value) -> bool:
    if value.kind == "number" and value.loose:
        return bool(_COUNTS.match(value.text))
    return value.kind != "identifier"


def _turned(term: StatementTerm) -> StatementTerm:
    if term.part in (Part.FORMER, Part.ASIDE):
        return term
    return replace(term, part=Part.VALUE if term.part is Part.SUBJECT else Part.SUBJECT, lead="")
