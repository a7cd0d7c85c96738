"""A session as exchanges of plain sentences that are short enough for a small model, and the signs in their words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from typing import NamedTuple

from extractor.core.language import ENGLISH
from extractor.core.records import REDACTED, Turn
from extractor.propose.local.clauses import Mood
from extractor.propose.local.remarks import Passage, Remark, Session
from extractor.propose.local.terms import Term
from extractor.verify.quantities import Value

# A token is at least one byte, so this bounds a prompt in any script. It is about 65 English words.
MAX_BYTES = 400
_END_OF_LATIN = "\u0250"
_MOSTLY = 0.85
_GAP = "..."  # how a passage spells the redaction mark

# Code, headings, tables, quoted lines, and whole sentences in quotes, which are drafts for somebody else.
_NOT_PROSE = re.compile(
    r"""(```|~~~).*?(?:\1|\Z) | ^[ \t]{0,3}(?:\#{1,6}\ |\||>)[^\n]* | "[A-Z][^"\n]{0,400}[.!?]\"""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MARKUP = re.compile(r"\*\*|`|(?<!\S)[*_](?=[\w\"])|(?<=[\w\".])[*_](?!\S)")
_FILLER = re.compile(
    r"""(?:(?:ok(?:ay)?|yes|yeah|yep|ya|nah|nope|oh|ah|hm+|ugh|lol|well|so|and|but|also|anyway|btw|by\ the\ way|fyi
           |heads[ -]up|actually|wait|sorry|please|pls|just\ so\ you\ know|(?:remember|reminder|note)\ that)[,:.!]?
         |(?:no|right|great|good|nice|cool|perfect|thanks|sure|done|noted|understood|agreed|got\ it|will\ do|changed
           |updated|correction|update|reminder|note|in\ short|just\ now
           |(?:one|another)\ (?:\w{1,9}\ )?thing[a-z\ ]{0,20}|while\ (?:you|u|that|i)[a-z'\ ]{0,16})[,:]
         |the\ \w{1,20}\ (?:is|are)\ (?:back|done|in|ready|finished):|@\w{1,40}[,:]?
       )\s+|[^\w$€£"'(/.~@-]+""",
    re.VERBOSE | re.IGNORECASE,
)
_TRAILER = re.compile(r"(?i),? (?:btw|by the way|lol|please|pls|thanks|thx)$")
_LAST_WORDS = re.compile(r" [a-z]{1,6}(?=[.!\n]|$)")

_Places = Mapping[Remark, tuple[int, int]]

_EXPLAINS = re.compile(
    r"(?i)\b(?:because|caused?|due to|culprit|fix(?:ed|es)|resolved|found it|the (?:problem|issue|reason) was"
    r"|weil|porque)\b|原因|因为"
)
_DELIVERS = re.compile(r"(?i)\b(?:deployed|is (?:now )?live|verified|tested|set up|installed|enabled|disabled)\b")
_SMALL_TALK = re.compile(
    r"(?i)(?:i'll|i will|let me|i'm|i am|here(?:'s| is| are)|you(?:'re| are)|hi|hello|good \w+(?=,))\b"
)
_OF_THE_MOMENT = re.compile(r"(?i)\b(?:currently|at the moment|right now)\b")
_COMMONPLACE = re.compile(r"(?i)\b(?:typically|generally|for example|(?:many|most|some) people)\b")
_UNMARKED_QUESTION = re.compile(
    r"(?i)^(?:did|does|is|are|was|wh(?:at|ats|y|ich|o|ere)|how)\b|(?:^|, )(?:did|do|have) (?:you|u|we|i)\b"
)
_ASKS_FOR_A_LESSON = re.compile(
    r"(?i)(?:can you |could you )?"
    r"(?:explain|teach|tell me about|how (?:do|does|can|would|to)|what(?:'?s| is| are) (?:an?|the difference|some))\b"
)
_POINTS_BACK = re.compile(
    r"(?i)\A(?:(?:i|we) )?(?:\w+ )?(?:it|its|it's|they|theyre|them)\b|(?:that|this) (?:is|was|\w+ed)\b"
)
_DANGLES = re.compile(r"(?i)^(?:it|they|that|this)\b|\b(?:at|to|for|in|on|from) (?:that|those) \w+$")
_ONE_OFF_WISH = re.compile(r"(?i)\bi(?: need| want|'d like| would like)\b")
_RULE = re.compile(
    r"(?i)\b(?:ever|must|(?:when|before|if) (?:you|u)|with me|(?:give|tell|show|ask|send) me)\b"
    r"|^(?:no \w+|keep|avoid|your)\b"
)
_CREDENTIAL = re.compile(r"(?i)\b(?:pwd?|pass(?:word|phrase|wort)?|secret|token|key)(?: is | ist |: | ?= ?)\S{8}")
_PERSONAL = re.compile(r"(?i)\b(?:you|u|your|yourself|me|my)\b")


@dataclass(frozen=True, eq=False)
class Sentence:
    turn: Turn
    text: str  # without markup, or the words that only lead into it
    quote: str  # as written
    remarks: tuple[Remark, ...]
    english: bool = True

    @property
    def by_person(self) -> bool:
        return self.turn.role != "assistant"

    @property
    def item(self) -> int:
        return self.remarks[0].item

    @cached_property
    def mood(self) -> Mood:
        return _mood(self.remarks)

    @cached_property
    def cues(self) -> frozenset[str]:
        return frozenset(cue for remark in self.remarks for cue in remark.clause.cues)

    @cached_property
    def terms(self) -> list[Term]:
        """Without those of the words that lead into it."""
        terms = (term for remark in self.remarks for term in remark.clause.terms)
        return [term for term in terms if term.text in self.text]

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems of the words that say what it is about."""
        telling = frozenset(key for remark in self.remarks for key in remark.clause.topic)
        names = " ".join(value.text for value in self.values if value.kind == "identifier")
        words = (term for term in self.terms if not term.value and (not term.inner or term.text in names))
        return frozenset(term.key for term in words if term.key in telling)

    @cached_property
    def values(self) -> list[Value]:
        """Those that it asserts: not the 8080 of "8443, not 8080"."""
        asserted = (term.value for term in self.terms if term.standing in ("affirmed", "origin"))
        return [value for value in asserted if value and not value.loose]

    @property
    def specific(self) -> bool:
        """It holds a value, a name, or something that the writer put in bold or in backticks."""
        return bool(self.values) or any(term.capital for term in self.terms) or "`" in self.quote or "**" in self.quote

    @property
    def latin(self) -> bool:
        """The default model cannot read other scripts, and spends several tokens on each of their letters."""
        letters = [letter for letter in self.text if letter.isalpha()]
        return sum(letter < _END_OF_LATIN for letter in letters) >= _MOSTLY * len(letters)

    @property
    def denies(self) -> bool:
        return any(remark.clause.denials for remark in self.remarks)

    def bears_out(self, values: Sequence[Value]) -> int:
        """How many of them it asserts too."""
        return sum(any(own.bears_out(value) or value.bears_out(own) for own in self.values) for value in values)

    def followed_by(self, other: "Sentence") -> "Sentence | None":
        """The two as one, if that is not too long."""
        text = f"{self.text}; {other.text}"
        joined = Sentence(self.turn, text, other.quote, self.remarks + other.remarks, self.english)
        return joined if _size(text) <= MAX_BYTES else None


def read_sentences(passage: Passage) -> list[Sentence]:
    """Without code, pasted text, or a sentence from which a secret was taken."""
    places = dict(_places(passage))
    prose = [remark for remark in passage.remarks if remark in places and not remark.pasted]
    had_secret = REDACTED in passage.turn.text
    sentences = []
    for _, group in groupby(prose, lambda remark: remark.sentence):
        for remarks in _pieces(_stated_part(list(group)), places, passage.text):
            start, end = places[remarks[0]][0], places[remarks[-1]][1]
            quote = _whole_quote(passage.text, start, end)
            redacted = had_secret and _GAP in passage.text[max(0, start - len(_GAP) - 1) : end + len(_GAP) + 1]
            if not redacted and (text := _plain(quote)):
                sentences.append(Sentence(passage.turn, text, quote, tuple(remarks), passage.language.code == ENGLISH))
    return sentences


def read_plain(text: str, turn: Turn) -> Sentence:
    """A model's wording of something in the turn, read as one sentence."""
    return Sentence(turn, text, text, tuple(Passage(turn, text).remarks))


def _places(passage: Passage) -> Iterator[tuple[Remark, tuple[int, int]]]:
    """Where each remark that is prose stands in the passage's text."""
    masked = bytearray(len(passage.text))
    for match in _NOT_PROSE.finditer(passage.text):
        masked[match.start() : match.end()] = b"\1" * len(match[0])
    end = 0
    for remark in passage.remarks:
        start = passage.text.find(remark.clause.text, end)
        end = start + len(remark.clause.text)
        if not masked[(start + end) // 2]:
            yield remark, (start, end)


def _mood(remarks: Sequence[Remark]) -> Mood:
    """That of its first clause with a topic, unless it goes on to an offer, as in "For mail, I suggest X"."""
    if any(remark.mood == "proposed" and "propose" in remark.clause.cues for remark in remarks[:2]):
        return "proposed"
    if any(remark.mood == "recalled" for remark in remarks):
        return "recalled"
    return next((remark.mood for remark in remarks if remark.clause.topic), remarks[-1].mood)


def _stated_part(remarks: list[Remark]) -> list[Remark]:
    """A statement may trail off into a plan or a guess, which is no part of the fact."""
    if _mood(remarks) != "stated":
        return remarks
    return list(takewhile(lambda remark: remark.mood == "stated", remarks)) or remarks


def _pieces(remarks: list[Remark], places: _Places, text: str) -> Iterator[list[Remark]]:
    """A long sentence is cut between clauses. A clause that is too long by itself is data rather than prose."""
    piece: list[Remark] = []
    for remark in remarks:
        if piece and _size(text[places[piece[0]][0] : places[remark][1]]) > MAX_BYTES:
            yield piece
            piece = []
        if _size(remark.clause.text) <= MAX_BYTES:
            piece.append(remark)
    if piece:
        yield piece


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _whole_quote(text: str, start: int, end: int) -> str:
    """With what belongs to no clause: a closing bracket, or the end of "by then"."""
    if text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end):
        end += 1
    tail = _LAST_WORDS.match(text, end)
    return text[start : tail.end() if tail else end]


def _plain(quote: str) -> str:
    text = " ".join(_MARKUP.sub("", quote).replace("|", "/").split())
    while filler := _FILLER.match(text):
        text = text[filler.end() :]
    return _TRAILER.sub("", text.rstrip(" .,;:*"))


class Exchange(NamedTuple):
    turns: list[Turn]
    asked: list[Sentence]
    answered: list[Sentence]

    @property
    def corrects(self) -> bool:
        return any("correct" in sentence.cues for sentence in self.asked)


def read_exchanges(session: Session) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for turn in session.turns:
        by_person = turn.role != "assistant"
        if not exchanges or (by_person and exchanges[-1].turns[-1].role == "assistant"):
            exchanges.append(Exchange([], [], []))
        exchanges[-1].turns.append(turn)
        (exchanges[-1].asked if by_person else exchanges[-1].answered).extend(read_sentences(session.passage(turn)))
    return exchanges


def explains(sentence: Sentence) -> bool:
    """The assistant names a cause or a cure."""
    return not sentence.by_person and bool(_EXPLAINS.search(sentence.text))


def delivers(sentence: Sentence) -> bool:
    """The assistant reports finished work."""
    return not sentence.by_person and bool(_DELIVERS.search(sentence.text))


def is_finding(sentence: Sentence) -> bool:
    """Whether a statement of the assistant's may outlast the conversation."""
    text = sentence.text
    fleeting = _SMALL_TALK.match(text) or _OF_THE_MOMENT.search(text) or _COMMONPLACE.search(text)
    substantial = sentence.specific or explains(sentence) or delivers(sentence)
    return substantial and not fleeting and sentence.cues.isdisjoint(("passing", "hedge"))


def is_assertion(sentence: Sentence) -> bool:
    """Whether a person's statement is meant as one. People leave out question marks."""
    conditional = "would" in sentence.remarks[0].clause.cues and "wish" not in sentence.cues
    asks = _UNMARKED_QUESTION.search(sentence.text)
    return not conditional and not asks and sentence.cues.isdisjoint(("errand", "hedge"))


def is_rule(sentence: Sentence) -> bool:
    """A person says how things are to be done from now on."""
    wishes = "wish" in sentence.cues and not _ONE_OFF_WISH.search(sentence.text)
    standing = not sentence.cues.isdisjoint(("command", "standing")) or bool(_RULE.search(sentence.text))
    return sentence.by_person and (wishes or standing)


def is_personal(sentence: Sentence) -> bool:
    """It speaks of the agent or of the speaker."""
    return bool(_PERSONAL.search(sentence.text))


def may_hold_a_secret(sentence: Sentence) -> bool:
    """Stricter than redaction, since sentences are copied whole and a small model cannot leave a part out."""
    return bool(_CREDENTIAL.search(sentence.text))


def asks_for_a_lesson(sentence: Sentence) -> bool:
    return bool(_ASKS_FOR_A_LESSON.match(sentence.text))


def points_back(sentence: Sentence) -> bool:
    """It opens with a pronoun for something in the sentence before."""
    return bool(_POINTS_BACK.match(sentence.text))


def dangles(sentence: Sentence) -> bool:
    """It refers to something outside itself, so it would puzzle a later reader."""
    return bool(_DANGLES.search(sentence.text))
