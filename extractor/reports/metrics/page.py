"""The metrics as one HTML file that needs no network."""

import base64
import hashlib
import sqlite3
from collections import Counter
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from extractor.core import files, money
from extractor.core.errors import UsageError
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.terminal import printable
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.reports.metrics import report
from extractor.reports.metrics.charts import charts
from extractor.reports.metrics.measures import RETIRE_COMMAND, Metrics

_MOST_QUOTES = 12  # as many as one citation holds; `why` shows all of a fact that is often repeated
_PRIVATE = 0o600  # it quotes conversations


def write_page(workspace: Workspace, db: sqlite3.Connection, metrics: Metrics, problems: list[str], path: Path) -> None:
    _check_path(workspace, path)
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = _asset("page.js")
    html = templates.from_string(_asset("page.html")).render(
        metrics=metrics,
        problems=problems,
        charts=charts(metrics.tally),
        facts=_facts(db, metrics),
        report=report,
        spent=money.show(metrics.spent),
        retire_command=RETIRE_COMMAND,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files.replace_file(path, printable(html).encode(), mode=_PRIVATE)


def _check_path(workspace: Workspace, path: Path) -> None:
    ours = (workspace.learned, workspace.instincts, workspace.store, workspace.root / SETTINGS_NAME)
    if path.is_dir() or path.resolve() in {each.resolve() for each in ours} or (path.exists() and not path.is_file()):
        raise UsageError(f"The page cannot replace {path}. Give --html a file of its own, like metrics.html.")


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _facts(db: sqlite3.Connection, metrics: Metrics) -> list[dict[str, Any]]:
    """Newest first. The script makes elements only for those on show, so their number matters little."""
    tally = metrics.tally
    surfaced = Counter(each.fact_id for each in tally.surfaced)
    return [
        fact.to_json()
        | {
            "cited": metrics.citations[fact.id],
            "surfaced": surfaced[fact.id],
            "flagged": fact.id in tally.flagged,
            "quotes": [(each.source, each.role, each.quote) for each in store.evidence(db, fact.id)[:_MOST_QUOTES]],
        }
        for fact in sorted(tally.facts, key=lambda fact: fact.day)[::-1]
    ]
