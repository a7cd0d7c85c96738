"""A sentence that may hold a fact, with the turns that bear it out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from extractor.core.records import Turn
from extractor.propose.local import signs
from extractor.propose.local.reading import words
from extractor.propose.local.sentences import Sentence

_OFFERING = re.compile(
    r"(?i)\b(?:(?:i|we|you)(?:'d| would| could| can| should)(?: also)?(?: (?:suggest|recommend|propose))?"
    r"|i (?:suggest|recommend|propose)|(?:shall|should) (?:i|we)(?: also)?"
    r"|(?:do you |would you )?(?:want|like) me to|how about)(?: (?:that )?we)? "
)


@dataclass(eq=False)
class Claim:
    sentence: Sentence
    exchange: int  # the number of the exchange that completes it
    accepted_in: Turn | None = None  # for an offer that the person took up
    before: Sentence | None = None  # what a terse correction corrects
    echoes: list[Sentence] = field(default_factory=list)  # others that say the same

    @property
    def text(self) -> str:
        """An offer that was taken up is no longer "I'd suggest"."""
        return _OFFERING.sub("", self.sentence.text, count=1) if self.agreed else self.sentence.text

    @property
    def is_rule(self) -> bool:
        return signs.is_rule(self.sentence)

    @property
    def agreed(self) -> bool:
        return self.sentence.mood == "proposed"

    @property
    def turns(self) -> list[Turn]:
        sentences = filter(None, (self.sentence, self.before, *self.echoes))
        cited = filter(None, (self.accepted_in, *(sentence.turn for sentence in sentences)))
        return sorted({turn.key: turn for turn in cited}.values(), key=lambda turn: turn.line)

    @property
    def both_said(self) -> bool:
        return len({turn.role == "assistant" for turn in self.turns}) > 1


def count_shared(topic: Iterable[str], other: frozenset[str]) -> int:
    """How many of the words occur among the others, in some form."""
    return sum(word in other or any(words.alike(word, each) for each in other) for word in topic)
