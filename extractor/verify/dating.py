"""When a fact happened, and until when it holds. The cited turns decide, never the clock or the model."""

import datetime as dt
import re
from collections.abc import Sequence

from extractor.core.records import Turn
from extractor.core.words import MOSTLY, normalize, share, stems
from extractor.verify import passages
from extractor.verify.text import dates
from extractor.verify.values import values_in

_NOT_WHEN_IT_HAPPENED = re.compile(r"(?i)\b(?:since|until|than|yesterday's)\b")
_CLAUSE_END = re.compile(r";|, (?=\S+ \S+ \S)")
_ONLY_A_TIME = 3  # words: "Two days ago, ..."


def date_of(given: dt.date | None, statement: str, turns: Sequence[Turn]) -> dt.date:
    """The given date if the cited turns bear it out, else the day that they speak of, else their own."""
    own_days = {turn.day for turn in turns}
    if given and given not in own_days and any(_mentions(turn, given) for turn in turns):
        return given
    return _day_spoken_of(statement, turns) or (given if given and given in own_days else turns[-1].day)


def until_of(given: dt.date | None, turns: Sequence[Turn]) -> dt.date | None:
    """An end date must not be made up, since it takes the fact out of use."""
    values = (value for turn in turns for value in values_in(turn.text, turn.day))
    timed = given and any(value.kind in ("date", "weekday", "month") or value.unit == "seconds" for value in values)
    return given if given and timed and given >= turns[0].day else None


def with_dates(text: str, day: dt.date) -> str:
    """ "Tomorrow" misleads a later reader, so the date that was meant follows it."""
    relative = [value for value in values_in(text, day) if value.kind == "date" and value.loose]
    dated = normalize(text) if relative else text
    for value in reversed(relative):
        meant = str(next(iter(value.means))[1])
        if meant not in text and not dated[value.end : value.end + 1].strip(" ,.;)"):
            dated = f"{dated[: value.end]} ({meant}){dated[value.end :]}"
    return dated


def _mentions(turn: Turn, day: dt.date) -> bool:
    named = any(("date", day) in value.means | value.implies for value in values_in(turn.text, turn.day))
    return named or ("date", day) in dates.implied_days(turn.text, turn.day)


def _day_spoken_of(statement: str, turns: Sequence[Turn]) -> dt.date | None:
    """The "yesterday" or "3 days ago" of a clause that holds the fact, or that stands alone in its sentence."""
    for turn in turns:
        for sentence, own in passages.sentences(turn.text):
            for clause in _CLAUSE_END.split(sentence) if share(statement, own) >= MOSTLY else ():
                day = dates.past_day(clause, values_in(clause, turn.day), turn.day)
                holds_it = share(statement, stems(clause)) >= MOSTLY
                alone = len(clause.split()) <= _ONLY_A_TIME
                if day and (holds_it or alone) and not _NOT_WHEN_IT_HAPPENED.search(clause):
                    return day
    return None
