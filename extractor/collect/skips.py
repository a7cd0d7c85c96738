"""Counts of what a reading skipped, by day and reason, in a form that survives stopping and reading on."""

UNDATED = 0  # in place of a day's ordinal

# The reasons that a scan also warns of. The others are scaffolding, which is only counted.
TOO_LONG = "line over 16 MiB"
BROKEN = "broken line"
OTHER_ENCODING = "line in another encoding"
CODE_PAGE = "line in an unknown code page"
UNKNOWN_RECORD = "record of unknown type"
BAD_TIME = "unreadable timestamp"
LARGE_JOURNAL = "journal over 1 MiB"

Skips = dict[str, tuple[int, int]]  # reason: how many, and the line of the first
SkipsByDay = dict[int, Skips]  # a day is present if it has a turn or a skip


class Tally:
    """Lines after the bookmark are read again next time, so their counts are held apart until it moves."""

    def __init__(self, settled: SkipsByDay) -> None:
        self.settled = settled  # of the lines before the bookmark
        self._recent: SkipsByDay = {}
        self._undated: Skips = {}  # since the last timestamp

    def add(self, day: int, reason: str, line: int) -> None:
        add_skips(self._recent.setdefault(day, {}), reason, 1, line)

    def add_undated(self, day: int, reason: str, line: int) -> None:
        """A line whose time cannot be read lies between two that can, so it counts on the days of both."""
        add_skips(self._undated, reason, 1, line)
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

    def total(self) -> SkipsByDay:
        total: SkipsByDay = {}
        _merge(total, self.settled)
        _merge(total, self._recent)
        return total or ({UNDATED: self._undated} if self._undated else {})


def add_skips(skips: Skips, reason: str, count: int, line: int) -> None:
    earlier, first_line = skips.get(reason, (0, line))
    skips[reason] = earlier + count, min(first_line, line)


def _merge(into: SkipsByDay, more: SkipsByDay) -> None:
    for day, skips in more.items():
        merged = into.setdefault(day, {})
        for reason, (count, line) in skips.items():
            add_skips(merged, reason, count, line)
