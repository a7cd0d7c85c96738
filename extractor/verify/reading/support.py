"""Where in the cited turns each of a claim's terms is found."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from extractor.core.records import Turn
from extractor.verify.reading.claim import Claim, total_weight, weight
from extractor.verify.reading.passages import Mention, Passage, Remark
from extractor.verify.reading.proposals import Reception, answer_to
from extractor.verify.reading.session import Session
from extractor.verify.text.terms import Term
from extractor.verify.text.value import Value

MOSTLY = 0.5  # a claim rests on the remarks that hold at least this share of its point
_SYNONYM = 0.75  # the worth of a synonym, against 1 for the word itself


class Support:
    def __init__(self, claim: Claim, session: Session, turns: Sequence[Turn]) -> None:
        self.claim = claim
        self.session = session
        self.turns = turns
        self.passages = [session.passage(turn) for turn in turns]
        self.tools = session.excerpts(turns, "tool")
        self.translated: Sequence[Remark] = ()  # the sentence that says the same in another language, once found
        self._mentions: dict[Term, list[Mention]] = {}
        self._receptions: dict[Remark, Reception] = {}

    def mentions(self, term: Term) -> list[Mention]:
        """In the cited turns' own text, in order."""
        if term not in self._mentions:
            self._mentions[term] = [mention for passage in self.passages for mention in passage.mentions(term)]
        return self._mentions[term]

    def is_cited(self, term: Term) -> bool:
        """Whether the cited turns have it, or a tool result that they saw."""
        return bool(self.mentions(term)) or any(tool.mentions(term) for tool in self.tools)

    def session_has(self, term: Term) -> bool:
        return self.is_cited(term) or self.session.turns_with[term.key] > 0

    def remarks_with(self, terms: Iterable[Term]) -> set[Remark]:
        """Those that mention any of the terms, and those that the claim translates."""
        return {mention.remark for term in terms for mention in self.mentions(term)} | set(self.translated)

    def found(self, terms: Sequence[Term], where: Callable[[Remark], bool] = lambda _: True) -> float:
        """The weight of those terms that the chosen remarks hold."""
        return sum(weight(term) * _worth([m for m in self.mentions(term) if where(m.remark)]) for term in terms)

    def held_by(self, *remarks: Remark) -> float:
        """`rests_on` for given remarks."""
        return self.rests_on(set(remarks).__contains__)

    def rests_on(self, where: Callable[[Remark], bool]) -> float:
        """Of all that bears out the claim's point, the share that the chosen remarks hold."""
        if whole := self.found(self.claim.point):
            return self.found(self.claim.point, where) / whole
        return float(any(map(where, self.best_sentence)))

    @cached_property
    def foreign(self) -> bool:
        """Whether some of the cited turns are in another language than the claim."""
        return any(passage.is_foreign_to(self.claim.language) for passage in self.passages)

    @cached_property
    def claimed(self) -> frozenset[Term]:
        """The source's terms that the claim uses."""
        firm = (term for term in self.claim.terms if term.telling or not term.value)
        return frozenset(mention.term for term in firm for mention in self.mentions(term))

    @cached_property
    def best_sentence(self) -> Sequence[Remark]:
        """The one that holds most of the claim; of equals, the first."""
        if self.translated:
            return self.translated
        scores: Counter[tuple[int, int]] = Counter()
        examples: dict[tuple[int, int], Remark] = {}
        for term in (*self.claim.point, *self.claim.point, *self.claim.subject):  # the point counts double
            remarks = {(m.remark.turn.line, m.remark.sentence): m.remark for m in self.mentions(term)}
            examples |= remarks
            scores.update(dict.fromkeys(remarks, round(2 * weight(term))))
        return self.sentence_of(examples[max(sorted(scores), key=scores.__getitem__)]) if scores else ()

    def reception(self, remark: Remark) -> Reception:
        """What became of it, if it was a proposal, a question or a guess."""
        if remark not in self._receptions:
            self._receptions[remark] = answer_to(remark, self.session, self.turns)
        return self._receptions[remark]

    def replies(self, reach: int) -> list[Turn]:
        """The owner's turns after the best sentence, up to `reach` turns past the cited ones."""
        said = self.best_sentence[0].turn if self.best_sentence else self.turns[-1]
        turns = [*self.turns, *self.session.after(self.turns[-1], reach)]
        return [turn for turn in turns if turn.role == "user" and turn.line > said.line]

    def sentence_of(self, remark: Remark) -> Sequence[Remark]:
        return self.session.passage(remark.turn).sentence_of(remark)

    def remarks_after(self, remark: Remark, count: int) -> Sequence[Remark]:
        """Within its turn."""
        return self.session.passage(remark.turn).remarks[remark.position + 1 : remark.position + 1 + count]

    @cached_property
    def remarks(self) -> list[Remark]:
        return [remark for passage in self.passages for remark in passage.remarks]

    @cached_property
    def first_raised(self) -> dict[str, Remark]:
        """For each key of a topic, the first remark that has it."""
        return {key: remark for remark in reversed(self.remarks) for key in remark.clause.topic}

    @cached_property
    def values(self) -> list[Value]:
        """All those in the cited turns."""
        return [mention.term.value for passage in self.passages for mention in passage.values if mention.term.value]

    @cached_property
    def cues(self) -> frozenset[str]:
        return frozenset(cue for passage in self.passages for cue in passage.cues)


def share_in(passages: Sequence[Passage], terms: Sequence[Term]) -> float:
    """The share of the terms' weight that those passages hold."""
    held = sum(weight(term) * _worth([m for passage in passages for m in passage.mentions(term)]) for term in terms)
    return held / total_weight(terms) if terms else 0.0


def _worth(mentions: Sequence[Mention]) -> float:
    if not mentions:
        return 0.0
    return 1.0 if any(mention.exact for mention in mentions) else _SYNONYM
