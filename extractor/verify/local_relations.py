"""How a fact stands to the known ones, as far as the local judge can tell.

A hint is taken unless a check speaks against it. The judge's own guess is acted on only in the forms that measured
safe, and otherwise goes to review.
"""

import math
import tomllib
from functools import cache
from typing import TYPE_CHECKING

from extractor.core.records import Fact, Relation
from extractor.core.settings import Settings
from extractor.core.words import MOSTLY, share, stems
from extractor.llm.prompts import load_prompt
from extractor.memory.embeddings import load_embedder
from extractor.verify import passages
from extractor.verify.judge import Case, Known
from extractor.verify.values import (
    brings_new_values,
    differ_only_in_a_value,
    have_rival_values,
    names_in,
    spelled_as_in,
)

if TYPE_CHECKING:
    from extractor.verify.entailment import Entailment

_MOST_READ = 2  # known facts without a hint, for each new one
_PASSAGE = 200  # characters of the cited turns
_RELATED, _ALIKE, _NEARLY_THE_SAME = 0.55, 0.7, 0.8  # cosines of the embeddings
_OPPOSITES, _SURE, _LIKELY, _RULED_OUT = map(math.log, (0.95, 0.85, 0.6, 0.02))


@cache
def questions() -> dict[str, str]:
    return tomllib.loads(load_prompt("local-judge.toml"))


class Relations:
    def __init__(self, model: "Entailment | None", settings: Settings) -> None:
        self._model, self._settings = model, settings

    def of(self, case: Case) -> dict[str, Relation]:
        """One of which it cannot tell is left out."""
        found = {known.fact.id: self._plainly(case, known) or self._by_hint(case, known) for known in case.known}
        found |= self._guesses(case, [known for known in case.known if not found[known.fact.id]])
        return {id: relation for id, relation in found.items() if relation}

    def _plainly(self, case: Case, known: Known) -> Relation | None:
        """What their words show."""
        new, old = case.fact, known.fact
        if differ_only_in_a_value(new, old):
            if known.shares_a_turn:
                return "replaces" if old.origin == "user" else "other"  # "on 80 and on 443"
            return "maybe replaces" if self._is_one_more(case, known) else "replaces"
        if known.shares_a_turn and (old.status == "retired" or old.origin == "user") and _are_worded_alike(new, old):
            return "replaces" if brings_new_values(new, old) else "same"  # the user has dealt with these turns
        return None

    def _by_hint(self, case: Case, known: Known) -> Relation | None:
        hints, new, old = case.candidate.hints, case.fact, known.fact
        if old.id in hints.replaces and (old.id not in hints.repeats or brings_new_values(new, old)):
            of_a_twin = _are_look_alikes(case, known) and _share_of_the_shorter(new.predicate, old.predicate) > 0
            return "maybe replaces" if of_a_twin or self._builds_on(case, known) else "replaces"
        if old.id not in hints.repeats:
            return None
        if self._model and min(self._both_ways(new, old, "contradicts")) > _OPPOSITES:
            return "maybe replaces"
        is_look_alike = _swaps_a_word(new.subject, old.subject) and _are_worded_alike(new, old)
        return "maybe same" if is_look_alike or self._says_more(case, known) else "same"

    def _says_more(self, case: Case, known: Known) -> bool:
        """Whether it only takes the known fact for granted, and says something else of which that has no word."""
        point = stems(f"{case.fact.predicate} {case.fact.object}")
        if len(point & _said_of_known(known)) > MOSTLY * len(point) or not self._model:
            return False
        from_new, from_old = self._both_ways(case.fact, known.fact, "follows")
        return from_new > _SURE and from_old < _RULED_OUT

    def _is_one_more(self, case: Case, known: Known) -> bool:
        """Whether its turns deny that the new value is the only one, and leave the old one standing."""
        if self._model is None:
            return False
        chosen = passages.choose(case.cited, case.fact.statement, _PASSAGE)
        said = " ".join(passages.shown(turn, chosen, gap="") for turn in case.cited)
        if self._model.odds(said, questions()["only"].format(case.fact)).contradicts < _SURE:
            return False
        return self._model.odds(said, f"{known.fact.statement}.").contradicts < _LIKELY

    def _builds_on(self, case: Case, known: Known) -> bool:
        """Whether the new fact takes the old one for granted, as running a firm's wiki does working there."""
        odds = self._model.odds(f"{case.fact.statement}.", f"{known.fact.statement}.") if self._model else None
        return odds is not None and odds.follows > max(odds.contradicts, _LIKELY)

    def _guesses(self, case: Case, unread: list[Known]) -> dict[str, Relation | None]:
        embedder = load_embedder(self._settings) if unread and self._model else None
        if embedder is None:
            return {}
        own, *theirs = embedder.embed([case.fact.statement, *(known.fact.statement for known in unread)])
        nearest = sorted(((float(own @ each), n) for n, each in enumerate(theirs)), reverse=True)[:_MOST_READ]
        return {unread[n].fact.id: self._guess(case, unread[n], cosine) for cosine, n in nearest if cosine >= _RELATED}

    def _guess(self, case: Case, known: Known, cosine: float) -> Relation | None:
        """To the model any two values of one thing contradict each other, so that alone marks nothing."""
        new, old = case.fact, known.fact
        if _are_look_alikes(case, known):
            return "other"
        least, most = sorted(self._both_ways(new, old, "contradicts"))
        shared = _share_of_the_shorter(new.subject, old.subject)
        of_one_subject = shared >= MOSTLY
        has_a_new_value = shared > MOSTLY and have_rival_values(new, old)
        quoted = of_one_subject and not _swaps_a_word(new.subject, old.subject)
        is_shown = has_a_new_value or _later_names_earlier(case, known, quoted=quoted)
        if least > _OPPOSITES and is_shown and not known.shares_a_turn:
            return "replaces"
        if most > _SURE and least > _LIKELY:
            return "maybe replaces" if cosine >= _ALIKE or (of_one_subject and least > _OPPOSITES) else None
        if most > _RULED_OUT:
            return "maybe replaces" if most > _SURE and cosine >= _NEARLY_THE_SAME else None
        from_new, from_old = self._both_ways(new, old, "follows")
        if from_old > _SURE and (from_new > _LIKELY or new.date >= old.date):
            return "same"
        return "maybe same" if cosine >= (_ALIKE if from_new > _SURE else _NEARLY_THE_SAME) else None

    def _both_ways(self, new: Fact, old: Fact, which: str) -> tuple[float, float]:
        """With the new fact as the premise, and then with the old."""
        assert self._model
        one, other = f"{spelled_as_in(new.statement, old.statement, old.day)}.", f"{old.statement}."
        return getattr(self._model.odds(one, other), which), getattr(self._model.odds(other, one), which)


def _are_look_alikes(case: Case, known: Known) -> bool:
    """Their subjects differ by one word, as with staging and production, and neither's turns name the other."""
    new, old = case.fact, known.fact
    apart = stems(new.subject) ^ stems(old.subject)
    both_named = apart <= _said_of_new(case) or apart <= _said_of_known(known)
    return _swaps_a_word(new.subject, old.subject) and not both_named


def _swaps_a_word(one: str, other: str) -> bool:
    ours, theirs = stems(one), stems(other)
    return len(ours) > 1 and len(ours - theirs) == len(theirs - ours) == 1


def _later_names_earlier(case: Case, known: Known, *, quoted: bool) -> bool:
    """Whether the later fact, or with `quoted` its turns, names what only the earlier says: "we dropped Rollbar"."""
    backfilled = known.fact.date > case.fact.date
    earlier, later = (case.fact, known.fact) if backfilled else (known.fact, case.fact)
    said = (_said_of_known(known) if backfilled else _said_of_new(case)) if quoted else stems(later.predicate)
    own = stems(earlier.object) - stems(earlier.subject)
    own = own - stems(later.object) or own
    telling = stems(" ".join(names_in(f"- {earlier.object}"))) & own or own
    return len(telling & said) > MOSTLY * len(telling)


def _said_of_new(case: Case) -> frozenset[str]:
    return stems(" ".join([case.fact.statement, case.fact.because or "", *(turn.text for turn in case.cited)]))


def _said_of_known(known: Known) -> frozenset[str]:
    return stems(f"{known.fact.statement} {known.fact.because or ''} {known.quotes}")


def _are_worded_alike(one: Fact, other: Fact) -> bool:
    return _share_of_the_shorter(one.statement, other.statement) > MOSTLY


def _share_of_the_shorter(one: str, other: str) -> float:
    return max(share(one, stems(other)), share(other, stems(one)))
