"""Takes facts in at a person's word. The judge says only how each stands to what has been learned meanwhile."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace

from extractor.collect.transcripts import Transcripts
from extractor.core import runs
from extractor.core.errors import ExtractorError, UsageError
from extractor.core.records import EVERYWHERE, REDACTED, Candidate, Citation, Evidence, Fact, Hints, Relation, Verdict
from extractor.memory import lost_lines, proposals, rejections, review, store, verdicts
from extractor.memory.editor import Editor
from extractor.memory.exclusion import excluded
from extractor.memory.memory import Memory
from extractor.memory.rejections import Stopped

log = logging.getLogger(__name__)

PURPOSE = "review"
_BY_THE_USER = Verdict("you", "whole", "yes", "owner", "no", "you approved it", {})


def approve(memory: Memory, ids: Sequence[str]) -> review.Answered:
    """An id is that of an item that waits, or of a candidate that was rejected or folded."""
    db = memory.db
    taken = {id: _revived(memory, stopped) for id in ids if (stopped := _stopped(db, id))}
    waiting = review.known_ids(db, [id for id in ids if id not in taken])
    items = review.pending(db) if review.ALL in waiting else filter(None, (proposals.get(db, id) for id in waiting))
    facts = [item.steps[0].fact for item in items if item.kind == proposals.WAITING_FACT]
    run = runs.start(db, review.COMMAND)
    approved = [(_candidate(db, fact), store.evidence(db, fact.id)) for fact in facts]
    found = _relations(memory, run, [*approved, *taken.values()])
    for candidate, _ in taken.values():  # it would be folded again, which is what the person has just overruled
        found[candidate.fact.id] = replace(verdict := found[candidate.fact.id], relations=_without_repeats(verdict))

    def queue(editor: Editor) -> list[str]:
        for candidate, evidence in taken.values():
            if store.get(db, candidate.fact.id) is None:
                editor.insert(replace(candidate.fact, status="pending"))
                editor.add_evidence(candidate.fact.id, evidence)
                steps = {candidate.fact.id: {"status": "active"}}
                proposals.record(db, run, candidate.fact.id, proposals.WAITING_FACT, "it had been stopped", steps)
        return [candidate.fact.id for candidate, _ in taken.values()]

    def settle(editor: Editor, fact: Fact) -> None:
        from extractor.verify.admit import settle_approved
        from extractor.verify.decide import Accepted

        approved = Accepted(fact, tuple(store.evidence(db, fact.id)), found.get(fact.id, _BY_THE_USER), fact.id)
        settle_approved(editor, approved, memory.workspace.settings.timezone)

    return review.approve(memory, run, waiting, queue, settle)


def relations_of(memory: Memory, run: str, candidate: Candidate, evidence: Sequence[Evidence]) -> Verdict:
    """What a fact that a person insists on replaces. It is never folded."""
    verdict = _relations(memory, run, [(candidate, evidence)])[candidate.fact.id]
    return replace(verdict, reason="you asked to remember it", relations=_without_repeats(verdict))


def _stopped(db: sqlite3.Connection, id: str) -> Stopped | None:
    if len(id) < store.SHORTEST_ID or id == lost_lines.ITEM or proposals.state(db, proposals.whole_id(db, id)):
        return None
    found = [each for each in rejections.listed(db, written_too=True) if each.id.startswith(id)]
    return found[0] if len(found) == 1 else None


def _revived(memory: Memory, stopped: Stopped) -> tuple[Candidate, list[Evidence]]:
    """As the user's own fact, with those of its turns that are still kept."""
    from extractor.verify.decide import evidence_of

    triple = stopped.subject, stopped.predicate, stopped.object
    if stopped.gate in ("schema", "secret") or REDACTED in " ".join(triple):
        raise UsageError(f"{stopped.id} cannot be taken in: {stopped.reason}. Write your own line in learned.md.")
    transcripts = Transcripts(memory.workspace, memory.db)
    if (candidate := rejections.candidate_of(memory.db, stopped)) is None:
        source = stopped.source if _is_citation(stopped.source) else ""
        scope = transcripts.scope_of(source.rpartition(":")[0])
        fact = Fact(store.fact_id(scope, *triple, source), *triple, stopped.day, stopped.day, 1.0, source, scope)
        candidate = Candidate(fact, ())
    rule = candidate.hints.rule
    scope = EVERYWHERE if rule == "everywhere" else candidate.fact.scope
    fact = replace(candidate.fact, origin="user", confidence=1.0, rule=rule != "no", scope=scope)
    twins = (each for each in store.with_claim(memory.db, fact) if each.status == "active" and each.id != fact.id)
    if twin := next(twins, None):
        raise UsageError(f"{stopped.id} needs no line of its own: {twin.id} says it word for word.")
    return replace(candidate, fact=fact), list(evidence_of(fact, transcripts.turns(candidate.cited)))


def _is_citation(source: str) -> bool:
    try:
        return str(Citation.parse(source)) == source
    except ValueError:
        return False


def _candidate(db: sqlite3.Connection, fact: Fact) -> Candidate:
    """What its first verdict found serves as hints."""
    first = verdicts.of(db, fact.id) or _BY_THE_USER
    return Candidate(fact, (), hints=Hints(tuple(first.related("same")), tuple(first.related("replaces"))))


def _relations(
    memory: Memory, run: str, approved: Sequence[tuple[Candidate, Sequence[Evidence]]]
) -> dict[str, Verdict]:
    """An approval stands even if the judge cannot be asked."""
    if not approved:
        return {}
    from extractor.verify.judge import Neighbours, case_from_quotes, open_usual_judge, verdicts_on

    db, workspace = memory.db, memory.workspace
    neighbours = Neighbours(db, excluded(workspace, db).quoting)
    cases = [case_from_quotes(each.fact, evidence, (), each.hints, settled=True) for each, evidence in approved]
    cases = [near for case in cases if (near := replace(case, known=neighbours.of(case.candidate))).known]
    found: dict[str, Verdict] = {}
    try:
        if cases:
            with open_usual_judge(workspace, db, run, purpose=PURPOSE) as judge:
                found = verdicts_on(judge, cases, db)
    except ExtractorError as error:
        log.warning(
            "The judge could not look for repeats and replacements among what has been learned since. %s", error
        )
    relations = {each.fact.id: _as_first_judged(db, each.fact) for each, _ in approved}
    relations |= {id: verdict.relations for id, verdict in found.items()}
    return {id: replace(_BY_THE_USER, relations=each) for id, each in relations.items()}


def _as_first_judged(db: sqlite3.Connection, fact: Fact) -> Mapping[str, Relation]:
    return (verdicts.of(db, fact.id) or _BY_THE_USER).relations


def _without_repeats(verdict: Verdict) -> dict[str, Relation]:
    return {id: relation for id, relation in verdict.relations.items() if "same" not in relation}
