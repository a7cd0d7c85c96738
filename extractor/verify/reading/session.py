"""The turns of one session, read only when a fact needs them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from extractor.core.records import Citation, Turn
from extractor.verify.reading.passages import Passage
from extractor.verify.text import words
from extractor.verify.text.language import detect
from extractor.verify.text.tokens import fold, normalize, squash, tokenize

_ADDRESS = re.compile(r"\b(?i:hi|hey|hello|thanks|thank you|morning|evening|sorry|wow|bye),? ([A-Z][a-z]{1,20})[,.!?]")
_SIGNATURE = re.compile(r"([A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20})?): ")
_MIN_SIGNED = 3  # turns; a lone "Reminder: " is nobody's name
_WORD = re.compile(r"[^\W\d_]+")
_SAMPLED_TURNS = 12
_SAMPLE = 300  # characters of each, to tell the language of turns too short to show their own


class Vocabulary:
    """Whether a name occurs anywhere in some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = normalize("\n".join(texts))
        self._known: dict[str, bool] = {}

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(words.stem(token.word) for token in tokenize(" ".join(set(self._text.split()))))

    @cached_property
    def _lower(self) -> str:
        return self._text.casefold()

    def has_word(self, stem: str, written: str) -> bool:
        if written not in self._known:
            found = stem in self._stems or any(words.alike(stem, other) for other in self._stems)
            self._known[written] = found or self.spells(written) or self._abbreviates(written)
        return self._known[written]

    def spells(self, identifier: str) -> bool:
        """Whether it is there with any separators, or none: "Wi-Fi" for `wifi`, "pool size" for `pool_size`."""
        letters = squash(identifier)
        pattern = r"[\W_]{0,3}".join(map(re.escape, letters))
        return bool(letters and re.search(rf"(?<![a-z0-9]){pattern}s?(?![a-z0-9]|\.\d)", self._lower))

    def _abbreviates(self, written: str) -> bool:
        if not (written.isupper() and written.isalpha() and 3 <= len(written) <= 5):
            return False
        return bool(re.search(r"\b" + r"[a-z]{2,20}[ -]".join(written.casefold()), self._lower))


class Session:
    def __init__(self, name: str, turns: Iterable[Turn]) -> None:
        self.name = name
        self.turns = sorted({turn.key: turn for turn in turns}.values(), key=lambda turn: (turn.line, turn.at))
        self._places = {turn.key: place for place, turn in enumerate(self.turns)}
        self._passages: dict[str, Passage] = {}
        self._excerpts: dict[tuple[str, str], list[Passage]] = {}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        seen = (excerpt.text for turn in self.turns for excerpt in turn.excerpts)
        labels = {label for turn in self.turns for label in (turn.agent, turn.scope, turn.program)}
        return Vocabulary([*(turn.text for turn in self.turns), *seen, *sorted(labels)])

    @cached_property
    def _language(self) -> str:
        return detect(tokenize(normalize(" ".join(turn.text[:_SAMPLE] for turn in self.turns[:_SAMPLED_TURNS])))).code

    @cached_property
    def addressed(self) -> dict[str, set[str]]:
        """The stems of the names by which the speakers greet and thank each other, and the roles that use each."""
        roles: dict[str, set[str]] = {}
        for turn in self.turns:
            for name in _ADDRESS.findall(turn.text):
                roles.setdefault(words.stem(name.casefold()), set()).add(turn.role)
        return roles

    def speaker_of(self, turn: Turn) -> str | None:
        """The speaker's name, if the session gives it."""
        return self._signatures.get(turn.key) or (self._owners_name if turn.role == "user" else None)

    @cached_property
    def _signatures(self) -> dict[str, str]:
        """By the turn's key, where most turns open with their speaker's name, as in the log of a group chat."""
        names = {turn.key: match[1] for turn in self.turns if (match := _SIGNATURE.match(turn.text))}
        return names if len(names) >= _MIN_SIGNED and 2 * len(names) > len(self.turns) else {}

    @cached_property
    def _owners_name(self) -> str | None:
        """The one name by which the assistant greets. If the user says it too, it may be a letter's addressee."""
        greetings = (_ADDRESS.match(turn.text) for turn in self.turns if turn.role == "assistant")
        names = {match[1] for match in greetings if match}
        if len(names) != 1:
            return None
        name = names.pop()
        others = (turn for turn in self.turns if turn.role != "assistant")
        return None if any(turn.role == "guest" or name.lower() in turn.text.lower() for turn in others) else name

    @cached_property
    def turns_with(self) -> Counter[str]:
        """For each stem, the number of turns that use it."""
        return Counter(stem for turn in self.turns for stem in {words.stem(fold(w)) for w in _WORD.findall(turn.text)})

    def cited(self, citation: Citation) -> list[Turn]:
        return [turn for turn in self.turns if citation.covers(turn.line)]

    def passage(self, turn: Turn) -> Passage:
        if turn.key not in self._passages:
            self._passages[turn.key] = Passage(turn, turn.text, self._language)
        return self._passages[turn.key]

    def excerpts(self, turns: Iterable[Turn], kind: str) -> list[Passage]:
        """The tool results, or the memory reads, that those turns saw."""
        found = []
        for turn in turns:
            if (turn.key, kind) not in self._excerpts:
                self._excerpts[turn.key, kind] = [Passage(turn, e.text) for e in turn.excerpts if e.kind == kind]
            found += self._excerpts[turn.key, kind]
        return found

    def before(self, turn: Turn, count: int) -> Sequence[Turn]:
        place = self._places[turn.key]
        return self.turns[max(0, place - count) : place]

    def after(self, turn: Turn, count: int) -> Sequence[Turn]:
        place = self._places[turn.key] + 1
        return self.turns[place : place + count]
