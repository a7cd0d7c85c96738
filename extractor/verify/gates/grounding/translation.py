"""Grounding a fact that is in another language than its source. Its values and names have been found already."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from extractor.core.settings import Settings
from extractor.verify.reading.passages import Remark
from extractor.verify.reading.support import Support

if TYPE_CHECKING:
    from extractor.verify.gates.grounding.multilingual import Encoder

# Cosines between a fact and its nearest sentence. Shared values and names lower what is asked of the model.
_SIMILAR = 0.55
_SIMILAR_WITH_ANCHORS = 0.35
_SIMILAR_REASON = 0.3
_MIN_ANCHORS = 1.5  # the weight of one name
_MOST_SENTENCES = 40  # each costs about 30 ms


class Translation:
    def __init__(self, settings: Settings) -> None:
        self._wanted = settings.small_models

    def missing(self, support: Support) -> str | None:
        """Also notes in `support` which sentence says the same."""
        claim = support.claim
        anchored = (
            support.found(claim.point) > 0 and support.found([t for t in claim.terms if t.telling]) >= _MIN_ANCHORS
        )
        if encoder := self._encoder():
            return _unlike(support, encoder, _SIMILAR_WITH_ANCHORS if anchored else _SIMILAR)
        if anchored:
            return None
        return "it shares no value or name with its source, which is in another language; state it in that language"

    def _encoder(self) -> "Encoder | None":
        if not self._wanted:
            return None
        from extractor.verify.gates.grounding.multilingual import (
            load_encoder,  # numpy, and a download that few nights need
        )

        return load_encoder()


def _unlike(support: Support, encoder: "Encoder", needed: float) -> str | None:
    claim = support.claim
    sentences = [list(group) for _, group in groupby(support.remarks, lambda r: (r.turn.key, r.sentence))]
    sentences.sort(key=lambda remarks: all(support.claimed.isdisjoint(remark.clause.terms) for remark in remarks))
    sentences = sentences[:_MOST_SENTENCES]
    clauses = [[remark] for remarks in sentences if len(remarks) > 1 for remark in remarks if remark.clause.topic]
    pieces = [*sentences, *clauses[:_MOST_SENTENCES]]

    def nearest(text: str) -> tuple[float, Sequence[Remark]]:
        scored = ((encoder.similarity(text, ", ".join(r.clause.text for r in piece)), piece) for piece in pieces)
        return max(scored, key=lambda pair: pair[0], default=(0.0, ()))

    similarity, piece = nearest(claim.text)
    if similarity < needed:
        return "no sentence of the cited turns, which are in another language, means the same"
    if claim.draft.because and nearest(claim.draft.because)[0] < _SIMILAR_REASON:
        return "the cited turns, which are in another language, do not give that reason"
    support.translated = piece
    return None
