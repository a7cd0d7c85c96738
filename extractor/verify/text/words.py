"""Comparing words: stems, synonyms, opposites, and whether a word is ordinary English at all."""

import re
import threading
from collections.abc import Mapping
from functools import cache, lru_cache

import Stemmer

from extractor.verify.text.language import ENGLISH, lexicons
from extractor.verify.text.tokens import is_unspaced

_MIN_PREFIX = 4  # "prod" stands for "production"; "pro" stands for nothing
_MIN_INFIX = 5  # one part of a compound
_MAX_ENDING = 2  # letters in which two forms of a word may differ, in a language that we do not stem
_RARE = 300  # uses in the dictionary's corpus; below this a word is as likely to be a product's name
_LONG_WORD = 7
_COMMON = 10_000

# "In-" and its forms negate only adjectives: "invalid", but not "inform" or "import".
_NEGATED = re.compile(
    r"(?:un|non|dis)([a-z]{4,})|(?:in|im(?=[mp])|ir(?=r)|il(?=l))([a-z]{2,}(?:ble|ive|[ae]nt|id|ct|ete|ure|ate|al|ar))"
    r"|([a-z]{3,})less"
)

_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # the stemmer keeps state


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """One form for a folded word's inflections, irregular ones and common abbreviations included."""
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


def is_vague(word: str) -> bool:
    """By the folded word and not by its stem: "productive" is vague, and "production" is not."""
    return not _vague_words().isdisjoint((word, word.removesuffix("s")))


@cache
def _vague_words() -> frozenset[str]:
    return frozenset(lexicons()[ENGLISH]["vague"].split())


@cache
def _synonyms() -> dict[str, frozenset[str]]:
    related: dict[str, frozenset[str]] = {}
    for group in lexicons()[ENGLISH]["synonyms"].split(","):
        stems = frozenset(map(stem, group.split()))
        related |= {each: related.get(each, frozenset()) | stems for each in stems}
    return related


def synonyms(word_stem: str) -> frozenset[str]:
    return _synonyms().get(word_stem, frozenset())


@cache
def _rivals() -> dict[str, list[tuple[frozenset[str], frozenset[str]]]]:
    rivals: dict[str, list[tuple[frozenset[str], frozenset[str]]]] = {}
    for line in lexicons()[ENGLISH]["rivals"]:
        sides = [frozenset(map(stem, side.split())) for side in line.split("|")]
        for side in sides:
            for member in side:
                rivals.setdefault(member, []).append((side, frozenset().union(*sides) - side))
    return rivals


def rivals(word_stem: str) -> list[tuple[frozenset[str], frozenset[str]]]:
    """For each choice that the word is one side of (raise or lower, tabs or spaces): its side, and the others."""
    return _rivals().get(word_stem, [])


def negated_stem(word: str) -> str | None:
    """What a folded word negates by an affix: "sign" for "unsigned", and "state" for "stateless"."""
    match = _NEGATED.fullmatch(word)
    return stem("".join(match.groups(""))) if match else None


def alike(one: str, other: str, *, inflected: bool = False) -> bool:
    """Whether two stems are one word: equal, shortened, or part of a compound. `inflected` forgives an ending."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if len(short) < _MIN_PREFIX or is_unspaced(short) or not (short.isalpha() or long[len(short) :].isalpha()):
        return one == other
    if long.startswith(short):
        return True
    if len(short) >= _MIN_INFIX and short in long:
        return not long.startswith(("un", "dis", "non"))
    return inflected and long.startswith(short[: max(_MIN_PREFIX, len(short) - _MAX_ENDING)])


@cache
def _dictionary() -> Mapping[str, int]:
    from spellchecker import SpellChecker  # it takes a third of a second to load

    return SpellChecker().word_frequency.dictionary


def is_ordinary(word: str) -> bool:
    """Whether a folded word is everyday or common technical English, which a paraphrase may bring in."""
    word_stem = stem(word)
    if word_stem in listed("technical") or word_stem in listed("framing") or synonyms(word_stem):
        return True
    spellings = {word, word_stem, word_stem + "e", word.replace("our", "or"), word.replace("is", "iz")}
    spellings |= {word.removeprefix(prefix) for prefix in ("re", "un", "pre", "non", "auto", "sub", "multi")}
    if len(word) > _LONG_WORD and word in _dictionary():  # rare, but products are not named so
        return True
    return any(_dictionary().get(spelling, 0) >= _RARE for spelling in spellings if len(spelling) > 2)


def is_common(word: str) -> bool:
    """Whether a folded word is so frequent that a capital letter does not make it a name."""
    return bool(synonyms(stem(word)) or rivals(stem(word))) or _dictionary().get(word, 0) >= _COMMON


def has_a_plural(word: str) -> bool:
    """Whether the dictionary has a folded word both with and without an "s", as it has "baker" but few names."""
    singular = word.removesuffix("s")
    return singular in _dictionary() and f"{singular}s" in _dictionary()


@cache
def opposed_function_words() -> list[tuple[frozenset[str], frozenset[str]]]:
    """Each pair of sides, both ways round."""
    pairs = [[frozenset(side.split()) for side in line.split("|")] for line in lexicons()[ENGLISH]["opposed"]]
    return [(one, other) for pair in pairs for one, other in (pair, pair[::-1])]
