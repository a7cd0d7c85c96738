"""What a scan found, and what it has to say about what it could not read."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from extractor.collect.jobs import BAD_TIME, BROKEN, TOO_LONG, UNKNOWN_RECORD, Skips
from extractor.core.terminal import count

_NAMED_FILES = 10
_TROUBLES = {
    BROKEN: ("line", "not valid JSON, and skipped", "Mend or remove such lines; the rest was read."),
    TOO_LONG: ("line", "over the limit of 16 MiB, and skipped", "The rest was read."),
    BAD_TIME: ("timestamp", "unreadable or ambiguous, so the time before stands in", "Write times like 2026-04-14T09:00:00Z."),
    UNKNOWN_RECORD: ("record", "of an unknown type or shape, and left unread", "Upgrade Dreaming Extractor, which reads the file again."),
}  # fmt: skip


@dataclass(slots=True)
class Scan:
    looked_in: list[Path]
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    days: list[date] = field(default_factory=list)  # those in range that have turns
    unfinished_days: set[date] = field(default_factory=set)  # those with records that a later version may read

    def describe(self) -> str:
        looked = f"Looked in {', '.join(map(str, self.looked_in))}."
        skipped = ", ".join(f"{reason} ({number:,})" for reason, number in self.skipped.most_common() if number)
        return f"{looked} Skipped: {skipped}." if skipped else f"{looked} Nothing was skipped."


def describe_troubles(by_file: dict[str, Skips], reasons: tuple[str, ...]) -> list[str]:
    messages = []
    for path, skips in sorted(by_file.items()):
        for reason in reasons:
            if reason in skips:
                (number, line), (noun, what, fix) = skips[reason], _TROUBLES[reason]
                messages.append(f"{path}, line {line}: {count(number, noun)} {what}. {fix}")
    return at_most_a_few(messages)


def describe_unknown(path: str, found: str) -> str:
    return (
        f"{path} is in an unknown format: {found}. The formats are those of OpenClaw, Claude Code, Codex and pi, "
        'and JSON Lines of {"role", "content"}.'
    )


def at_most_a_few(messages: list[str]) -> list[str]:
    more = len(messages) - _NAMED_FILES
    return [*messages[:_NAMED_FILES], f"{more:,} more files have such problems."] if more > 1 else messages
