"""A triple as tokens, each given to one part: subject, verb, value, former value or aside."""

import re

from extractor.core.records import Fact
from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.reconcile.statement import Part
from extractor.verify.text.language import Phrases
from extractor.verify.text.tokens import normalize, tokenize
from extractor.verify.text.words import stem

# After a comma, these open an aside, as any preposition does.
_ASIDE_OPENERS = ("so", "since", "when", "which", "but", "due", "now", "given", "while", "per")
_MOST_READ = 2000  # characters of each part. Only a user's own line can be longer, and reading is quadratic.
_MOST_FORMER_TOKENS = 8
_RESPELLINGS = (
    (re.compile(r"(?i)\b(time)[sd]? (out|zone)\b"), r"\1\2"),
    (re.compile(r"(?i)\b(back)(?:s|ed)? (up)\b"), r"\1\2"),
    (re.compile(r"(?i)\b(on)[- ](call)\b"), r"\1\2"),
    (re.compile(r"\bPR(s?)\b"), r"pull request\1"),
    (re.compile(r"/min\b"), " per minute"),
    (re.compile(r"\bC\+\+"), "Cpp"),
    (re.compile(r"\b([CF])#"), r"\1sharp"),
    (re.compile(r"<=? ?(?=\d)"), " under "),
    (re.compile(r"(?<![-=])>=? ?(?=\d)"), " over "),
)


def prepare(text: str) -> str:
    """Normalized, and spelled so that splitting it into words loses nothing: "times out" is "timeout"."""
    text = normalize(text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    return text


class Layout:
    def __init__(self, fact: Fact) -> None:
        subject, predicate, object_ = (
            prepare(part[:_MOST_READ]) for part in (fact.subject, fact.predicate, fact.object)
        )
        self.text = f"{subject}\n{predicate} {object_}"
        self.tokens = tokenize(self.text)
        self.words = tuple(token.word for token in self.tokens)
        self.verb = sum(token.start < len(subject) for token in self.tokens)  # where the predicate begins
        self.object = sum(token.start <= len(subject) + len(predicate) for token in self.tokens)
        self.parts = [Part.SUBJECT] * self.verb + [Part.VERB] * (self.object - self.verb)
        self.parts += [Part.VALUE] * (len(self.tokens) - self.object)
        self.spent: set[int] = set()  # tokens whose meaning has been taken up, and which are no terms
        self._spans = {label: [span for span, _ in self.search(each)] for label, each in lexicon().phrases.items()}
        self._set_asides_apart()
        self._set_replaced_apart()
        self._set_former_apart()

    @property
    def predicate(self) -> tuple[str, ...]:
        return self.words[self.verb : self.object]

    def search(self, phrases: Phrases) -> list[tuple[range, frozenset[str]]]:
        """The phrases in the predicate and the object, with their labels."""
        found = phrases.find(self.tokens[self.verb :])
        return [(range(self.verb + each.first, self.verb + each.last), each.labels) for each in found]

    def find(self, label: str) -> list[range]:
        """Where the lexicon's phrases of that label are, asides apart."""
        return [span for span in self._spans[label] if self.parts[span.start] is not Part.ASIDE]

    def _gap_before(self, index: int) -> set[str]:
        return set(self.text[self.tokens[index - 1].end : self.tokens[index].start]) if index else set()

    def _set_asides_apart(self) -> None:
        reasons = [span.start for span in self.find("reason")]
        for index in range(self.object + 1, len(self.tokens)):
            gap, word = self._gap_before(index), self.words[index]
            opens = word in lexicon().prepositions or word in _ASIDE_OPENERS
            if index in reasons or ";" in gap or ("," in gap and opens):
                self.parts[index:] = [Part.ASIDE] * (len(self.tokens) - index)
                return

    def _set_replaced_apart(self) -> None:
        for span in self.find("replace"):
            if self.words[span.stop : span.stop + 1] in (("by",), ("with",)):
                self.parts[: self.verb] = [Part.FORMER] * self.verb
            elif span.start < self.object:
                self._mark_former_after(span)
                if "with" not in self.words[span.stop :]:  # "Y replaces X": the subject is the value
                    self.parts[: self.verb] = [Part.VALUE] * self.verb
            elif {",", "("} & self._gap_before(span.start):  # "Y, replacing X"
                self._mark_former_after(span)

    def _set_former_apart(self) -> None:
        for span in self.find("former"):
            self._mark_former_after(span)
        prefers = any(stem(word) == "prefer" for word in self.predicate)
        for index, word in enumerate(self.words[self.verb :], self.verb):
            is_set_off = word in ("from", "was", "not", "never") and {",", "("} & self._gap_before(index)
            if is_set_off or (word == "from" and self.find("change")) or (word == "over" and prefers):
                self._mark_former_after(range(index, index + 1))

    def _mark_former_after(self, cue: range) -> None:
        self.spent.update(cue)
        for index in range(cue.stop, min(cue.stop + _MOST_FORMER_TOKENS, len(self.tokens))):
            ends = self.words[index] in lexicon().prepositions or {",", ")"} & self._gap_before(index)
            if ends and index > cue.stop:
                return
            self.parts[index] = Part.FORMER
