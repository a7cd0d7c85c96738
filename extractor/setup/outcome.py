"""What a set-up or a removal did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from extractor.core.errors import ExtractorError, explain


@dataclass(slots=True)
class Outcome:
    done: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    over_budget: bool = False  # the cap stopped a backfill

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One step's failure is reported, and the others go on."""
        try:
            yield
        except (ExtractorError, OSError) as error:
            self.errors.append(explain(error))
