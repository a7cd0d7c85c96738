"""Counts of what a reading skipped, by day, in a form that survives stopping and reading on."""

from extractor.collect.messages import UNDATED, Skips

Counts = dict[int, Skips]  # a day is present if it has a turn or a skip


class Tally:
    """Lines after the bookmark are read again next time, so their counts are held apart until it moves."""

    def __init__(self, settled: Counts) -> None:
        self.settled = settled
        self._recent: Counts = {}
        self._undated: Skips = {}

    def add(self, day: int, reason: str, line: int) -> None:
        _add(self._recent.setdefault(day, {}), reason, 1, line)

    def add_undated(self, day: int, reason: str, line: int) -> None:
        """A line whose time cannot be read lies between two that can, so it counts on the days of both."""
        _add(self._undated, reason, 1, line)
        if day != UNDATED:
            self.add(day, reason, line)

    def same_day(self) -> None:
        self._undated.clear()

    def new_day(self, day: int) -> None:
        _merge(self._recent, {day: self._undated})
        self._undated = {}

    def settle(self) -> None:
        _merge(self.settled, self._recent)
        self._recent = {}

    def total(self) -> Counts:
        total: Counts = {}
        _merge(total, self.settled)
        _merge(total, self._recent)
        return total or ({UNDATED: self._undated} if self._undated else {})


def _add(skips: Skips, reason: str, count: int, line: int) -> None:
    before = skips.get(reason)
    skips[reason] = (before[0] + count, before[1]) if before else (count, line)


def _merge(into: Counts, counts: Counts) -> None:
    for day, skips in counts.items():
        merged = into.setdefault(day, {})
        for reason, (count, line) in skips.items():
            _add(merged, reason, count, line)
