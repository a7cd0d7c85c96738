"""The words of a text that say what it is about."""

import re

from extractor.core import language
from extractor.core.language import tokenize
from extractor.core.words import fold, normalize, terms

LONGEST_QUERY = 4000  # characters
_CONTRACTION = re.compile(r"\b\w{1,6}n't\b|'(?:s|d|m|ll|re|ve)\b", re.IGNORECASE)


def keywords(text: str) -> list[str]:
    """The word index's terms for a text, less its language's function words. Capitals make names of "IT" and "US"."""
    text = _CONTRACTION.sub(" ", normalize(text))
    tokens = tokenize(text)
    acronyms = set() if text.isupper() else {token.word for token in tokens if token.text[1:].isupper()}
    function_words = language.detect(tokens).function_words - acronyms
    return [term for term in terms(text) if fold(term) not in function_words]


def is_english(text: str) -> bool:
    return language.detect(tokenize(normalize(text))).code == language.ENGLISH
