"""What an answer amounts to. It needs only the stored answer, so a later run can apply what a crash left."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from extractor.core.records import Citation
from extractor.llm.protocol import Answer
from extractor.propose import reading
from extractor.propose.proposed import Proposed

_FAILURES = {
    "cut-off": "the answer was cut off",
    "too-long": "the text did not fit the model's context",
    "refused": "the model refused",
    "unusable": "the model stopped without a usable answer",
}


class _Shown(NamedTuple):
    session: str
    line: int
    key: str
    part: int
    parts: int


def interpret(answer: Answer) -> Proposed:
    """`failure` is set if any of the answer's turns are left unfinished."""
    shown = [_Shown(*row) for row in answer.note["shown"]]
    facts: list[object] = []
    finished: Sequence[_Shown] = ()
    failure = _FAILURES.get(answer.stop, "")
    if answer.stop == "cut-off":
        facts = [_expanded(fact, answer.note) for fact in reading.whole_facts(answer.text)]
        finished = shown[: _read_up_to(facts, shown)]
    elif answer.stop == "complete":
        try:
            facts = [_expanded(fact, answer.note) for fact in _listed_facts(answer.text)]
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


def _expanded(fact: object, note: Mapping[str, Any]) -> object:
    """From the compact answer to the shape that `--facts` takes."""
    if not isinstance(fact, dict):
        return fact
    fact = dict(fact)
    if isinstance(source := fact.get("source"), str):
        tag, colon, lines = source.strip().rpartition(":")
        sessions = {row[0] for row in note["shown"]}
        if tag not in sessions and (session := note["tags"].get("#" + tag.lstrip("#"))):
            fact["source"] = f"{session}:{lines}"
        elif not colon and len(sessions) == 1:
            fact["source"] = f"{sessions.pop()}:{lines}"
    if isinstance(known := fact.pop("known", None), str):
        verb, _, known_id = known.strip().partition(" ")
        if verb in ("repeats", "replaces"):
            fact[verb] = known_id.strip()
    return fact


def _read_up_to(facts: Sequence[object], shown: Sequence[_Shown]) -> int:
    """How many passages a cut-off answer had passed. None, unless it went through them in order."""
    places = []
    for fact in facts:
        try:
            cited = Citation.parse(str(fact.get("source")) if isinstance(fact, dict) else "")
        except ValueError:
            return 0
        covered = (n for n, each in enumerate(shown) if each.session == cited.session and cited.covers(each.line))
        places.append(next(covered, 0))
    return places[-1] if places and places == sorted(places) else 0
