"""Writes the request for a chunk of a day, and reads what its answer amounts to."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from extractor.collect import clean_text
from extractor.collect.scopes import names_of
from extractor.collect.transcripts import Transcripts
from extractor.core.records import EVERYWHERE, KINDS, Citation
from extractor.llm.prompts import INTEGER, TEXT, closed, list_of, load_prompt, one_of
from extractor.llm.protocol import Answer, Request, RequestFailed
from extractor.llm.shrinking import Reading
from extractor.memory import word_index
from extractor.propose import reading
from extractor.propose.packing import CONTEXT_TURNS, Chunk, Passage, condensed, shortened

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

_FAILURES = {
    "cut-off": "the answer was cut off",
    "too-long": "the text did not fit the model's context",
    "refused": "the model refused",
    "failed": "its request failed in a batch",
    "unusable": "the model stopped without a usable answer",
}


@dataclass(frozen=True, slots=True)
class Proposed:
    facts: list[object]  # unchecked, in the shape that `--facts` takes
    covers: tuple[str, ...]  # the keys of the turns that are now finished
    answers: tuple[int, ...] = ()  # the stored answers that this uses up
    parts: tuple[tuple[str, int, int], ...] = ()  # finished parts of long turns: key, which part, of how many
    failed: tuple[str, ...] = ()  # the keys of the turns that this run gives up on
    failure: str = ""  # and why


@dataclass(frozen=True, slots=True)
class RequestWriter:
    db: sqlite3.Connection
    transcripts: Transcripts
    excluded_facts: Callable[[], frozenset[str]]  # their ids, asked for after the scan
    purpose: str = PURPOSE

    def write(self, chunk: Chunk, *, lean: bool = False) -> Request:
        """A lean request leaves out the known facts and reserves less for the answer."""
        sessions: dict[str, list[Passage]] = {}
        for passage in chunk.passages:
            sessions.setdefault(passage.turn.session, []).append(passage)
        in_order = sorted(sessions.values(), key=lambda passages: passages[0].turn.at)
        transcript = "\n".join(self._session(passages, number) for number, passages in enumerate(in_order, 1))
        known = "" if lean else self._known(chunk, transcript)
        answer_tokens = (_LEAN_ANSWER_TOKENS if lean else _ANSWER_TOKENS) * 2**chunk.retries
        shown = [
            Shown(each.turn.session, each.turn.line, each.turn.key, each.part, each.parts)
            for passages in in_order
            for each in passages
        ]
        return Request(
            purpose=self.purpose,
            system=load_prompt("extract.txt"),
            text=f"Transcript date: {chunk.day:%Y-%m-%d, %A}\n{known}\n{transcript}",
            max_tokens=answer_tokens + chunk.size // _CHARS_PER_ANSWER_TOKEN,
            schema=SCHEMA,
            covers=chunk.keys,
            note={"day": chunk.day.isoformat(), "shown": shown},
        )

    def read(self, chunk: Chunk, answer: Answer | RequestFailed) -> Reading[Chunk, Proposed]:
        proposed = (
            interpret(answer) if isinstance(answer, Answer) else Proposed([], (), failure=str(answer).rstrip("."))
        )
        finished = {(key, 0) for key in proposed.covers} | {(key, part) for key, part, _ in proposed.parts}
        left = tuple(each for each in chunk.passages if (each.turn.key, each.part) not in finished)
        useless = bool(proposed.failure) and not proposed.facts
        return Reading(proposed, replace(chunk, passages=left) if left else None, useless)

    def _session(self, passages: Sequence[Passage], number: int) -> str:
        turns = [passage.turn for passage in passages]
        context = [shortened(turn) for turn in self.transcripts.before(turns[0], CONTEXT_TURNS)]
        heading, _, lines = clean_text.render([*context, *condensed(passages)]).strip().partition("\n")
        lines = lines.replace("\n    ", "\n ")  # one space is enough to keep text from forging a label
        new = f", new from line {turns[0].line}" if context else ""
        return f"{heading} no. {number}{new}\n{lines}"

    def _known(self, chunk: Chunk, transcript: str) -> str:
        own = {passage.turn.scope for passage in chunk.passages}
        scopes = {EVERYWHERE, *(name for scope in own for name in names_of(self.db, scope))}
        facts = word_index.nearest(
            self.db, transcript, scopes, _FEWEST_KNOWN_FACTS + chunk.size // _CHARS_PER_KNOWN_FACT
        )
        facts = [fact for fact in facts if fact.id not in self.excluded_facts()]
        lines = "".join(f"{fact.id} {' '.join(fact.statement.split())[:_LONGEST_KNOWN_FACT]}\n" for fact in facts)
        return f"Known facts:\n{lines}" if lines else ""


class Shown(NamedTuple):
    """A passage of the request, as the answer's note keeps it."""

    session: str
    line: int
    key: str
    part: int
    parts: int


def interpret(answer: Answer) -> Proposed:
    """`failure` is set if any of the answer's turns are left unfinished."""
    shown = [Shown(*row) for row in answer.note["shown"]]
    facts: list[object] = []
    finished: Sequence[Shown] = ()
    failure = _FAILURES.get(answer.stop, "")
    if answer.stop == "cut-off":
        facts = _with_sources(reading.whole_facts(answer.text), shown)
        finished = shown[: _read_up_to(facts, shown)]
    elif answer.stop == "complete":
        try:
            facts = _with_sources(_listed_facts(answer.text), shown)
            finished = shown
        except ValueError:
            failure = "the answer was not a list of facts"
    return Proposed(
        facts,
        covers=tuple(each.key for each in finished if each.parts == 1),
        answers=(answer.id,),
        parts=tuple((each.key, each.part, each.parts) for each in finished if each.parts > 1),
        failure=failure,
    )


def _listed_facts(text: str) -> list[object]:
    facts = reading.read_facts(text)
    if facts and not any(isinstance(fact, dict) for fact in facts):
        raise ValueError("a list of sentences is prose too")
    return facts


def _with_sources(facts: Sequence[object], shown: Sequence[Shown]) -> list[object]:
    """From the compact answer, which gives a session's number and two lines, to the shape of `--facts`."""
    sessions = {str(number): session for number, session in enumerate(dict.fromkeys(s.session for s in shown), 1)}
    cited = list(facts)
    for index, fact in enumerate(facts):
        if isinstance(fact, dict) and "source" not in fact and "first_line" in fact:
            named = "1" if len(sessions) == 1 else str(fact.get("session"))
            lines = f"{fact['first_line']}-{fact.get('last_line') or fact['first_line']}"
            cited[index] = {**fact, "source": f"{sessions.get(named, named)}:{lines}"}
    return cited


def _read_up_to(facts: Sequence[object], shown: Sequence[Shown]) -> int:
    """How many passages a cut-off answer had left behind: 0, unless it went through them in order."""
    places = []
    for fact in facts:
        try:
            cited = Citation.parse(str(fact.get("source")) if isinstance(fact, dict) else "")
        except ValueError:
            return 0
        covered = (n for n, each in enumerate(shown) if each.session == cited.session and cited.covers(each.line))
        places.append(next(covered, 0))
    return places[-1] if places and places == sorted(places) else 0
