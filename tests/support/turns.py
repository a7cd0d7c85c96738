"""Inline conversations."""

from datetime import datetime, timedelta

from extractor.core.records import Excerpt, Turn


def conversation(*lines, session="s1", start="2026-04-14T09:00:00Z", **fields):
    """Turns from "role: text" lines, numbered from 1. A `tool:` or `memory:` line joins the next assistant turn."""
    turns, excerpts = [], []
    for number, line in enumerate(lines, 1):
        role, text = line.split(": ", 1)
        if role in ("tool", "memory"):
            excerpts.append(Excerpt(role, text))
            continue
        at = datetime.fromisoformat(start) + timedelta(minutes=number)
        seen, excerpts = (tuple(excerpts), []) if role == "assistant" else ((), excerpts)
        turns.append(Turn(f"{session}/{number}", session, number, role, text, at, at.date(), excerpts=seen, **fields))
    return turns
