"""A turn as plain sentences short enough for a small model, read as the gates will read them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

from extractor.core.records import REDACTED, Turn
from extractor.verify.passages import Mood, Passage, Remark
from extractor.verify.text.language import ENGLISH
from extractor.verify.text.terms import Term
from extractor.verify.text.value import Value

# A token is at least one byte, so this bounds a prompt in any script. It is about 65 English words.
MAX_BYTES = 400

_NOT_PROSE = re.compile(r"(```|~~~).*?(?:\1|\Z)|^[ \t]{0,3}(?:#{1,6} |\||>)[^\n]*", re.DOTALL | re.MULTILINE)
_MARKUP = re.compile(r"\*\*|`|(?<!\S)[*_](?=[\w\"])|(?<=[\w\".])[*_](?!\S)")
_STRESS = re.compile(r"\*\*|`")
_ITEM_MARK = re.compile(r"^\s{0,8}(?:[-*•+]|\d\d?[.)])\s+")
_FILLER = re.compile(
    r"""(?:(?:ok(?:ay)?|yes|yeah|yep|ya|nah|nope|oh|ah|hm+|ugh|lol|well|so|and|but|also|anyway|btw|by\ the\ way|fyi
           |heads[ -]up|actually|wait|sorry|please|pls|just\ so\ you\ know|(?:remember|reminder|note)\ that)[,:.!]?
         |(?:no|right|great|good|nice|cool|perfect|thanks|sure|done|noted|understood|agreed|got\ it|will\ do|changed
           |updated|correction|update|reminder|note|in\ short|(?:one|another)\ [a-z ]{0,20}thing[a-z ]{0,20}|one\ thing[a-z ]{0,20})[,:]
       )\s+""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Sentence:
    turn: Turn
    text: str  # without markup, or the words that only lead into it
    quote: str  # as written
    remarks: tuple[Remark, ...]
    english: bool

    @property
    def by_person(self) -> bool:
        return self.turn.role != "assistant"

    @property
    def item(self) -> int:
        return self.remarks[0].item

    @property
    def stressed(self) -> bool:
        """Writers put what matters in bold or in backticks."""
        return bool(_STRESS.search(self.quote))

    @cached_property
    def mood(self) -> Mood:
        return _mood(self.remarks)

    @cached_property
    def cues(self) -> frozenset[str]:
        return frozenset(cue for remark in self.remarks for cue in remark.clause.cues)

    @cached_property
    def terms(self) -> list[Term]:
        return [term for remark in self.remarks for term in remark.clause.terms]

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems of the words that say what it is about."""
        telling = frozenset(key for remark in self.remarks for key in remark.clause.topic)
        return frozenset(
            term.key for term in self.terms if term.key in telling and not term.value and term.key.isalnum()
        )

    @cached_property
    def values(self) -> list[Value]:
        """Those that it asserts: not the 8080 of "8443, not 8080"."""
        asserted = (term.value for term in self.terms if term.standing in ("affirmed", "origin"))
        return [value for value in asserted if value and not value.loose]

    @property
    def specific(self) -> bool:
        """It holds a value or a name."""
        return bool(self.values) or any(term.capital for term in self.terms)

    @property
    def denies(self) -> bool:
        return any(remark.clause.denials for remark in self.remarks)

    def bears_out(self, values: Sequence[Value]) -> int:
        """How many of them it asserts too."""
        return sum(any(own.bears_out(value) or value.bears_out(own) for own in self.values) for value in values)


def read_sentences(turn: Turn) -> list[Sentence]:
    """Without code, tables, headings, pasted text, or a sentence from which a secret was taken."""
    prose = _NOT_PROSE.sub("", turn.text) if turn.role == "assistant" else turn.text
    passage = Passage(turn, prose.replace(REDACTED, "\ufffc"))
    places = dict(_places(passage))
    sentences = []
    for _, group in groupby(passage.remarks, lambda remark: remark.sentence):
        for remarks in _pieces(_stated_part(list(group)), places, passage.text):
            quote = _closed(passage.text, places[remarks[0]][0], places[remarks[-1]][1])
            if not remarks[0].pasted and "\ufffc" not in quote and (text := _plain(quote)):
                sentences.append(Sentence(turn, text, quote, tuple(remarks), passage.language.code == ENGLISH))
    return sentences


def read_plain(text: str, turn: Turn) -> Sentence | None:
    """A model's wording of something in the turn, read as one sentence. None if it has no words."""
    passage = Passage(turn, text)
    return Sentence(turn, text, text, tuple(passage.remarks), True) if passage.remarks else None


def _places(passage: Passage) -> Iterator[tuple[Remark, tuple[int, int]]]:
    end = 0
    for remark in passage.remarks:
        start = passage.text.find(remark.clause.text, end)
        end = start + len(remark.clause.text)
        yield remark, (start, end)


def _mood(remarks: Sequence[Remark]) -> Mood:
    if any(remark.mood == "proposed" and "propose" in remark.clause.cues for remark in remarks[:2]):
        return "proposed"
    return next((remark.mood for remark in remarks if remark.clause.topic), remarks[-1].mood)


def _stated_part(remarks: list[Remark]) -> list[Remark]:
    """A statement may trail off into a plan or a guess, which is no part of the fact."""
    if _mood(remarks) != "stated":
        return remarks
    return list(takewhile(lambda remark: remark.mood == "stated", remarks)) or remarks


def _pieces(remarks: list[Remark], places: dict[Remark, tuple[int, int]], text: str) -> Iterator[list[Remark]]:
    """A long sentence is cut between clauses. A clause that is too long by itself is data rather than prose."""
    piece: list[Remark] = []
    for remark in remarks:
        if piece and len(text[places[piece[0]][0] : places[remark][1]].encode(errors="replace")) > MAX_BYTES:
            yield piece
            piece = []
        if len(remark.clause.text.encode(errors="replace")) <= MAX_BYTES:
            piece.append(remark)
    if piece:
        yield piece


def _closed(text: str, start: int, end: int) -> str:
    """Clauses end at brackets, and a sentence should have both of its own."""
    if text.count("(", start, end) > text.count(")", start, end) and text[end : end + 1] == ")":
        end += 1
    return text[start:end]


def _plain(quote: str) -> str:
    text = " ".join(_MARKUP.sub("", _ITEM_MARK.sub("", quote)).replace("|", "/").split())
    while filler := _FILLER.match(text):
        text = text[filler.end() :]
    return text.strip(" .,;:*")
