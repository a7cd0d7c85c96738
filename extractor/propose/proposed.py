"""What every way of proposing facts hands to the checks."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Proposed:
    facts: list[object]  # unchecked, in the shape that `--facts` takes
    covers: tuple[str, ...]  # the keys of the turns that are now finished
    answers: tuple[int, ...] = ()  # the stored answers that this uses up
    parts: tuple[tuple[str, int, int], ...] = ()  # finished parts of long turns: key, which part, of how many
    failed: tuple[str, ...] = ()  # the keys of the turns that this run gives up on
    failure: str = ""  # and why
