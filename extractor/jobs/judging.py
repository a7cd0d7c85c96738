"""Puts the waiting candidates to the judge, and records each verdict with what follows from it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from extractor.budget.prices import Usage
from extractor.core.records import Rejection, Verdict
from extractor.core.terminal import count, progress_bar
from extractor.jobs.run import Run
from extractor.llm import answers, batch
from extractor.llm.ask import Client
from extractor.llm.provider import Model
from extractor.llm.shrinking import out_of_money, within
from extractor.memory import rejections, store, unjudged
from extractor.memory.exclusion import excluded
from extractor.memory.memory import NotWritten
from extractor.verify.judge import PURPOSE, Case, Judge, Judged, open_judge

_ROUND = 40  # candidates for each request that may be open at once
# What it takes to judge a few facts, and the likely tokens for each further one.
_SMALLEST_PROMPT_BYTES, _SMALLEST_ANSWER_TOKENS = 5_000, 700
_INSTRUCTIONS, _EACH = Usage(700, 0), Usage(300, 70)
_EXACT_ALONE = "No judge ran, as `small_models` is off: the exact checks alone decided, and they do not read meaning."


@contextmanager
def open_judging(run: Run, model: Model | None) -> Iterator["Judging"]:
    """`model` is None for the local judge. Verdicts that an earlier run paid for are recorded first."""
    with ExitStack() as resources:
        judging = Judging(run, model, resources)
        resources.callback(judging.close)
        judging.take_stored_answers()
        yield judging


class Judging:
    def __init__(self, run: Run, model: Model | None, resources: ExitStack) -> None:
        self._run, self._db, self._report = run, run.db, run.report
        self.model, self._resources = model, resources
        self._purpose = PURPOSE if run.payer is run.workspace else run.writer.purpose
        self._round = _ROUND * run.payer.settings.concurrency
        self._judge: Judge | None = None
        self._given_up: dict[str, str] = {}

    @property
    def has_a_round(self) -> bool:
        return len(self._waiting()) >= self._round

    def money_needed(self) -> int:
        """To judge what waits, and the few facts of one more answer."""
        if self.model is None:
            return 0
        price = self.model.price
        smallest = price.worst_case(_SMALLEST_PROMPT_BYTES, _SMALLEST_ANSWER_TOKENS)
        return smallest + len(self._waiting()) * price.bill(_EACH)

    def judge_waiting(self) -> None:
        if not (waiting := self._waiting()) or (self.model and self._run.plan.dry_run):
            return
        with progress_bar("Judging facts", len(waiting)) as advance:
            for start in range(0, len(waiting), self._round):
                cases = self._with_neighbours(self._cases(waiting[start : start + self._round]))
                for judged in self._open().judge(cases):
                    self._record(judged)
                    advance(len(judged.verdicts))

    def submit_waiting(self) -> None:
        """As a batch, if the judge is a model that takes one."""
        run, model = self._run, self.model
        if model is None or not model.takes_batches:
            return self.judge_waiting()
        if not (cases := self._with_neighbours(self._cases(self._waiting()))):
            return None
        from extractor.verify.model_judge import JudgeRequests, pack

        requests, enough = within(run.ledger.remaining(), JudgeRequests(), pack(cases), model)
        with Client(run.payer, model, run.id) as client:
            left_out = batch.submit(client, requests)
        self._report.submitted += len(requests) - len(left_out)
        if run.plan.wait:
            self._report.errors += batch.collect(run.workspace, run.db, wait=True)
            self.take_stored_answers()
        if left_out or not enough:
            raise out_of_money(run.payer.settings)
        return None

    def take_stored_answers(self) -> None:
        for answer in answers.unapplied(self._db, PURPOSE):
            from extractor.verify.model_judge import failure_of, read_answer

            judged, self._report.judge = read_answer(answer), answer.model
            unanswered = answer.note["compared"].keys() - judged.verdicts.keys()
            # Any other run asks about them again at once.
            failed = dict.fromkeys(unanswered, failure_of(answer)) if self._run.plan.batch else {}
            self._record(replace(judged, failed=failed))

    def close(self) -> None:
        """Report what was given up on, and each fact as it stands after the whole run."""
        report = self._report
        if self.model and self._run.plan.dry_run and (waiting := len(self._waiting())):
            bill = self.model.price.bill
            report.estimate = (report.estimate or 0) + bill(_INSTRUCTIONS) + waiting * bill(_EACH)
        for reason, number in Counter(self._given_up.values()).items():
            report.errors.append(f"The judge gave no verdict on {count(number, 'fact')}: {reason}.")
        for facts in (report.facts, report.waiting, report.superseded):
            facts[:] = [store.get(self._db, fact.id) or fact for fact in facts]
        report.waiting[:] = [fact for fact in report.waiting if fact.status == "pending"]

    def _waiting(self) -> list[str]:
        """A run with --facts leaves a model's candidates to that model's judge."""
        in_batches = {id for note in batch.notes(self._db, PURPOSE) for id in note["compared"]}
        ids = unjudged.ids(self._db, only_offered=self._run.plan.facts is not None)
        return [id for id in ids if id not in in_batches and id not in self._given_up]

    def _open(self) -> Judge:
        if self._judge is None:
            run = self._run
            self._judge = self._resources.enter_context(
                open_judge(run.payer, self.model, run.id, purpose=self._purpose)
            )
            self._report.judge = self._judge.name
            judged_by_nobody = self.model is None and not run.payer.settings.small_models
            self._report.notes.append(_EXACT_ALONE if judged_by_nobody else f"Judge: {self._judge.name}")
        return self._judge

    def _cases(self, ids: Collection[str]) -> list[Case]:
        """A candidate goes with its turns, if those have been forgotten or excluded since."""
        candidates = unjudged.get(self._db, ids)
        keys = (key for each in candidates for key in (*each.before, *each.cited, *each.after))
        turns = {turn.key: turn for turn in self._run.workload.transcripts.turns(keys)}
        if gone := {each.fact.id for each in candidates if not turns.keys() >= set(each.cited)}:
            unjudged.remove(self._db, gone)
            self._report.notes.append(f"Dropped {count(len(gone), 'proposed fact')} whose turns are no longer read.")
        return [Case.of(each, turns) for each in candidates if each.fact.id not in gone]

    def _with_neighbours(self, cases: Sequence[Case]) -> list[Case]:
        from extractor.verify.judge import Neighbours

        neighbours = Neighbours(self._db, excluded(self._run.workspace, self._db).quoting)
        for held_up in unjudged.get(self._db, set(unjudged.ids(self._db)) - set(self._waiting())):
            neighbours.add(held_up)
        return [replace(case, known=neighbours.of(case.candidate)) for case in cases]

    def _record(self, judged: Judged) -> None:
        """The facts, their verdicts and marks, the queue and the answer's use are one transaction."""
        from extractor.verify.admit import Admitted, admit
        from extractor.verify.decide import Accepted, decide

        report, admitted, rejected = self._report, Admitted(), list[Rejection]()
        try:
            with self._run.memory.change(self._run.id) as editor:
                verdicts = {**judged.about_unchanged(self._db), **self._given_to_review(judged)}
                cases = {case.fact.id: case for case in self._cases(verdicts)}  # under the lock, for `forget`
                decided = [(case, decide(case, self._with_noted(id, verdicts[id]))) for id, case in cases.items()]
                accepted = [result for _, result in decided if isinstance(result, Accepted)]
                admitted = admit(editor, accepted, self._run.workspace.settings.timezone)
                for case, result in decided:
                    if isinstance(result, Rejection):
                        rejected.append(result)
                        rejections.record(self._db, self._run.id, case.fact.day, result, case.candidate)
                for repeat, folded in admitted.folded:
                    case = cases[repeat.candidate]
                    rejections.record(self._db, self._run.id, case.fact.day, folded, case.candidate)
                unjudged.remove(self._db, verdicts)
                for each in accepted:
                    self._note_for_those_that_wait(each.candidate, each.verdict)
                answers.mark_applied(self._run.paid_db, judged.answers)
        except NotWritten as error:  # the facts are in the store, so they count, and the run can go on
            if str(error) not in report.errors:
                report.errors.append(str(error))
        report.facts += admitted.written
        report.waiting += admitted.waiting
        report.superseded += admitted.superseded
        report.folded += [folded for _, folded in admitted.folded]
        report.questions += admitted.questions
        report.blocked += admitted.blocked
        report.rejected += rejected
        report.sessions |= {case.cited[0].session for case in cases.values()}
        report.dates += sorted({case.fact.day for case in cases.values()} - set(report.dates))

    def _note_for_those_that_wait(self, candidate: str, verdict: Verdict) -> None:
        """Verdicts come in any order, so one may speak of a candidate that has not been judged yet."""
        for id, relation in verdict.relations.items():
            if relation != "other":  # that it repeats the other does not show that the other adds nothing
                unjudged.note_relation(self._db, id, candidate, "maybe same" if relation == "same" else relation)

    def _with_noted(self, id: str, verdict: Verdict) -> Verdict:
        return replace(verdict, relations={**unjudged.noted_relations(self._db, id), **verdict.relations})

    def _given_to_review(self, judged: Judged) -> dict[str, Verdict]:
        """A candidate on which the judge fails run after run goes to a person, or it would be paid for every night."""
        self._given_up |= judged.failed
        reason = f"the judge gave no verdict on it in {unjudged.FAILED_RUNS_BEFORE_REVIEW} runs"
        none = Verdict("none", "unsure", "unsure", "assistant", "no", reason, {})
        return {id: none for id in judged.failed if unjudged.fail(self._db, id)}
