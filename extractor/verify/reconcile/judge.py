"""How a new fact stands to the known ones: which it repeats, which it ends, and which has ended it already."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

from extractor.core.settings import Settings
from extractor.memory import store
from extractor.search.embeddings import load_embedder
from extractor.verify.reconcile.account import Account
from extractor.verify.reconcile.contrast import Contrast, Verdict
from extractor.verify.reconcile.repeats import repeats
from extractor.verify.reconcile.replacements import replaces
from extractor.verify.reconcile.statement import Part


def is_twin(old: Account, new: Account, hinted: bool, settings: Settings) -> bool:
    """Whether `old` says what `new` says."""
    until = old.fact.until
    if until and (new.fact.until != until if new.fact.until else until < new.fact.day):
        return False  # it holds for another stretch of time
    if old.claim == new.claim:
        return True
    return repeats(Contrast.of(old, new), hinted=hinted, similarity=partial(_similarity, old, new, settings))


def ended_by(new: Account, known: Sequence[Account], hint: str | None) -> list[Account]:
    """The current facts that `new` replaces."""
    verdicts = {old: _verdict(old, new, old.fact.id == hint) for old in known if old.fact.status == "active"}
    best = max(verdicts.values(), default=Verdict.NO)
    ended = [old for old, verdict in verdicts.items() if verdict == best != Verdict.NO]
    if best == Verdict.NAMED or not any(_stand_together(*pair, best) for pair in combinations(ended, 2)):
        return ended
    return [old for old in ended if old.fact.id == hint]  # it could mean any of them


def successor(new: Account, known: Sequence[Account], hint: str | None) -> Account | None:
    """The first fact to have replaced `new`, which a backfill has brought in late."""
    lines = (each for each in known if each.fact.status in store.IN_FILE)
    later = [each for each in lines if _verdict(new, each, each.fact.id == hint) or _was_taken_back(new, each)]
    return min(later, key=lambda each: each.began, default=None)


def interludes(again: Account, known: Sequence[Account]) -> list[Account]:
    """The current facts that had replaced `again` between two times at which it was said."""
    return [each for each in known if each.fact.status == "active" and _was_taken_back(each, again)]


def may_end(old: Account, new: Account) -> bool:
    """Whether `new` is later and carries the weight, whatever the two say."""
    return _outweighs(new, old) and old.last_held.is_before(new.last_held)


def was_reworded(users: Account, new: Account) -> bool:
    """Whether the user has put this right by hand, and the same turns are only being read again."""
    if users.fact.origin != "user" or not users.shares_a_turn(new):
        return False
    contrast = Contrast.of(new, users)
    return replaces(contrast, hinted=False) >= Verdict.SURE and not _were_said_together(contrast)


def _verdict(old: Account, new: Account, hinted: bool) -> Verdict:
    if new.last_held.is_before(old.last_held) or not _outweighs(new, old):
        return Verdict.NO
    if old.claim == new.claim:  # and yet no twin: it holds until another day
        return Verdict.NAMED if may_end(old, new) else Verdict.NO
    contrast = Contrast.of(old, new)
    verdict = replaces(contrast, hinted=hinted)
    if not verdict or (may_end(old, new) and not _were_said_together(contrast)):
        return verdict
    # Said in one breath, as in "it listens on 80 and 443": only "from 80 to 443" puts them in order.
    return verdict if verdict == Verdict.NAMED else Verdict.NO


def _was_taken_back(interlude: Account, again: Account) -> bool:
    """A, then B, then A again: B had replaced A, so A's return ends B."""
    if not again.began.is_before(interlude.began) or not may_end(interlude, again):
        return False
    return replaces(Contrast.of(again, interlude), hinted=False) > Verdict.NO


def _similarity(old: Account, new: Account, settings: Settings) -> float:
    if embedder := load_embedder(settings):
        one, other = embedder.embed([old.fact.statement, new.fact.statement])
        return float(one @ other)
    return 0.0


def _outweighs(new: Account, old: Account) -> bool:
    return not (new.is_guess and old.is_users_word)


def _were_said_together(contrast: Contrast) -> bool:
    old, new = contrast.old, contrast.new
    value = [term for term in new.own if term.part is Part.VALUE]
    return old.account.shares_a_turn(new.account) and bool(value) and all(map(old.account.mentions, value))


def _stand_together(one: Account, other: Account, verdict: Verdict) -> bool:
    """Whether two known facts are true side by side, rather than being one fact twice or an unmarked older value."""
    if verdict == Verdict.LIKELY:
        contrast = Contrast.of(one, other)
        return bool(contrast.old.own and contrast.new.own)
    return "also" in one.cues | other.cues or one.shares_a_turn(other)
