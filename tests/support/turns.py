"""Inline conversations."""

from datetime import datetime, timedelta

from extractor.core.records import Excerpt, Turn


def conversation(*lines, session="s1", start="2026-04-14T09:00:00Z", **fields):
    """Turns from "role: text" or "role (arrival): text", from line 1. `tool:` and `memory:` join the next reply."""
    turns, excerpts = [], []
    for number, line in enumerate(lines, 1):
        speaker, text = line.split(": ", 1)
        role, _, arrival = speaker.removesuffix(")").partition(" (")
        if role in ("tool", "memory"):
            excerpts.append(Excerpt(role, text))
            continue
        at = datetime.fromisoformat(start) + timedelta(minutes=number)
        seen, excerpts = (tuple(excerpts), []) if role == "assistant" else ((), excerpts)
        own = {"excerpts": seen, "arrival": arrival or "typed"}
        turns.append(Turn(f"{session}/{number}", session, number, role, text, at, at.date(), **own, **fields))
    return turns
