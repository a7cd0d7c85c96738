"""One value, as a set of readings."""

from dataclasses import dataclass
from typing import Literal

Reading = tuple[str, object]  # a dimension and an amount: ("seconds", 300), ("date", date(2026, 7, 15))
ValueKind = Literal["number", "identifier", "date", "time", "weekday", "month"]

_ONE_SIDED = ("unitless", "day of month")  # readings that only a vaguer value can bear out


@dataclass(frozen=True, slots=True)
class Value:
    kind: ValueKind
    text: str
    start: int
    end: int
    means: frozenset[Reading]  # any one of these bears it out
    implies: frozenset[Reading] = frozenset()  # what else it bears out: a date implies its weekday
    unit: str = ""  # the dimension of a quantity
    loose: bool = False  # "one", "second", "today": often a manner of speaking, so never demanded

    def bears_out(self, claimed: "Value") -> bool:
        if self.loose and not self.unit and claimed.unit:  # "the second line" is not "two weeks"
            return False
        # Two quantities that both have units must agree in them: 5 minutes is not 5 seconds.
        agreed = any(dimension not in _ONE_SIDED for dimension, _ in claimed.means & self.means)
        return agreed or not claimed.means.isdisjoint(self.implies)
