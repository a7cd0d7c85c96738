"""What a dream is asked to do."""

from dataclasses import dataclass
from datetime import date

from extractor.core.errors import UsageError

COMMAND = "dream"  # in the runs' records, and as the purpose of its calls
MODES = LUCID, LATE_REM, EARLY_REM, NREM = "lucid", "late-rem", "early-rem", "nrem"


@dataclass(frozen=True, slots=True)
class Plan:
    force: bool = False
    dry_run: bool = False
    no_model: bool = False
    mode: str | None = None
    topic: str | None = None
    as_of: date | None = None
    timeout: float | None = None
    after_extraction: bool = False

    def __post_init__(self) -> None:
        if self.topic and self.mode not in (None, LUCID):
            raise UsageError(f"--topic makes a lucid dream, so it cannot go with --mode {self.mode}.")
