"""How a fact stands to the known ones, as far as the local judge can tell.

A hint is taken unless a check speaks against it. The judge's own guess is acted on only in the forms that measured
safe, and otherwise goes to review.
"""

import math
from typing import TYPE_CHECKING

from extractor.core.records import Fact, Relation
from extractor.core.settings import Settings
from extractor.search.embeddings import load_embedder
from extractor.verify import passages
from extractor.verify.judge import Case, Known
from extractor.verify.values import brings_new_values, differ_only_in_a_value, names_in

if TYPE_CHECKING:
    from extractor.verify.entailment import Entailment

_MOST_READ = 2  # known facts without a hint, for each new one
_RELATED, _ALIKE, _NEARLY_THE_SAME = 0.55, 0.7, 0.8  # cosines of the embeddings
_SURE, _LIKELY, _RULED_OUT = math.log(0.85), math.log(0.6), math.log(0.02)


class Relations:
    def __init__(self, model: "Entailment | None", settings: Settings) -> None:
        self._model, self._settings = model, settings

    def of(self, case: Case) -> dict[str, Relation]:
        hints, found = case.candidate.hints, dict[str, Relation]()
        repeats = () if hints.unsure and case.settled else hints.repeats
        for known in case.known:
            id = known.fact.id
            if relation := self._plainly(case, known):
                found[id] = relation
            elif id in hints.replaces and (id not in repeats or brings_new_values(case.fact, known.fact)):
                found[id] = "maybe replaces" if self._against_replacing(case, known.fact) else "replaces"
            elif id in repeats:
                found[id] = self._hinted_repeat(case.fact, known.fact)
        unread = [known.fact for known in case.known if known.fact.id not in found]
        return found | {fact.id: relation for fact, relation in self._guesses(case, unread)}

    def _plainly(self, case: Case, known: Known) -> Relation | None:
        """What their words show with no model."""
        new, old = case.fact, known.fact
        if differ_only_in_a_value(new, old):
            return "other" if known.shares_a_turn and old.origin != "user" else "replaces"  # "on 80 and on 443"
        if known.shares_a_turn and (old.status == "retired" or old.origin == "user") and _are_worded_alike(new, old):
            return "replaces" if brings_new_values(new, old) else "same"  # the user has dealt with these turns
        return None

    def _against_replacing(self, case: Case, old: Fact) -> bool:
        """The two name look-alikes, as staging and production are, or the new one takes the old for granted."""
        if _are_look_alikes(case, old):
            return True
        if self._model is None:
            return False
        odds = self._model.odds(f"{case.fact.statement}.", f"{old.statement}.")
        return odds.follows > max(odds.contradicts, _RULED_OUT) and not _speaks_of(case, old)

    def _hinted_repeat(self, new: Fact, old: Fact) -> Relation:
        if self._model and min(self._both_ways(new, old, "contradicts")) > _SURE:
            return "maybe replaces"
        return "maybe same" if _swaps_a_word(new.subject, old.subject) and _are_worded_alike(new, old) else "same"

    def _guesses(self, case: Case, unread: list[Fact]) -> list[tuple[Fact, Relation]]:
        embedder = load_embedder(self._settings) if unread and self._model else None
        if embedder is None:
            return []
        own, *theirs = embedder.embed([fact.statement for fact in (case.fact, *unread)])
        nearest = sorted(((float(own @ each), n) for n, each in enumerate(theirs)), reverse=True)[:_MOST_READ]
        return [(unread[n], self._guess(case, unread[n], cosine)) for cosine, n in nearest if cosine >= _RELATED]

    def _guess(self, case: Case, old: Fact, cosine: float) -> Relation:
        new = case.fact
        if _are_look_alikes(case, old):
            return "other"
        against = self._both_ways(new, old, "contradicts")
        one_subject = _share_of_the_shorter(new.subject, old.subject) >= passages.MOSTLY
        if max(against) > _SURE and min(against) > _LIKELY and one_subject:
            return "replaces" if _speaks_of(case, old) else "maybe replaces" if cosine >= _ALIKE else "other"
        if max(against) > _RULED_OUT:
            return "maybe replaces" if max(against) > _SURE and cosine >= _NEARLY_THE_SAME else "other"
        from_new, from_old = self._both_ways(new, old, "follows")
        if brings_new_values(new, old):
            return "other"
        if from_old > _SURE:
            return "same"
        return "maybe same" if cosine >= (_ALIKE if from_new > _SURE else _NEARLY_THE_SAME) else "other"

    def _both_ways(self, new: Fact, old: Fact, which: str) -> tuple[float, float]:
        """With the new fact as the premise, and then with the old."""
        assert self._model
        one, other = f"{new.statement}.", f"{old.statement}."
        return getattr(self._model.odds(one, other), which), getattr(self._model.odds(other, one), which)


def _are_look_alikes(case: Case, old: Fact) -> bool:
    """Their subjects differ by one word, and nothing that was said names the old one's."""
    lacking = passages.stems(old.subject) - passages.stems(case.fact.subject)
    return _swaps_a_word(case.fact.subject, old.subject) and lacking.isdisjoint(_said(case))


def _swaps_a_word(one: str, other: str) -> bool:
    ours, theirs = passages.stems(one), passages.stems(other)
    return len(ours) > 1 and len(ours - theirs) == len(theirs - ours) == 1


def _speaks_of(case: Case, old: Fact) -> bool:
    """Whether the new fact or its turns name what only the old one says, as "we dropped Rollbar" does."""
    own = passages.stems(old.object) - passages.stems(old.subject)
    named = passages.stems(" ".join(names_in(f"- {old.object}"))) & own
    said = _said(case)
    return bool(own) and len((named or own) & said) > passages.MOSTLY * len(named or own)


def _said(case: Case) -> frozenset[str]:
    return passages.stems(" ".join([case.fact.statement, case.fact.because or "", *(turn.text for turn in case.cited)]))


def _are_worded_alike(one: Fact, other: Fact) -> bool:
    return _share_of_the_shorter(one.statement, other.statement) > passages.MOSTLY


def _share_of_the_shorter(one: str, other: str) -> float:
    return max(passages.share(one, passages.stems(other)), passages.share(other, passages.stems(one)))
