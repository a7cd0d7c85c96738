"""How near two wordings are in meaning, by the small embedding model."""

from collections.abc import Sequence

from extractor.core.settings import Settings
from extractor.search.embeddings import load_embedder

_MOST_COMPARED = 64


def nearness(text: str, others: Sequence[str], settings: Settings) -> float | None:
    """The cosine with the nearest of the others, or 0 if there are none. None without the model."""
    embedder = load_embedder(settings)
    if embedder is None:
        return None
    own, *theirs = embedder.embed([text, *list(dict.fromkeys(others))[:_MOST_COMPARED]])
    return max((float(own @ each) for each in theirs), default=0.0)
