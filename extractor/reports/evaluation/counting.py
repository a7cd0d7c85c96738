"""What the measurements count with: shares, and the cases that went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Share:
    count: int = 0
    of: int = 0

    def add(self, counted: bool) -> bool:
        self.count += counted
        self.of += 1
        return counted

    @property
    def rate(self) -> float | None:
        return round(self.count / self.of, 4) if self.of else None

    def to_json(self) -> dict[str, Any]:
        return {"rate": self.rate, "count": self.count, "of": self.of}

    def __str__(self) -> str:
        return f"{self.count / self.of:.1%} ({self.count} of {self.of})" if self.of else "none to count"


@dataclass(frozen=True, slots=True)
class Miss:
    kind: str
    label: str  # the id of a labelled fact, case or session
    text: str

    def __str__(self) -> str:
        return f"  {self.kind} [{self.label}] {self.text}"


def with_misses(lines: Sequence[str], misses: Sequence[Miss]) -> str:
    return "\n".join([*lines, "Misses:", *map(str, misses)] if misses else lines)
