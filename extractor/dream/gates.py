"""Whether the model steps may run. Each gate returns why not, if they may not."""

from extractor.collect.progress import Progress
from extractor.core import locks
from extractor.core.terminal import count
from extractor.dream.night import Night
from extractor.dream.signals import is_recent


def first_shut(night: Night) -> str | None:
    return _time_gate(night) or _activity_gate(night) or _queue_gate(night)


def _time_gate(night: Night) -> str | None:
    signals, settings = night.signals, night.settings
    if signals.last_success and is_recent(signals.last_success, signals, settings):
        return f"time gate: the model steps last succeeded less than {settings.hours_between:g} hours ago"
    return None


def _activity_gate(night: Night) -> str | None:
    settings, changed = night.settings, len(night.signals.changed)
    if settings.every_night or changed >= settings.changed_facts or night.signals.quiet_days >= settings.quiet_days:
        return None
    return (
        f"activity gate: {count(changed, 'new or changed fact')}; it takes {settings.changed_facts}, "
        f"or a memory unchanged for {count(settings.quiet_days, 'day')}"
    )


def _queue_gate(night: Night) -> str | None:
    if night.plan.after_extraction and Progress(night.db).backlog("pending"):
        return "queue gate: turns wait to be extracted, and the budget goes to them first"
    if not night.plan.dry_run and any(locks.is_held(night.workspace, lock) for lock in (locks.RUN, locks.QUEUE)):
        return "queue gate: an extraction is running or waiting"
    return None
