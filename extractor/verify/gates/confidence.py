"""The confidence gate. How high a fact may score once it has passed is in confidence_bands.py."""

from extractor.verify.gates.schema import Draft

MIN_CONFIDENCE = 0.5


def confidence(draft: Draft) -> str | None:
    if draft.confidence < MIN_CONFIDENCE:
        return f"its confidence, {draft.confidence:g}, is below {MIN_CONFIDENCE}"
    return None
