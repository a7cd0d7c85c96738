"""One form for all of an English word's inflections."""

import threading
from functools import cache, lru_cache

import Stemmer

from extractor.verify.text.language import ENGLISH, lexicons

_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # the stemmer keeps state


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Of a folded word. Irregular forms and common abbreviations are included."""
    with _stemming:
        plain = str(_stemmer.stemWord(word))
        forms = _forms()
        return str(_stemmer.stemWord(base)) if (base := forms.get(word) or forms.get(word.removesuffix("s"))) else plain


@cache
def _forms() -> dict[str, str]:
    groups = (group.split() for group in lexicons()[ENGLISH]["forms"].split(","))
    return {form: base for base, *forms in groups for form in forms}


@cache
def listed(name: str) -> frozenset[str]:
    """The stems of one of the English lexicon's plain lists."""
    return frozenset(map(stem, lexicons()[ENGLISH][name].split()))
