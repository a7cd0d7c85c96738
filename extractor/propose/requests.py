"""Writes the request for a piece of a day, and says what its answer has left undone."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from extractor.collect import clean_text
from extractor.collect.sources.scopes import names_of
from extractor.collect.transcripts import Transcripts
from extractor.core.prompts import load_prompt
from extractor.core.records import EVERYWHERE, KINDS
from extractor.llm.protocol import Answer, Request, RequestFailed
from extractor.llm.schemas import INTEGER, TEXT, closed, list_of, one_of
from extractor.llm.shrinking import Reading
from extractor.memory import word_index
from extractor.propose.outcome import Shown, interpret
from extractor.propose.packing import CONTEXT_TURNS, Passage, Piece, shortened
from extractor.propose.proposed import Proposed

PURPOSE = "extract"
_FACT_FIELDS = {
    "subject": TEXT,
    "predicate": TEXT,
    "object": TEXT,
    "because": TEXT,
    # Three numbers: a small model copies the prompt's words into a citation, and never ends a list of lines.
    "session": INTEGER,
    "first_line": INTEGER,
    "last_line": INTEGER,
    "kind": one_of(KINDS),
    "confidence": {"type": "number"},
    "date": TEXT,
    "until": TEXT,
    "repeats": TEXT,
    "replaces": TEXT,
}
_FEWEST_KNOWN_FACTS = 5
_CHARS_PER_KNOWN_FACT = 2_500  # of the transcript, for each further one
_LONGEST_KNOWN_FACT = 160
# Room for the answer, which on some models includes their thinking.
_ANSWER_TOKENS = 2_000
_LEAN_ANSWER_TOKENS = 500
_CHARS_PER_ANSWER_TOKEN = 4


SCHEMA = list_of("facts", closed(_FACT_FIELDS))


@dataclass(frozen=True, slots=True)
class RequestWriter:
    db: sqlite3.Connection
    transcripts: Transcripts
    purpose: str = PURPOSE

    def write(self, piece: Piece, *, lean: bool = False) -> Request:
        """A lean request leaves out the known facts and reserves less for the answer."""
        sessions: dict[str, list[Passage]] = {}
        for passage in piece.passages:
            sessions.setdefault(passage.turn.session, []).append(passage)
        in_order = sorted(sessions.values(), key=lambda passages: passages[0].turn.at)
        transcript = "\n".join(self._session(passages, number) for number, passages in enumerate(in_order, 1))
        known = "" if lean else self._known(piece, transcript)
        answer_tokens = (_LEAN_ANSWER_TOKENS if lean else _ANSWER_TOKENS) * 2**piece.retries
        shown = [
            Shown(each.turn.session, each.turn.line, each.turn.key, each.part, each.parts)
            for passages in in_order
            for each in passages
        ]
        return Request(
            purpose=self.purpose,
            system=load_prompt("extract.txt"),
            text=f"Transcript date: {piece.day:%Y-%m-%d, %A}\n{known}\n{transcript}",
            max_tokens=answer_tokens + piece.size // _CHARS_PER_ANSWER_TOKEN,
            schema=SCHEMA,
            covers=piece.keys,
            note={"day": piece.day.isoformat(), "shown": shown},
        )

    def read(self, piece: Piece, answer: Answer | RequestFailed) -> Reading[Piece, Proposed]:
        proposed = (
            interpret(answer) if isinstance(answer, Answer) else Proposed([], (), failure=str(answer).rstrip("."))
        )
        finished = {(key, 0) for key in proposed.covers} | {(key, part) for key, part, _ in proposed.parts}
        left = tuple(each for each in piece.passages if (each.turn.key, each.part) not in finished)
        useless = bool(proposed.failure) and not proposed.facts
        return Reading(proposed, replace(piece, passages=left) if left else None, useless)

    def _session(self, passages: Sequence[Passage], number: int) -> str:
        turns = [passage.turn for passage in passages]
        context = [shortened(turn) for turn in self.transcripts.before(turns[0], CONTEXT_TURNS)]
        heading, _, lines = clean_text.render([*context, *turns]).strip().partition("\n")
        lines = lines.replace("\n    ", "\n ")  # one space is enough to keep text from forging a label
        new = f", new from line {turns[0].line}" if context else ""
        return f"{heading} no. {number}{new}\n{lines}"

    def _known(self, piece: Piece, transcript: str) -> str:
        own = {passage.turn.scope for passage in piece.passages}
        scopes = {EVERYWHERE, *(name for scope in own for name in names_of(self.db, scope))}
        facts = word_index.nearest(
            self.db, transcript, scopes, _FEWEST_KNOWN_FACTS + piece.size // _CHARS_PER_KNOWN_FACT
        )
        facts = [fact for fact in facts if fact.id not in self.transcripts.excluded_facts]
        lines = "".join(f"{fact.id} {' '.join(fact.statement.split())[:_LONGEST_KNOWN_FACT]}\n" for fact in facts)
        return f"Known facts:\n{lines}" if lines else ""
