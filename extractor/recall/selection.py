"""Which facts a question is about, before any word is compared."""

import logging
import sqlite3
from dataclasses import dataclass
from datetime import date

log = logging.getLogger(__name__)

_MOST_SCOPES_NAMED = 20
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
class Selection:
    scope: str | None = None
    as_of: date | None = None
    everything: bool = False  # superseded, expired and archived facts too

    def condition(self, today: date) -> tuple[str, dict[str, object]]:
        """A WHERE clause on `facts`, and its values."""
        clauses = [_EVER_TRUE if self.everything else _TRUE_THEN if self.as_of else CURRENT]
        clauses += [_BEGUN] if self.as_of else []
        clauses += ["scope = :scope"] if self.scope else []
        return " AND ".join(clauses), {"day": str(self.as_of or today), "today": str(today), "scope": self.scope}


def find_scope(db: sqlite3.Connection, name: str) -> str:
    """The scope that a person means: `shop` will do for `acme/shop`. An unknown one is warned of, and kept."""
    name = name.encode(errors="replace").decode().strip()
    if db.execute("SELECT 1 FROM facts WHERE scope = ?", (name,)).fetchone():
        return name
    scopes: list[str] = [scope for (scope,) in db.execute("SELECT DISTINCT scope FROM facts ORDER BY scope")]
    alike = [scope for scope in scopes if f"/{scope}".casefold().endswith(f"/{name}".casefold())]
    if len(alike) == 1:
        return alike[0]
    known = ", ".join((alike or scopes)[:_MOST_SCOPES_NAMED]) or "none yet"
    log.warning("No fact has the scope %r. The scopes are: %s.", name, known)
    return name
