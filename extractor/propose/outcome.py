"""What an answer amounts to. It needs only the stored answer, so a later run can apply what a crash left."""

from collections.abc import Sequence
from typing import NamedTuple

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
