"""Looks for what the cited turns lack, mends a citation that just misses, then looks for contradictions."""

from collections.abc import Callable, Iterator, Sequence

from extractor.core.records import Turn
from extractor.core.settings import Settings
from extractor.verify.gates.citation import MAX_CITED
from extractor.verify.gates.grounding import (
    added_denials,
    corrections,
    dropped_denials,
    given_up,
    opposites,
    swaps,
    wrong_names,
    wrong_speaker,
    wrong_subject,
    wrong_values,
    wrong_words,
)
from extractor.verify.gates.grounding.missing import (
    missing_name,
    missing_point,
    missing_quote,
    missing_reason,
    missing_value,
)
from extractor.verify.gates.grounding.translation import Translation
from extractor.verify.reading.overlap import overlap
from extractor.verify.reading.session import Vocabulary
from extractor.verify.reading.support import Support

_MEND_REACH = 2  # turns on either side that count as just outside a citation
_HALF_THERE = 0.4  # a citation that holds less of the claim than this is mended only from the very next turn
_PLAINLY_THERE = 0.7  # mending needs plainer support than a citation that was right from the start
_MORE_THAN_A_WORD = 2.0
_PROPOSAL_REACH = 5  # how far back a bare "yes, do that" may point

_CONTRADICTIONS: tuple[Callable[[Support], str | None], ...] = (
    wrong_names.swapped_name,
    wrong_names.replaced_name,
    wrong_names.name_from_nowhere,
    wrong_speaker.other_speaker,
    wrong_subject.other_subject,
    wrong_subject.other_of_two,
    wrong_values.misplaced_value,
    corrections.corrected,
    corrections.retracted,
    swaps.swapped_ends,
    swaps.swapped_sides,
    dropped_denials.dropped_denial,
    dropped_denials.lifted_condition,
    added_denials.denied_cure,
    added_denials.added_denial,
    given_up.tried_and_dropped,
    given_up.only_in_the_past,
    opposites.opposite_word,
    opposites.opposite_affix,
    opposites.opposite_preposition,
    opposites.opposite_switch,
    opposites.opposite_direction,
    opposites.wished_complaint,
)


class Grounding:
    def __init__(self, everywhere: Vocabulary, settings: Settings) -> None:
        """`everywhere`: the words of all the sessions that were read."""
        self._everywhere = everywhere
        self._translation = Translation(settings)
        self._settings = settings

    def check(self, cited: Support) -> tuple[Support, str | None]:
        """The support, widened if part of it lay just outside the citation, and why it fails, if it does."""
        support = cited
        if lacking := self._lacking(cited):
            wider = (Support(cited.claim, cited.session, turns) for turns in _wider_citations(cited))
            mended = next((each for each in wider if _is_plainly_supported(each) and not self._lacking(each)), None)
            if mended is None:
                return cited, lacking
            support = mended
        contradicted = next(filter(None, (contradiction(support) for contradiction in _CONTRADICTIONS)), None)
        return support, contradicted or wrong_words.swapped_word(support, self._settings)

    def bears_out(self, support: Support) -> bool:
        """As it is cited."""
        checked, failure = self.check(support)
        return not failure and checked is support

    def may_drop_reason(self, whole: Support, bare: Support) -> bool:
        """An unsupported reason is no cause to lose a plain fact, unless it holds a wrong value or name."""
        wrong = missing_value(whole) or missing_name(whole, self._everywhere)
        named = any(bare.mentions(term) for term in bare.claim.subject) or "attitude" in bare.claim.predicate_reports
        return not wrong and named and overlap(bare).share >= _PLAINLY_THERE

    def _lacking(self, support: Support) -> str | None:
        if lacking := missing_quote(support) or missing_value(support):
            return lacking
        lacking = missing_point(support) or missing_name(support, self._everywhere) or missing_reason(support)
        if not (lacking and support.foreign):
            return lacking
        return missing_name(support, self._everywhere, translated=True) or self._translation.missing(support)


def _is_plainly_supported(mended: Support) -> bool:
    found = overlap(mended)
    return found.share >= _PLAINLY_THERE and (found.held >= _MORE_THAN_A_WORD or not found.lacking)


def _wider_citations(cited: Support) -> Iterator[Sequence[Turn]]:
    """The cited turns with one neighbour, nearest first. A citation that has no bearing on the claim is not mended."""
    bare_yes = bool(cited.cues & {"accept", "done"}) and all(len(each.clause.topic) <= 1 for each in cited.remarks)
    has_bearing = bare_yes or any(term.telling and term.key not in cited.session.addressed for term in cited.claimed)
    if len(cited.turns) >= MAX_CITED or not has_bearing or wrong_values.gives_another_value(cited):
        return
    session, first, last = cited.session, cited.turns[0], cited.turns[-1]
    reach = _MEND_REACH if overlap(cited).share >= _HALF_THERE else 1
    before = session.before(first, _PROPOSAL_REACH if bare_yes else reach)[::-1]
    after = session.after(last, reach)
    between = [turn for turn in session.after(first, MAX_CITED) if turn.line < last.line and turn not in cited.turns]
    nearest = sorted([*enumerate(before), *enumerate(after)], key=lambda pair: pair[0])
    for turn in (*between, *(turn for _, turn in nearest)):
        yield sorted([*cited.turns, turn], key=lambda each: each.line)
