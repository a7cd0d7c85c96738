"""Runs a labelled set through the real pipeline, in a scratch workspace, at the real workspace's expense."""

import json
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from datetime import UTC
from pathlib import Path
from typing import Any

from extractor.core import clock, database, money
from extractor.core.errors import BudgetExceeded, noting_failure
from extractor.core.records import Citation, Fact
from extractor.core.settings import Settings
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.jobs.extract import run_extraction
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.llm.choice import choose_judge, choose_model
from extractor.memory import store
from extractor.reports.evaluation.gates import GateResults, measure_gates
from extractor.reports.evaluation.labelled import LabelledSet, Message, Session
from extractor.reports.evaluation.scoring import Evaluation, Score, score, with_misses
from extractor.reports.evaluation.trial import open_trial

_HEADER_LINES = 1
_TOOL_NAMES = {"tool": "exec", "memory": "memory_search"}


@dataclass(frozen=True, slots=True)
class ModelRun:
    labelled: LabelledSet
    report: Report
    score: Score
    waiting: list[Fact]
    seconds: float
    gates: GateResults | None  # None if the money or the model gave out

    def evaluation(self) -> Evaluation:
        score = self.score
        return Evaluation(
            set=self.labelled.name,
            model=self.report.model,
            judge=self.report.judge,
            true_kept=self.gates.true_kept.rate if self.gates else None,
            wrong_passed=self.gates.wrong_passed.rate if self.gates else None,
            outcome=self.report.outcome,
            sessions=len(self.labelled.sessions),
            sessions_processed=self.report.sessions_processed,
            recall=score.recall.rate,
            precision=score.precision.rate,
            trap_rate=score.trap_rate.rate,
            citation_accuracy=score.citation_accuracy.rate,
            counts={name: asdict(share) for name, share in score.shares().items()},
            confidence=score.spread(),
            misses=score.misses,
            waiting=self.waiting,
            spent_usd=self.report.spent_usd,
            seconds=round(self.seconds, 1),
        )

    def render(self) -> str:
        offered = count(len(self.labelled.sessions), "session")
        lines = [
            *(["BUDGET EXCEEDED"] if self.report.over_budget else []),
            f"{self.report.model} on {self.labelled.name}: read {self.report.sessions_processed} of {offered}",
            *(["The run did not finish. Only the sessions that it reached are scored."] if self._unfinished else []),
            *self.score.lines(),
            *(self.gates.headline() if self.gates else []),
            f"Waiting for review: {len(self.waiting)}",
            f"Cost: {money.show(self.report.spent, 4)}",
            f"Time: {self.seconds:.1f} s",
        ]
        return with_misses(lines, self.score.misses)

    @property
    def _unfinished(self) -> bool:
        return self.report.outcome != "complete"


def measure_model(labelled: LabelledSet, workspace: Workspace) -> ModelRun:
    """`workspace` chooses the model and pays. Its memory is neither read nor changed."""
    with tempfile.TemporaryDirectory(prefix="extractor-eval-") as folder:
        transcripts = Path(folder, "transcripts")
        _write_transcripts(labelled.sessions, transcripts)
        scratch = Workspace(Path(folder, "workspace"), _scratch_settings(workspace.settings, transcripts))
        plan = Plan(since=labelled.sessions[0].day, until=labelled.sessions[-1].day)
        began = time.monotonic()
        report = run_extraction(scratch, plan, payer=workspace)
        seconds = time.monotonic() - began
        with closing(database.connect(scratch)) as db:
            facts = [_in_labelled_lines(fact) for fact in store.facts(db, statuses=("active", "superseded", "pending"))]
    read = [each for each in labelled.sessions if report.outcome == "complete" or each.id in report.sessions]
    waiting = [fact for fact in facts if fact.status == "pending"]
    gates = _measure_judge(labelled, workspace, report) if report.outcome == "complete" else None
    return ModelRun(labelled, report, score(read, facts, report.rejected), waiting, seconds, gates)


def _measure_judge(labelled: LabelledSet, workspace: Workspace, report: Report) -> GateResults | None:
    """The same judge, on facts whose truth is known. Its cost and its failure go into the report."""
    with closing(database.connect(workspace)) as db:
        judge = choose_judge(workspace.settings, choose_model(workspace, db))
    with noting_failure(report.errors, "evaluation", workspace), open_trial(workspace, judge) as trial:
        try:
            return measure_gates(labelled, trial, sample=True)
        except BudgetExceeded:
            report.over_budget = True
        finally:
            report.spent += trial.spent
    return None


def _scratch_settings(settings: Settings, transcripts: Path) -> Settings:
    """The user's model, without the choices that would hide the set's transcripts or move their days."""
    return replace(
        settings,
        sessions=(transcripts,),
        timezone=UTC,
        owners=(),
        include_agents=(),
        exclude_agents=(),
        include_projects=(),
        exclude_projects=(),
        only_this_workspace=False,
        sync=False,
    )


def _write_transcripts(sessions: Sequence[Session], folder: Path) -> None:
    """In OpenClaw's format, which can hold tool results."""
    folder.mkdir()
    for number, session in enumerate(sessions):
        header = {"type": "session", "version": 3, "id": session.id, "timestamp": clock.stamp(session.messages[0].at)}
        entries = [_entry(f"{number}-{index}", message) for index, message in enumerate(session.messages)]
        text = "".join(json.dumps(record) + "\n" for record in (header, *entries))
        (folder / f"{number}.jsonl").write_text(text, encoding="utf-8")


def _entry(name: str, message: Message) -> dict[str, Any]:
    tool = _TOOL_NAMES.get(message.role)
    speaker = {"role": "toolResult", "toolName": tool, "isError": False} if tool else {"role": message.role}
    body = {**speaker, "content": [{"type": "text", "text": message.text}]}
    return {"type": "message", "id": name, "timestamp": clock.stamp(message.at), "message": body}


def _in_labelled_lines(fact: Fact) -> Fact:
    cited = Citation.parse(fact.source)
    ranges = tuple((max(1, first - _HEADER_LINES), max(1, last - _HEADER_LINES)) for first, last in cited.ranges)
    return replace(fact, source=str(replace(cited, ranges=ranges)))
