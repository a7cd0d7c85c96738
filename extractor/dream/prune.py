"""Asks which of the weakest facts may leave learned.md."""

from collections.abc import Sequence
from itertools import islice

from extractor.core.records import Fact
from extractor.core.settings import ARCHIVE
from extractor.dream.asking import Asker, Entry, Item, entry
from extractor.dream.decay import prune_candidates
from extractor.dream.night import Night
from extractor.llm.prompts import TEXT, closed, list_of, one_of
from extractor.llm.protocol import Answer
from extractor.memory import standings, word_index
from extractor.memory.proposals import SUGGEST_MERGE
from extractor.recall import counting

STEP = "prune"
_KEY = "verdicts"
_VERDICTS = one_of(["KEEP", ARCHIVE, SUGGEST_MERGE])
_SCHEMA = list_of(_KEY, closed({"id": TEXT, "verdict": _VERDICTS, "with": TEXT, "reason": TEXT}))
_ANSWER_TOKENS = 3000
_ENDED = ("SUPERSEDED", "EXPIRED")
_NOT_EMBEDDED = "the embedded model cannot tell what still matters, so only superseded and expired facts are proposed"


def prune(night: Night, asker: Asker) -> str | None:
    if not (answer := asker.stored(STEP)):
        if any(prune_candidates(night)):
            counting.bring_up_to_date(night.workspace, night.db)  # a use that nothing has counted yet counts too
        weakest = prune_candidates(night)
        eligible = ((fact, rating) for fact, rating in weakest if rating in _ENDED or not asker.is_embedded)
        chosen = list(islice(eligible, night.settings.prune_candidates))
        if asker.is_embedded:
            with asker.applying() as operations:
                for fact, freshness in chosen:
                    operations.archive(fact, f"it is {freshness.lower()}, and has not been used lately")
            return _NOT_EMBEDDED
        if not chosen:
            return "no fact is a candidate"
        answer = _ask(night, asker, chosen)
    if answer:
        _apply(night, asker, answer)
    return None


def _ask(night: Night, asker: Asker, chosen: Sequence[tuple[Fact, str]]) -> Answer | None:
    entries = [entry(fact, freshness, "candidate") for fact, freshness in chosen]
    entries += [each for fact, _ in chosen for each in _context(night, fact)]
    cut = ((fact, line[: night.settings.candidate_characters]) for fact, line in entries)
    return asker.ask_about(STEP, cut, _SCHEMA, _ANSWER_TOKENS, f"Today is {night.today}.")


def _apply(night: Night, asker: Asker, answer: Answer) -> None:
    raw = asker.read(answer, _KEY)
    with asker.applying(answer) as operations:
        shown = asker.shown(answer)
        open_to_verdict = {fact.id for fact, _ in prune_candidates(night)} & shown.keys()
        for item in (Item(each, shown) for each in raw):
            for fact in (fact for fact in item.facts("id") if fact.id in open_to_verdict):
                open_to_verdict.remove(fact.id)
                if item.word("verdict") == ARCHIVE:
                    operations.archive(fact, item.reason)
                    continue
                standings.note_kept(night.db, fact.id, night.today)
                if item.word("verdict") == SUGGEST_MERGE:
                    operations.link(SUGGEST_MERGE, item.facts("id", "with")[:2], item.reason)


def _context(night: Night, fact: Fact) -> list[Entry]:
    """The current fact that is nearest to a candidate, which may be its successor or its twin."""
    near = (other for other in word_index.nearest(night.db, fact.statement, [fact.scope], 2) if other.id != fact.id)
    return [entry(other, "only for comparison") for other in islice(near, 1)]
