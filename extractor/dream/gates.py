"""Whether the model steps may run. Each function returns why not, if they may not."""

import sqlite3

from extractor.collect.progress import Progress
from extractor.core import locks
from extractor.core.dream_settings import DreamSettings
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.dream.plan import Plan
from extractor.dream.signals import Signals, is_recent


def time_gate(signals: Signals, settings: DreamSettings) -> str | None:
    if signals.last_success and is_recent(signals.last_success, signals, settings):
        return f"time gate: the model steps last succeeded less than {settings.hours_between:g} hours ago"
    return None


def activity_gate(signals: Signals, settings: DreamSettings) -> str | None:
    if (
        settings.every_night
        or len(signals.changed) >= settings.changed_facts
        or signals.quiet_days >= settings.quiet_days
    ):
        return None
    return (
        f"activity gate: {count(len(signals.changed), 'new or changed fact')}; it takes {settings.changed_facts}, "
        f"or a memory unchanged for {count(settings.quiet_days, 'day')}"
    )


def queue_gate(workspace: Workspace, db: sqlite3.Connection, plan: Plan) -> str | None:
    if plan.after_extraction and Progress(db).backlog("pending"):
        return "queue gate: turns wait to be extracted, and the budget goes to them first"
    if not plan.dry_run and (locks.is_held(workspace, locks.RUN) or locks.is_held(workspace, locks.QUEUE)):
        return "queue gate: an extraction is running or waiting"
    return None
