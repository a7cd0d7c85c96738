"""Today's and recent spend, and where that leads in a month."""

from datetime import date, timedelta
from typing import NamedTuple

from extractor.budget.ledger import Ledger
from extractor.core import clock

RECENT_DAYS = 7
MONTH_DAYS = 30


class Summary(NamedTuple):
    recent: dict[date, int]  # oldest first, ending today
    month: int  # spent in the last 30 days
    projection: int  # for the next 30
    unsettled: int  # the part of today's spend that is reservations, not bills


def summarize(ledger: Ledger) -> Summary:
    today = ledger.today()
    month = {day: ledger.spent(day) for day in clock.days_between(today - timedelta(days=MONTH_DAYS - 1), today)}
    # Days before the first spend would only thin the average of a new workspace.
    first = next((day for day, spent in month.items() if spent), today)
    total = sum(month.values())
    return Summary(
        recent=dict(list(month.items())[-RECENT_DAYS:]),
        month=total,
        projection=total * MONTH_DAYS // ((today - first).days + 1),
        unsettled=ledger.unsettled(),
    )
