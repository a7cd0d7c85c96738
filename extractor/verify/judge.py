"""What a judge is given and what it returns, and which judge a run uses."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import Protocol, Self

from extractor.core import clock
from extractor.core.records import Candidate, Evidence, Fact, Hints, Turn, Verdict
from extractor.core.workspace import Workspace
from extractor.llm import answers
from extractor.llm.choice import Model
from extractor.memory import store

PURPOSE = "judge"


@dataclass(frozen=True, slots=True)
class Known:
    """A fact in the memory, or an earlier candidate of the same run."""

    fact: Fact
    shares_a_turn: bool = False
    quotes: str = ""  # for the local judge; a model is never sent them


@dataclass(frozen=True, slots=True)
class Case:
    candidate: Candidate
    cited: Sequence[Turn]
    before: Sequence[Turn] = ()
    after: Sequence[Turn] = ()
    known: Sequence[Known] = ()
    settled: bool = False  # it is taken to be true, and only its relations are asked for

    @classmethod
    def of(cls, candidate: Candidate, turns: Mapping[str, Turn]) -> Self:
        """`turns` are by their keys. Those of its context may be gone."""
        parts = (candidate.cited, candidate.before, candidate.after)
        cited, before, after = ([turns[key] for key in part if key in turns] for part in parts)
        return cls(candidate, cited, before, after)

    @property
    def fact(self) -> Fact:
        return self.candidate.fact


@dataclass(frozen=True, slots=True)
class Judged:
    verdicts: Mapping[str, Verdict]  # by the candidate's id
    answers: tuple[int, ...] = ()  # the stored answers that this uses up
    failed: Mapping[str, str] = field(default_factory=dict)  # the candidates that this run gives up on, and why
    seen: Mapping[str, str] = field(default_factory=dict)  # a hash of each known fact's words, as they were shown

    def about_unchanged(self, db: sqlite3.Connection) -> dict[str, Verdict]:
        """The verdicts, less what they say of known facts that the user has reworded since."""
        now = {id: store.get(db, id) for id in self.seen}
        changed = {id for id, fact in now.items() if fact and store.short_hash(*fact.triple) != self.seen[id]}
        return {
            id: replace(verdict, relations={k: v for k, v in verdict.relations.items() if k not in changed})
            for id, verdict in self.verdicts.items()
        }


class Judge(Protocol):
    name: str

    def judge(self, cases: Sequence[Case]) -> Iterator[Judged]:
        """A few at a time. Call it outside the write lock. Raises BudgetExceeded, ModelUnavailable or DownloadError."""


@contextmanager
def open_judge(
    workspace: Workspace, model: Model | None, run: str, *, purpose: str = PURPOSE, limit: int | None = None
) -> Iterator[Judge]:
    """`model` is from `choose_judge`. `limit` bounds today's spend on the purpose."""
    if model is None:
        from extractor.verify.local_judge import LocalJudge

        yield LocalJudge(workspace.settings)
        return
    from extractor.llm.ask import Client
    from extractor.verify.model_judge import ModelJudge

    with Client(workspace, model, run, limit=limit) as client:
        yield ModelJudge(client, purpose)


def verdicts_on(judge: Judge, cases: Sequence[Case], paid_db: sqlite3.Connection) -> dict[str, Verdict]:
    """All at once, for callers that keep no queue. One that the judge gave up on is left out."""
    verdicts: dict[str, Verdict] = {}
    for judged in judge.judge(cases) if cases else ():
        verdicts |= judged.verdicts
        answers.mark_applied(paid_db, judged.answers)
    return verdicts


def case_from_quotes(
    fact: Fact, evidence: Sequence[Evidence], known: Sequence[Known], hints: Hints, *, settled: bool = False
) -> Case:
    """For a fact whose turns may be gone. One without evidence is the user's word, and its own source."""
    quotes = evidence or [Evidence(fact.id, "", "user", clock.start_of(fact.day, UTC), fact.statement)]
    turns = [
        Turn(f"{fact.id} {line}", fact.id, line, each.role, each.quote, each.at, each.at.date(), scope=fact.scope)
        for line, each in enumerate(quotes, 1)
    ]
    return Case(Candidate(fact, tuple(each.turn_key for each in quotes), hints=hints), turns, (), (), known, settled)
