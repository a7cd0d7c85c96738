"""Asks a language model for its verdicts, many facts at a time, in a request that holds nothing else."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self, get_args

from pydantic import BaseModel, ValidationError, field_validator

from extractor.collect.redact import redact
from extractor.core.records import Basis, Fact, Lasting, Reach, Relation, Support, Turn, Verdict
from extractor.llm import prompts
from extractor.llm.ask import Client
from extractor.llm.prompts import TEXT, TEXTS, closed, list_of, load_prompt, one_of
from extractor.llm.protocol import Answer, Request, RequestFailed
from extractor.llm.shrinking import Asking, Reading
from extractor.memory import store
from extractor.verify import passages
from extractor.verify.draft import one_line
from extractor.verify.judge import PURPOSE, Case, Judged

_KEY = "verdicts"
_CHOICES = {"support": Support, "lasting": Lasting, "basis": Basis, "rule": Reach}
_ENUMS = {name: one_of(get_args(words)) for name, words in _CHOICES.items()}
SCHEMA = list_of(_KEY, closed({"fact": TEXT, "reason": TEXT, **_ENUMS, "same": TEXTS, "replaces": TEXTS}))
_LABEL = re.compile(r"[FK]\d+")
_MOST_CASES = 40
# Characters shown for each fact: of its cited turns, of a turn before or a reply, and of what is said of it later.
_CITED, _CONTEXT, _LATER = 310, 70, 100
_REPLIES = 2
_BEARS_ON_IT = 0.3  # of the fact's words, in a later sentence
_LONGEST_KNOWN = 300
_LONGEST_REASON = 200
# Room for the answer, which on some models includes their thinking.
_ANSWER_TOKENS, _LEAN_ANSWER_TOKENS, _TOKENS_PER_VERDICT = 1_500, 300, 120


@dataclass(frozen=True, slots=True)
class Cases:
    """Those of one request."""

    cases: tuple[Case, ...]
    retries: int = 0

    @property
    def is_narrowest(self) -> bool:
        return len(self.cases) == 1

    def halves(self) -> list[Self]:
        middle = len(self.cases) // 2
        return [replace(self, cases=half) for half in (self.cases[:middle], self.cases[middle:]) if half]

    def retried(self) -> Self:
        return replace(self, retries=self.retries + 1)


class ModelJudge:
    def __init__(self, client: Client, purpose: str) -> None:
        self.name = client.model.name
        self._asking = Asking(client, JudgeRequests(purpose))

    def judge(self, cases: Sequence[Case]) -> Iterator[Judged]:
        for (judged, failure), given_up in self._asking.about(pack(cases)):
            yield replace(judged, failed={case.fact.id: failure for case in given_up.cases}) if given_up else judged


def pack(cases: Sequence[Case]) -> list[Cases]:
    """In requests of equal size, since each pays for the instructions."""
    requests = -(-len(cases) // _MOST_CASES)
    return [Cases(tuple(cases[n * len(cases) // requests : (n + 1) * len(cases) // requests])) for n in range(requests)]


@dataclass(frozen=True, slots=True)
class JudgeRequests:
    purpose: str = PURPOSE

    def write(self, chunk: Cases, *, lean: bool = False) -> Request:
        labels = {case.fact.id: f"F{number}" for number, case in enumerate(chunk.cases, 1)}
        known = {each.fact.id: each.fact for case in chunk.cases for each in case.known if each.fact.id not in labels}
        labels |= {id: f"K{number}" for number, id in enumerate(known, 1)}
        lines = [f"{labels[id]} ({fact.date}) {_worded(fact)[:_LONGEST_KNOWN]}" for id, fact in known.items()]
        lines[:0] = ["Known facts:"] if known else []
        chosen = set[passages.Place]().union(*map(_sentences_for, chunk.cases))
        by_session = sorted(chunk.cases, key=lambda case: case.cited[0].session)
        shown: list[str] = []
        for _, group in groupby(by_session, lambda case: case.cited[0].session):
            cases = list(group)
            turns = {turn.key: turn for case in cases for turn in (*case.before, *case.cited, *case.after)}
            said = {turn: passages.shown(turn, chosen) for turn in sorted(turns.values(), key=lambda turn: turn.line)}
            lines.append(f"# Session of {cases[0].fact.day}")
            lines += [f"[{turn.line}] {_speaker(turn)}: {text}" for turn, text in said.items() if text]
            lines += [_described(case, labels) for case in cases]
            shown += [turn.key for turn, text in said.items() if text]
        compared = {case.fact.id: [each.fact.id for each in case.known] for case in chunk.cases}
        seen = {id: store.short_hash(*fact.triple) for id, fact in known.items()}
        spare = (_LEAN_ANSWER_TOKENS if lean else _ANSWER_TOKENS) * 2**chunk.retries
        return Request(
            purpose=self.purpose,
            system=load_prompt("judge.txt"),
            text="\n".join(lines),
            max_tokens=spare + _TOKENS_PER_VERDICT * len(chunk.cases),
            schema=SCHEMA,
            covers=tuple(shown),
            note={"step": PURPOSE, "labels": labels, "compared": compared, "known": seen},
        )

    def read(self, chunk: Cases, answer: Answer | RequestFailed) -> Reading[Cases, tuple[Judged, str]]:
        if isinstance(answer, RequestFailed):
            return Reading((Judged({}), str(answer).rstrip(".")), chunk, True)
        judged = read_answer(answer)
        rest = tuple(case for case in chunk.cases if case.fact.id not in judged.verdicts)
        left = replace(chunk, cases=rest) if rest else None
        return Reading((judged, failure_of(answer)), left, not judged.verdicts)


def failure_of(answer: Answer) -> str:
    """Why a fact has no verdict in it."""
    if answer.stop == "failed":
        return "its request failed in a batch"
    return "its answer left that out" if answer.stop == "complete" else f"its answer ended as {answer.stop}"


def read_answer(answer: Answer) -> Judged:
    """It needs only the stored answer, so a later run can use what a crash or a batch left."""
    ids = {label: id for id, label in answer.note["labels"].items()}
    try:
        items = prompts.read_list(answer, _KEY)
    except ValueError:
        items = []
    verdicts = {}
    for item in items:
        try:
            given = _Given.model_validate(item)
        except ValidationError:
            continue
        # A weak model writes the fact in place of its label, which is clear once it is asked about just one.
        label = given.fact or (["F1"] if len(items) == len(answer.note["compared"]) == 1 else [])
        if len(label) == 1 and (id := ids.get(label[0], "")) in answer.note["compared"]:
            relations = {
                other: given.relation_to(answer.note["labels"][other]) for other in answer.note["compared"][id]
            }
            reason = redact(one_line(given.reason))[:_LONGEST_REASON]
            verdicts[id] = Verdict(
                answer.model, given.support, given.lasting, given.basis, given.rule, reason, relations
            )
    return Judged(verdicts, (answer.id,), seen=answer.note["known"])


class _Given(BaseModel):
    """One verdict, as a model that is held to no schema may spell it."""

    fact: list[str]
    support: Support
    lasting: Lasting
    basis: Basis
    rule: Reach = "no"
    reason: Any = ""
    same: list[str] = []
    replaces: list[str] = []

    @field_validator("fact", "same", "replaces", mode="before")
    @classmethod
    def _labels(cls, value: object) -> list[str]:
        return _LABEL.findall(str(value).upper())

    @field_validator(*_CHOICES, mode="before")
    @classmethod
    def _word(cls, value: object) -> str:
        return re.sub("[ _]", "-", str(value).strip().lower())

    def relation_to(self, label: str) -> Relation:
        if label in self.replaces:
            return "maybe replaces" if label in self.same else "replaces"
        return "same" if label in self.same else "other"


def _sentences_for(case: Case) -> set[passages.Place]:
    about = f"{case.fact.statement} {case.fact.because or ''}"
    replies = [turn for turn in case.after if turn.role == "user"][:_REPLIES]
    chosen = passages.choose(case.cited, about, _CITED)
    for turn in (*case.before, *(turn for turn in case.cited if turn.role != "assistant"), *replies):
        if turn.role != "assistant" or case.cited[0].role != "assistant":
            chosen |= passages.choose([turn], about, _CONTEXT) or set(passages.whole(turn)[:1])
    return chosen | passages.choose(case.after, case.fact.statement, _LATER, least=_BEARS_ON_IT)


def _speaker(turn: Turn) -> str:
    name = "owner" if turn.role == "user" else turn.role
    return name if turn.arrival == "typed" else f"{name} ({turn.arrival})"


def _worded(fact: Fact) -> str:
    return " | ".join(map(one_line, filter(None, (*fact.triple, fact.because and f"because: {fact.because}"))))


def _described(case: Case, labels: Mapping[str, str]) -> str:
    candidate, lines = case.candidate, sorted({turn.line for turn in case.cited})
    notes = {
        "the owner vouches for it": case.settled,
        "a tool result bears it out": candidate.confirmed,
        "the assistant had just read this in its memory": candidate.recalled,
        f"not found in its lines: {', '.join(candidate.not_found)}": candidate.not_found,
        f"named elsewhere in the session: {', '.join(candidate.elsewhere)}": candidate.elsewhere,
        f"compare {' '.join(labels[each.fact.id] for each in case.known)}": case.known,
    }
    span = f"{lines[0]}-{lines[-1]}" if lines[1:] else lines[0]
    return " // ".join([f"{labels[case.fact.id]} [{span}] {_worded(case.fact)}", *filter(notes.get, notes)])
