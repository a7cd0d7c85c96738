"""What reconciling knows about words, read from lexicon.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources

from extractor.verify.text.language import Phrases
from extractor.verify.text.words import stem


@dataclass(frozen=True, slots=True)
class Lexicon:
    prepositions: frozenset[str]
    same: dict[str, str]  # from a stem to the key that stands for its group
    light: frozenset[str]  # this one holds stems; the lists below hold keys
    soft: frozenset[str]
    attributes: frozenset[str]
    distinguishing: frozenset[str]
    tentative: frozenset[str]
    troubles: frozenset[str]
    once: frozenset[str]
    kinds: dict[str, int]
    exclusive_kinds: range
    relations: Phrases
    phrases: dict[str, Phrases]  # one for each label, so that a phrase never hides another label's

    def key(self, word: str) -> str:
        """The same for a folded word's forms and its close synonyms."""
        return self.same.get(stem(word), stem(word))


@cache
def lexicon() -> Lexicon:
    table = tomllib.loads(resources.files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))
    groups = [group.split() for group in table["same"].split(",")]
    same = {stem(word): stem(group[0]) for group in groups for word in group}

    def keys(words: str) -> frozenset[str]:
        return frozenset(same.get(each, each) for each in map(stem, words.split()))

    kinds = [*table["kinds"]["exclusive"], *table["kinds"]["other"]]
    return Lexicon(
        prepositions=frozenset(table["prepositions"].split()),
        same=same,
        light=frozenset(map(stem, table["light"].split())),
        soft=keys(table["soft"]),
        attributes=keys(table["attributes"]),
        distinguishing=keys(table["distinguishing"]),
        tentative=keys(table["tentative"]),
        troubles=keys(table["troubles"]),
        once=keys(table["once"]),
        kinds={key: number for number, members in enumerate(kinds) for key in keys(members)},
        exclusive_kinds=range(len(table["kinds"]["exclusive"])),
        relations=Phrases(list(table["relations"].items())),
        phrases={label: Phrases([(label, written)]) for label, written in table["phrases"].items()},
    )
