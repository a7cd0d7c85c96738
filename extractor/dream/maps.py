"""staleness-map.md and gap-map.md. A fact's words stand only on lines that also hold its id."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path

from extractor.core import files
from extractor.core.workspace import Workspace
from extractor.dream.decay import BASES, Rated
from extractor.dream.findings import Finding
from extractor.memory.markdown.escaping import escape

STALENESS_MAP, GAP_MAP = "staleness-map.md", "gap-map.md"


def write_maps(
    workspace: Workspace,
    today: date,
    rated: Sequence[Rated],
    findings: Sequence[Finding],
    related: Mapping[str, Sequence[str]],
) -> None:
    _write(workspace.private / STALENESS_MAP, _staleness(today, rated, related))
    _write(workspace.private / GAP_MAP, _gaps(workspace, today, findings))


def _write(path: Path, lines: Iterable[str]) -> None:
    content = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    if not path.exists() or path.read_bytes() != content:
        files.replace_file(path, content)


def _staleness(today: date, rated: Sequence[Rated], related: Mapping[str, Sequence[str]]) -> Iterator[str]:
    yield f"# Staleness map\n\nEvery fact in learned.md as of {today}, worst first.\n"
    yield "| Id | Freshness | Standing | Last said or used | Fact | Related |\n|---|---|---|---|---|---|"
    for fact in sorted(rated, key=lambda fact: (BASES[fact.freshness], fact.standing, fact.seen)):
        text, others = escape(fact.statement), " ".join(related.get(fact.id, ()))
        yield f"| {fact.id} | {fact.freshness} | {fact.standing:.2f} | {fact.seen} | {text} | {others} |"


def _gaps(workspace: Workspace, today: date, findings: Sequence[Finding]) -> Iterator[str]:
    yield f"# Gap map\n\nAs of {today}."
    if not findings:
        yield "No findings."
        return
    yield "Each Action clears its finding. Where a fact no longer holds, write `archive` in place of `confirm`."
    where = shlex.quote(str(workspace.root))
    for severity, group in groupby(findings, key=lambda finding: finding.severity):
        yield f"\n## {severity}\n"
        for _, kind, fact, problem, answer in group:
            yield f"- {kind} {fact.id}: {escape(fact.statement)}\n  {problem}"
            yield f"  **Action**: `extractor review {answer} {fact.id} --workspace {where}`"
