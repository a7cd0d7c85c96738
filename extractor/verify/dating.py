"""When a fact happened. The cited turns decide, never the clock or the model."""

import datetime as dt
import re

from extractor.verify.reading.support import MOSTLY, Support
from extractor.verify.text import dates

_NOT_WHEN_IT_HAPPENED = re.compile(r"(?i)\b(?:since|until|than|yesterday's)\b")
_TIME_TERMS = 2  # a clause with no more than these only says when: "Yesterday, ..."


def date_of(support: Support) -> dt.date:
    """The given date if the cited turns bear it out, else the day that they speak of, else their own."""
    given, own_days = support.claim.draft.date, {turn.day for turn in support.turns}
    if given and given not in own_days and _is_mentioned(support, given):
        return given
    return _day_spoken_of(support) or (given if given and given in own_days else support.turns[-1].day)


def until_of(support: Support) -> dt.date | None:
    """An end date must not be made up, since it takes the fact out of use."""
    given = support.claim.draft.until
    timed = any(value.kind in ("date", "weekday", "month") or value.unit == "seconds" for value in support.values)
    return given if given and timed and given >= support.turns[0].day else None


def _is_mentioned(support: Support, day: dt.date) -> bool:
    named = any(("date", day) in value.means | value.implies for value in support.values)
    return named or any(("date", day) in passage.passing_dates for passage in support.passages)


def _day_spoken_of(support: Support) -> dt.date | None:
    """The "yesterday" or "3 days ago" of a clause that holds the fact, or that stands alone in its sentence."""
    for remark in support.remarks:
        clause = remark.clause
        day = dates.past_day(clause.text, [term.value for term in clause.terms if term.value], remark.turn.day)
        if day and not _NOT_WHEN_IT_HAPPENED.search(clause.text):
            alone = sum(not term.inner for term in clause.terms) <= _TIME_TERMS
            if support.held_by(*(support.sentence_of(remark) if alone else [remark])) >= MOSTLY:
                return day
    return None
