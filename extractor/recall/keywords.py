"""The words of a text that say what it is about."""

import re
from functools import cache

from extractor.core import language
from extractor.core.language import tokenize
from extractor.core.words import fold, normalize, other_width, terms

LONGEST_QUERY = 4000  # characters
_ONE_REQUEST = 300  # a longer text may be a request with something pasted before or after it
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?。？！])\s+|\n")
_CONTRACTION = re.compile(r"\b\w{1,6}n't\b|'(?:s|d|m|ll|re|ve)\b", re.IGNORECASE)


def keywords(text: str) -> list[str]:
    """The word index's terms for a text, less its language's function words. Capitals make names of "IT" and "US"."""
    text = _CONTRACTION.sub(" ", normalize(text))
    tokens = tokenize(text)
    acronyms = set() if text.isupper() else {token.word for token in tokens if token.text[1:].isupper()}
    function_words = language.detect(tokens).function_words - acronyms
    return [term for term in terms(text) if fold(term) not in function_words]


def forms_of(term: str) -> list[str]:
    """What the index's stemmer cannot know: "bought" is "buy", and "db" is "database"."""
    return [*_forms().get(term, [term]), other_width(term)]


@cache
def _forms() -> dict[str, list[str]]:
    groups = (group.split() for group in language.lexicons()[language.ENGLISH]["forms"].split(","))
    return {form: group for group in groups for form in group}


def requests_in(text: str) -> list[str]:
    """Where a text may ask for something, the likeliest first. In a long one: its last question, its end, its start."""
    text = text.strip().encode(errors="replace").decode()
    if len(text) <= _ONE_REQUEST:
        return [text]
    first, last = (_sentences(part) for part in (text[:_ONE_REQUEST], text[-LONGEST_QUERY:]))
    questions = [sentence for sentence in last if sentence.endswith(("?", "？"))]
    found = [*questions[-1:], last[-1], first[0], text[-_ONE_REQUEST:]]
    return list(dict.fromkeys(each[-_ONE_REQUEST:] for each in found))


def _sentences(text: str) -> list[str]:
    return [sentence for each in _BETWEEN_SENTENCES.split(text) if (sentence := each.strip())]


def is_english(text: str) -> bool:
    return language.detect(tokenize(normalize(text))).code == language.ENGLISH
