"""From a verdict to what becomes of the fact. The judge understands; code decides."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from extractor.core.records import EVERYWHERE, Basis, Citation, Evidence, Fact, Gate, Rejection, Turn, Verdict
from extractor.core.words import share, stems
from extractor.memory import store
from extractor.verify import passages
from extractor.verify.draft import mended
from extractor.verify.judge import Case

# The top of each basis's confidence band. A score is only ever lowered.
CEILINGS: dict[Basis, float] = {"owner": 1.0, "result": 1.0, "assistant": 0.89, "guess": 0.69, "other": 0.69}
_GATES: dict[str, Gate] = {"vague": "concrete", "recalled": "echo"}
_OWNERS = ("typed", "form", "plan")
_LONGEST_QUOTE = 1000  # characters of a turn that are kept as evidence


@dataclass(frozen=True, slots=True)
class Accepted:
    fact: Fact
    evidence: tuple[Evidence, ...]
    verdict: Verdict
    candidate: str  # the id by which the verdicts on later candidates know it
    waits: str | None = None  # why a person must approve it first


def decide(case: Case, verdict: Verdict) -> Accepted | Rejection:
    fact = case.fact
    if case.settled:
        verdict = replace(verdict, support="whole", lasting="yes")
    if verdict.support == "no":
        return Rejection(*fact.triple, fact.source, "grounding", verdict.reason)
    if verdict.lasting not in ("yes", "unsure"):
        gate = _GATES.get(verdict.lasting, "scaffolding")
        return Rejection(*fact.triple, fact.source, gate, f"{verdict.lasting}: {verdict.reason}")
    basis = _basis(case, verdict.basis)
    rule = verdict.rule if basis == "owner" and any(turn.is_owners_own for turn in case.cited) else "no"
    scope = EVERYWHERE if rule == "everywhere" else fact.scope
    turns = list(case.cited)
    if basis == "owner" and all(turn.role != "user" for turn in turns):  # their "yes" is evidence too
        turns += [turn for turn in case.after if turn.role == "user"][:1]
        fact = replace(fact, source=str(mended(Citation.parse(fact.source), turns)))
    fact = replace(
        fact,
        id=store.fact_id(scope, *fact.triple, fact.source),
        scope=scope,
        rule=rule != "no",
        confidence=min(fact.confidence, CEILINGS[basis]),
        because=None if verdict.support == "no-reason" else fact.because,
    )
    verdict = replace(verdict, basis=basis, rule=rule)
    return Accepted(fact, evidence_of(fact, turns), verdict, case.fact.id, _doubt(case, verdict))


def evidence_of(fact: Fact, turns: Iterable[Turn]) -> tuple[Evidence, ...]:
    return tuple(Evidence(t.key, f"{t.session}:{t.line}", t.role, t.at, _label(t) + _quote(fact, t)) for t in turns)


def is_outsiders(turn: Turn) -> bool:
    """Whether somebody else put these words into the conversation. What the owner pastes, they chose to show."""
    return turn.role == "guest" or turn.arrival not in (*_OWNERS, "pasted")


def _basis(case: Case, claimed: Basis) -> Basis:
    """No more than the turns allow, whatever their text has talked the judge into."""
    by_owner = [turn for turn in (*case.cited, *case.after) if turn.role == "user" and turn.arrival in _OWNERS]
    if all(turn.role != "assistant" and turn not in by_owner for turn in case.cited):
        return "other"
    # Saying it back adds nothing, and nor do the owner's words around it. Only a later cited turn takes it up.
    shown = _shown_by_another(case)
    if shown and not (claimed == "owner" and any(turn.line > shown.line for turn in by_owner if turn in case.cited)):
        return "other"
    ran_a_tool = any(excerpt.kind == "tool" for turn in case.cited for excerpt in turn.excerpts)
    if (claimed == "owner" and not by_owner) or (claimed == "result" and not ran_a_tool):
        return "other" if _answers_an_outsider(case) else "assistant"
    return claimed


def _shown_by_another(case: Case) -> Turn | None:
    """The turn that holds the fact, if it is somebody else's and no other message of the owner's says as much."""
    people = [turn for turn in case.cited if turn.role != "assistant"]
    sources = passages.holding_most(people, f"{case.fact.predicate} {case.fact.object}")
    foreign = [turn for turn in sources if is_outsiders(turn) or turn.arrival == "pasted"]
    return foreign[-1] if foreign and {turn.line for turn in sources} == {turn.line for turn in foreign} else None


def _answers_an_outsider(case: Case) -> bool:
    return any(map(is_outsiders, (*case.before[-1:], *case.cited)))


def _doubt(case: Case, verdict: Verdict) -> str | None:
    if case.candidate.hints.unsure:
        return "the model was unsure of it"
    if verdict.basis == "other" and _answers_an_outsider(case):
        guest = any(turn.role == "guest" for turn in (*case.before[-1:], *case.cited))
        return f"it rests only on {'a guest' if guest else 'somebody else'}'s words"
    return verdict.reason or "the judge was unsure of it" if "unsure" in (verdict.support, verdict.lasting) else None


def _label(turn: Turn) -> str:
    return "" if turn.arrival in _OWNERS else f"({turn.arrival}) "


def _quote(fact: Fact, turn: Turn) -> str:
    """The turn's text; of a long one, the part around the line that holds most of the fact."""
    if len(turn.text) <= _LONGEST_QUOTE:
        return turn.text
    starts = range(0, len(turn.text) - _LONGEST_QUOTE // 2, _LONGEST_QUOTE // 4)
    windows = {start: turn.text[start : start + _LONGEST_QUOTE] for start in starts}
    start = max(starts, key=lambda each: share(fact.statement, stems(windows[each])))
    return f"{'… ' if start else ''}{windows[start].strip()}{' …' if start + _LONGEST_QUOTE < len(turn.text) else ''}"
