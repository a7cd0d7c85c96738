"""When a fact happened. The cited turns decide, never the clock or the model."""

import datetime as dt

from extractor.verify.support import Support
from extractor.verify.text import dates


def date_of(support: Support) -> dt.date:
    """The given date if the cited turns bear it out, else the day that they speak of, else their own."""
    given, own_days = support.claim.draft.date, {turn.day for turn in support.turns}
    if given and given not in own_days and _is_mentioned(support, given):
        return given
    return _day_spoken_of(support) or (given if given in own_days and given else support.turns[-1].day)


def until_of(support: Support) -> dt.date | None:
    """An end date must not be made up, since it takes the fact out of use."""
    given = support.claim.draft.until
    values = [mention.term.value for passage in support.passages for mention in passage.values if mention.term.value]
    timed = any(value.kind in ("date", "weekday", "month") or value.unit == "seconds" for value in values)
    return given if given and timed and given >= support.turns[0].day else None


def _is_mentioned(support: Support, day: dt.date) -> bool:
    values = [mention.term.value for passage in support.passages for mention in passage.values if mention.term.value]
    named = any(("date", day) in value.means | value.implies for value in values)
    return named or any(("date", day) in passage.passing_dates for passage in support.passages)


def _day_spoken_of(support: Support) -> dt.date | None:
    """The "yesterday" or "3 days ago" of a clause that holds the fact, or that stands alone beside one."""
    for turn in support.turns:
        remarks = support.session.passage(turn).remarks
        holding = {r.sentence for r in remarks if not support.claimed.isdisjoint(r.clause.terms)}
        for remark in (each for each in remarks if each.sentence in holding):
            alone = (
                not remark.clause.topic
                - {t.key for t in remark.clause.terms if t.value or t.inner}
                - {"yesterday", "ago"}
            )
            share = support.rests_on(
                lambda each: each is remark or (alone and each.turn is turn and each.sentence == remark.sentence)
            )  # noqa: B023
            if share >= 0.5 and (
                day := dates.past_day(remark.clause.text, [t.value for t in remark.clause.terms if t.value], turn.day)
            ):
                return day
    return None
