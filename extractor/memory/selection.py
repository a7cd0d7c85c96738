"""Which facts a question is about, by scope and by day, and the queries that answer from them."""

import json
from dataclasses import dataclass
from datetime import date

from extractor.collect.sources.exclusion import Excluded

CURRENT = "status = 'active' AND coalesce(until >= :day, TRUE)"
_BEGUN = "min(date, day) <= :day"  # "we moved in March", said in December, is of March; a plan is of the day it is made
# An archived fact counts if we know when it ended. A merged one is left to the fact that took it in.
_ENDED = "status = 'archived' AND (superseded_on NOT NULL OR until < :today AND superseded_by IS NULL)"
_TRUE_THEN = (
    f"(status IN ('active', 'superseded') OR {_ENDED}) "
    "AND coalesce(superseded_on > :day, TRUE) AND coalesce(until >= :day, TRUE)"
)
_EVER_TRUE = "status IN ('active', 'superseded', 'archived')"


@dataclass(frozen=True, slots=True)
class Visible:
    """The facts that may be shown in one place."""

    scopes: tuple[str, ...] | None = None  # None: all
    hidden: Excluded = Excluded()  # noqa: RUF009 (it is frozen)
    own: tuple[str, ...] = ()  # the names of the project or agent at hand
    numbers: tuple[int, ...] = ()  # of facts from other scopes that hold here too

    def condition(self) -> tuple[str, dict[str, object]]:
        clauses = ["facts.id NOT IN (SELECT value FROM json_each(:hidden))" if self.hidden.facts else "TRUE"]
        if self.scopes is not None:
            clauses.append(
                "(scope IN (SELECT value FROM json_each(:scopes)) "
                "OR facts.number IN (SELECT value FROM json_each(:also)))"
            )
        values = {"hidden": sorted(self.hidden.facts), "scopes": self.scopes, "also": self.numbers}
        return " AND ".join(clauses), {name: json.dumps(value) for name, value in values.items()}


ANYWHERE = Visible()


@dataclass(frozen=True, slots=True)
class Selection:
    visible: Visible = ANYWHERE
    as_of: date | None = None
    everything: bool = False  # superseded, expired and archived facts too

    def condition(self, today: date) -> tuple[str, dict[str, object]]:
        """A WHERE clause on `facts`, and its values."""
        clauses = [_EVER_TRUE if self.everything else _TRUE_THEN if self.as_of else CURRENT]
        clauses += [_BEGUN] if self.as_of else []
        within, values = self.visible.condition()
        return " AND ".join([*clauses, within]), values | {"day": str(self.as_of or today), "today": str(today)}
