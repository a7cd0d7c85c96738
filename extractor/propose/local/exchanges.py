"""A session as exchanges: what a person said, and the assistant's answer."""

from typing import NamedTuple

from extractor.core.records import Turn
from extractor.propose.local.reading.session import Session
from extractor.propose.local.sentences import Sentence, read_sentences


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
