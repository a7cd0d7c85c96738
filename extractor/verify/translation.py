"""Grounding a fact that is in another language than its source."""

from extractor.core.settings import Settings
from extractor.verify.support import Support

_MIN_ANCHORS = 2.0  # the weight of one value, or of a name and a word


class Translation:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def missing(self, support: Support) -> str | None:
        claim = support.claim
        telling = [term for term in claim.terms if term.telling]
        if support.found(claim.point) > 0 and support.found(telling) >= 1.5:
            return None
        return "its source is in another language, and they share too few values and names to check it by"
