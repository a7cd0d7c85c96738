"""Labelled facts put through the real checks and the real judge, into a memory that vanishes."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC

from extractor.budget.ledger import Ledger
from extractor.core import database, runs
from extractor.core.errors import ExtractorError
from extractor.core.records import Rejection, Turn, Verdict
from extractor.core.terminal import count, progress_bar
from extractor.core.workspace import Workspace
from extractor.llm import answers
from extractor.llm.provider import Model
from extractor.memory.editor import Editor
from extractor.reports.evaluation.corruptions import Raw
from extractor.verify.admit import Admitted, admit
from extractor.verify.decide import Accepted, decide
from extractor.verify.exact import ExactChecks
from extractor.verify.judge import Case, Judge, Neighbours, open_judge

PURPOSE = "eval"


class Trial:
    def __init__(self, judge: Judge, ledger: Ledger, paid_db: sqlite3.Connection, run: str) -> None:
        self.judge, self._ledger, self._paid_db, self._run = judge, ledger, paid_db, run

    @property
    def spent(self) -> int:
        return self._ledger.spent_by_run(self._run)

    def decided(self, checked: Sequence[Case | Rejection]) -> list[Accepted | Rejection]:
        """What becomes of each, with no memory but the cases' own known facts."""
        cases = list({case.fact.id: case for case in checked if isinstance(case, Case)}.values())
        verdicts: dict[str, Verdict] = {}
        with progress_bar("Judging facts", len(cases)) as advance:
            for judged in self.judge.judge(cases):
                verdicts |= judged.verdicts
                answers.mark_applied(self._paid_db, judged.answers)
                advance(len(judged.verdicts))
        if missing := len(cases) - len(verdicts):
            raise ExtractorError(f"{self.judge.name} gave no verdict on {count(missing, 'fact')}. Try another judge.")
        return [decide(each, verdicts[each.fact.id]) if isinstance(each, Case) else each for each in checked]

    def learn(self, editor: Editor, checked: Sequence[Case | Rejection]) -> Admitted:
        """As a run does: each is judged with the memory and the earlier ones in view."""
        neighbours = Neighbours(editor.db)
        cases = sorted((each for each in checked if isinstance(each, Case)), key=lambda case: case.cited[-1].at)
        results = self.decided([replace(case, known=neighbours.of(case.candidate)) for case in cases])
        return admit(editor, [each for each in results if isinstance(each, Accepted)], UTC)


@contextmanager
def open_trial(workspace: Workspace, model: Model | None) -> Iterator[Trial]:
    """The workspace pays for a model that judges. The local judge leaves no trace in it."""
    with closing(database.connect(workspace) if model else database.connect_to_blank()) as db:
        run = runs.start(db, PURPOSE)
        with open_judge(workspace, model, run, purpose=PURPOSE) as judge:
            yield Trial(judge, Ledger(db, workspace.settings), db, run)
        runs.finish(db, run, "complete")


@contextmanager
def scratch_memory() -> Iterator[Editor]:
    with closing(database.connect_to_blank()) as db:
        yield Editor(db, PURPOSE)


def checked(facts: Sequence[Raw], turns: Sequence[Turn]) -> list[Case | Rejection]:
    checks, by_key = ExactChecks(turns), {turn.key: turn for turn in turns}
    return [each if isinstance(each, Rejection) else Case.of(each, by_key) for each in map(checks.check, facts)]
