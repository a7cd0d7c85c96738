"""The confidence bands. A score is held to the top of the band that its cited turns allow."""

from extractor.core.settings import Settings
from extractor.verify.gates.grounding.wrong_words import may_have_swapped_a_word
from extractor.verify.reading import diagnosis
from extractor.verify.reading.overlap import overlap
from extractor.verify.reading.support import MOSTLY, Support
from extractor.verify.reading.vouching import is_confirmed_by_tool, is_confirmed_by_user, is_owners_word

# The top of each band.
STATED = 1.0
IMPLIED = 0.89
INFERRED = 0.69


def ceiling(support: Support, settings: Settings) -> float:
    """The highest confidence that the cited turns allow."""
    if may_have_swapped_a_word(support, settings):
        return INFERRED
    if diagnosis.is_diagnosis(support):
        return STATED if diagnosis.is_confirmed(support) else INFERRED
    if not support.foreign and overlap(support).share < MOSTLY:  # more its author's words than anybody's
        return IMPLIED
    if is_owners_word(support) or is_confirmed_by_tool(support) or is_confirmed_by_user(support):
        return STATED
    hedged = any("hedge" in remark.clause.cues for remark in support.best_sentence)
    return INFERRED if hedged else IMPLIED
