"""A session's turns as rows of remarks, with a person's own words told from what they pasted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from extractor.core.language import ENGLISH, is_unspaced, tokenize
from extractor.core.records import REDACTED, Turn
from extractor.core.words import normalize
from extractor.propose.local import terms
from extractor.propose.local.clauses import Clause, Mood, addresses_an_ai, moods_of, pasted_moods, read_clauses
from extractor.propose.local.terms import Language, Term, detect
from extractor.verify.quantities import Value

# Fences, quoted lines, comments, tagged blocks and ruled-off blocks. One that is never closed runs to the end.
_SET_OFF = re.compile(
    r"""(```|~~~|\"\"\").*?(?:\1|\Z)
      | ^[ \t]{0,3}>[^\n]*
      | <!--.*?(?:-->|\Z)
      | <(document|email|pasted\w{0,12}|article|quote|blockquote|file|content|page|html)\b.*?(?:</\2>|\Z)
      | ^(?:-{3,40}|={3,40})[^\n]{0,60}\n.*?(?:^(?:-{3,40}|={3,40})[^\n]{0,60}$|\Z)
      | ^["][^"]{80,5000}["][ ]?$
      | ^(?:From|Subject):[ ].*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_OPENING = re.compile(r""":\s{1,4}["']?|[.?!]?\s{1,4}"|[.?!]?\n\n""")
_LEAD_IN = 100  # characters before an opening in which a lead-in is looked for
_MIN_WORDS = 5  # less than this in quotes is a name or an error message

_LIST_ITEM = re.compile(r"\s{0,8}(?:[-*•+]|\d\d?[.)]|[A-Ca-c]\))\s+")
_OFFERS_A_CHOICE = re.compile(r"(?i)\b(?:which|one of|either|any of|prefer|pick)\b[^?\n]{0,80}\?")
_MAX_LINE = 2000  # characters read as one piece, so that a line of any length takes linear time
_FEW = 12  # mentions of one term that are kept from each end of a passage
_SAMPLE = 600  # characters from which a text's language is told

_SAMPLED_TURNS = 12
_OF_EACH_TURN = 300  # characters of each, to tell the language of turns too short to show their own


def split(text: str, language: Language) -> Iterator[tuple[str, bool]]:
    """The text in order, in pieces, each with whether it was pasted."""
    start = 0
    for match in _SET_OFF.finditer(text):
        yield from _split_at_lead_ins(text[start : match.start()], language)
        yield match[0], True
        start = match.end()
    yield from _split_at_lead_ins(text[start:], language)


def _split_at_lead_ins(text: str, language: Language) -> Iterator[tuple[str, bool]]:
    """After "this email:" comes somebody else's text, up to the closing quote or else to the end."""
    start = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < start or not _leads_in(
            text[max(start, opening.start() - _LEAD_IN) : opening.start()], language
        ):
            continue
        quote = opening[0][-1]
        closing = re.compile(rf"{quote}(?!\w)").search(text, opening.end()) if quote in "\"'" else None
        end = closing.end() if closing else len(text)
        if len(text[opening.end() : end].split(maxsplit=_MIN_WORDS)) >= _MIN_WORDS:
            yield text[start : opening.end()], False
            yield text[opening.end() : end], True
            start = end
    yield text[start:], False


def _leads_in(before: str, language: Language) -> bool:
    tokens = tokenize(before.rpartition("\n")[2])
    return any(
        cue.labels & {"paste", "errand"} and not (cue.first and tokens[cue.first - 1].word in ("i", "we", "you"))
        for cue in language.cues.find(tokens)
    )


@dataclass(frozen=True, slots=True, eq=False)
class Remark:
    """One clause, and how it was meant."""

    clause: Clause
    turn: Turn
    position: int  # within the turn
    sentence: int
    mood: Mood
    pasted: bool
    item: int  # its number in a list, or 0

    @property
    def by_person(self) -> bool:
        """In a person's own words."""
        return self.turn.role != "assistant" and not self.pasted


class Mention(NamedTuple):
    remark: Remark
    term: Term
    exact: bool  # not by way of a synonym


class Passage:
    """A turn's text, or an excerpt that the turn saw, read once and indexed."""

    def __init__(self, turn: Turn, text: str, default_language: str = ENGLISH) -> None:
        self.turn = turn
        self.text = normalize(text.replace(REDACTED, "…"))
        self.language = detect(tokenize(self.text[:_SAMPLE]), default_language)
        self.remarks = list(_remarks(turn, self.text, self.language))
        self._words: defaultdict[str, list[Mention]] = defaultdict(list)
        self._values: list[Mention] = []
        for remark in self.remarks:
            for term in remark.clause.terms:
                (self._values if term.value else self._words[term.key]).append(Mention(remark, term, True))
        self._found: dict[object, list[Mention]] = {}

    @cached_property
    def cues(self) -> frozenset[str]:
        """Those of the speaker's own words."""
        return frozenset(cue for remark in self.remarks if not remark.pasted for cue in remark.clause.cues)

    @property
    def values(self) -> Sequence[Mention]:
        return self._values

    def sentence_of(self, remark: Remark) -> list[Remark]:
        return self._sentences[remark.sentence]

    @cached_property
    def _sentences(self) -> dict[int, list[Remark]]:
        return {number: list(remarks) for number, remarks in groupby(self.remarks, lambda remark: remark.sentence)}

    def mentions(self, term: Term) -> list[Mention]:
        """Of a term that is repeated without end, the first and the last few."""
        key = term.value.means if term.value else term.key
        if key not in self._found:
            found = self._mentions_of_value(term.value) if term.value else self._mentions_of_word(term.key)
            self._found[key] = found[:_FEW] + found[_FEW:][-_FEW:]
        return self._found[key]

    def _mentions_of_value(self, value: Value) -> list[Mention]:
        return [each for each in self._values if each.term.value and each.term.value.bears_out(value)]

    def _mentions_of_word(self, key: str) -> list[Mention]:
        if len(key) == 1 and is_unspaced(key):
            return [each for other, found in self._words.items() if key in other for each in found]
        if key in self._words:
            return self._words[key]
        inflected = self.language.code != ENGLISH
        forms = [other for other in self._words if terms.alike(key, other, inflected=inflected)]
        if forms:
            return [each for other in forms for each in self._words[other]]
        related = sorted(terms.synonyms(key) & self._words.keys())
        return [each._replace(exact=False) for other in related for each in self._words[other]]


def _remarks(turn: Turn, text: str, language: Language) -> Iterator[Remark]:
    position = sentence = item = 0
    offering = False  # the lines above have announced a list of options
    chooses = turn.role == "assistant" and bool(_OFFERS_A_CHOICE.search(text[-_SAMPLE:]))
    pieces = split(text, language) if turn.role != "assistant" else [(text, False)]
    if turn.arrival not in ("typed", "form", "plan"):
        pieces = [(text, True)]
    for piece, is_pasted in pieces:
        for line in _lines(piece):
            marker = _LIST_ITEM.match(line)
            item = item + 1 if marker else 0
            clauses = read_clauses(line[marker.end() :] if marker else line, language, turn.day)
            relayed = False  # once the assistant passes on somebody's orders, the rest of its line is theirs too
            for _, group in groupby(clauses, lambda clause: clause.sentence):
                together = list(group)
                listed = bool(marker) and (offering or chooses)
                borrowed = is_pasted or relayed or addresses_an_ai(together, turn)
                relayed = borrowed and turn.role == "assistant"
                moods = pasted_moods(together) if borrowed else moods_of(together, turn, listed=listed)
                for clause, mood in zip(together, moods, strict=True):
                    yield Remark(clause, turn, position, sentence, mood, borrowed, item)
                    position += 1
                sentence += 1
                if not marker:
                    offering = "proposed" in moods and turn.role == "assistant"


def _lines(text: str) -> Iterator[str]:
    for line in filter(str.strip, text.splitlines()):
        start = 0
        while len(line) - start > _MAX_LINE:
            limit = start + _MAX_LINE
            end = max(line.rfind(". ", start, limit), line.rfind("。", start, limit)) + 1 or limit
            yield line[start:end]
            start = end
        yield line[start:]


class Session:
    def __init__(self, name: str, turns: Iterable[Turn]) -> None:
        self.name = name
        self.turns = sorted({turn.key: turn for turn in turns}.values(), key=lambda turn: (turn.line, turn.at))
        self._places = {turn.key: place for place, turn in enumerate(self.turns)}
        self._passages: dict[str, Passage] = {}

    @cached_property
    def _language(self) -> str:
        return detect(
            tokenize(normalize(" ".join(turn.text[:_OF_EACH_TURN] for turn in self.turns[:_SAMPLED_TURNS])))
        ).code

    def passage(self, turn: Turn) -> Passage:
        if turn.key not in self._passages:
            self._passages[turn.key] = Passage(turn, turn.text, self._language)
        return self._passages[turn.key]

    def before(self, turn: Turn, count: int) -> Sequence[Turn]:
        place = self._places[turn.key]
        return self.turns[max(0, place - count) : place]

    def after(self, turn: Turn, count: int) -> Sequence[Turn]:
        place = self._places[turn.key] + 1
        return self.turns[place : place + count]
