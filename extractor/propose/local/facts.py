"""Makes a fact of a chosen sentence. Code supplies the citation and the quote."""

from collections.abc import Sequence

from extractor.core.records import Citation
from extractor.core.words import stems
from extractor.propose.local import lines
from extractor.propose.local.classifiers import Classifiers
from extractor.propose.local.context import context_of
from extractor.propose.local.first_pass import Point
from extractor.propose.local.lines import Line, Triple
from extractor.propose.local.sentences import Sentence, telling
from extractor.propose.local.wording import Writer

# In log odds.
_NEEDS_NO_CONTEXT = 1.2  # given some anyway, the model mixes it in
_STANDS_ALONE = 0.5
_LEEWAY_FOR_A_RULE = (-2.0, 1.5)  # by itself, an order seems both to lean on the chat and to be a passing task
_WORTH_A_REVIEW = 0.5  # of a point for which no wording is good
_SUREST = 3.0

_LEAST_CONFIDENCE, _CONFIDENCE_SPAN, _UNSURE = 0.8, 0.15, 0.55


def fact_of(
    point: Point, among: Sequence[Sentence], writer: Writer, classifiers: Classifiers
) -> dict[str, object] | None:
    """In the shape that `--facts` takes."""
    sentence = point.sentence
    as_said = lines.read(sentence.plain, classifiers)
    context = [] if as_said.stands_alone > _NEEDS_NO_CONTEXT else context_of(sentence, among)
    note = writer.restate(sentence, context)
    wordings = [lines.read(note.text, classifiers, subject=note.about)] if note else []
    if not sentence.by_owner:  # the owner's "I" would read as the agent's
        wordings.append(as_said)
    triple = next((each.triple for each in wordings if each.triple and _is_good(each)), None)
    if triple is None and sentence.by_owner and _is_good(as_said, is_a_rule=point.kind == "correction"):
        triple = _quoted(sentence)
    if triple is None and point.worth < _WORTH_A_REVIEW:
        return None
    confidence = _LEAST_CONFIDENCE + _CONFIDENCE_SPAN * min(max(point.worth / _SUREST, 0), 1)
    worded = triple or _quoted(sentence)
    return {
        **worded._asdict(),
        "kind": point.kind,
        "confidence": round(confidence, 2) if triple else _UNSURE,
        "source": str(_citation(sentence, context, " ".join(worded))),
        "quote": sentence.plain,
        "unsure": triple is None,
    }


def _is_good(line: Line, *, is_a_rule: bool = False) -> bool:
    least, most = _LEEWAY_FOR_A_RULE if is_a_rule else (_STANDS_ALONE, 0)
    return line.stands_alone > least and line.passes < most and not line.text.endswith((":", "："))


def _quoted(sentence: Sentence) -> Triple:
    """Plain, but as true as the transcript."""
    speaker = ("The user", "stated") if sentence.by_owner else ("The agent", "noted")
    return Triple(*speaker, sentence.plain)


def _citation(sentence: Sentence, context: Sequence[Sentence], statement: str) -> Citation:
    """Its own turn, and those from which the wording has taken something."""
    added = telling(stems(statement)) - sentence.stems
    used = [sentence, *(each for each in context if added & each.stems)]
    return Citation.of_lines(sentence.turn.session, (each.turn.line for each in used))
