"""A journal that scored too low to be read is taken after all when its topic keeps coming back."""

import json
import sqlite3
from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from extractor.collect import instants
from extractor.collect.journals.scoring import word_sums
from extractor.core import clock
from extractor.core.database import transaction

_RETURNS = 3  # later journals
_LOOKS, _BETWEEN_LOOKS = 3, timedelta(days=7)
_SHARED_WORDS, _SHARED_PART = 3, 1 / 3  # of the shorter journal's telling words
# A word in more journals than both of these is a skill's boilerplate, not a topic.
_COMMON_COUNT, _COMMON_SHARE = 12, 0.05


class _Told(NamedTuple):
    at: int
    words: frozenset[int]


def reconsider_journals(db: sqlite3.Connection) -> None:
    """Take the recirculating journals whose topic has come back, and drop those that have had their looks."""
    waiting = db.execute("SELECT * FROM journals WHERE verdict = 'recirculate'").fetchall()
    if not waiting:
        return
    rows = db.execute("SELECT at, words FROM journals WHERE words != '[]' GROUP BY session")
    everything = [_Told(at, frozenset(json.loads(words))) for at, words in rows]
    common = _common_words(everything)
    telling = [told._replace(words=told.words - common) for told in everything]
    echoes = [(_echoes(row, telling, common), row["source"]) for row in waiting]
    now = clock.now()
    with transaction(db):
        db.executemany(
            "UPDATE journals SET verdict = 'file', reported = 0, echoes = ? WHERE source = ?",
            [each for each in echoes if each[0] >= _RETURNS],
        )
        db.execute(
            "UPDATE journals SET looks = looks + 1, looked_at = ? WHERE verdict = 'recirculate' AND looked_at <= ?",
            (instants.to_micros(now), instants.to_micros(now - _BETWEEN_LOOKS)),
        )
        db.execute(
            "UPDATE journals SET verdict = 'skip', reported = 0 WHERE verdict = 'recirculate' AND looks >= ?", (_LOOKS,)
        )


def _common_words(journals: list[_Told]) -> frozenset[int]:
    from extractor.verify.text.language import ENGLISH, language

    counts = Counter(word for told in journals for word in told.words)
    most = max(_COMMON_COUNT, _COMMON_SHARE * len(journals))
    function_words = word_sums(" ".join(language(ENGLISH).function_words))
    return frozenset(function_words).union(word for word, times in counts.items() if times > most)


def _echoes(row: sqlite3.Row, journals: list[_Told], common: frozenset[int]) -> int:
    """How many later journals share its topic: one of the entities that it observed, or else its own words."""
    at = row["at"]
    later = [told.words for told in journals if told.at > at]
    if names := [name for sums in json.loads(row["entities"]) if (name := set(sums) - common)]:
        return max(sum(name <= words for words in later) for name in names)
    own = set(json.loads(row["words"])) - common
    return sum(len(own & words) >= max(_SHARED_WORDS, _SHARED_PART * min(len(own), len(words))) for words in later)
