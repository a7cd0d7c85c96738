"""One file for each agent, named as the agent's is. It sets `CASE`, which test_every_agent.py is run on."""

import shutil
import uuid
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import NamedTuple

SAMPLES = Path(__file__).parent.parent / "samples"
EARLIER_SAMPLES = SAMPLES.parent.parent / "samples"  # which other tests use too
PROJECT = "/home/user/proj"


class Case(NamedTuple):
    """Each function is given a home folder, and writes where the agent does."""

    sample: Callable[[Path], object]  # what the real program wrote, if it could be run
    day: date  # of the sample, in UTC
    typed: list[str]  # all of the person's turns in the sample, in order
    replies: list[str]  # some of the assistant's
    # Phrases in the sample's bytes that no turn may hold. None where the agent has no such thing.
    injected: list[str] | None
    undone: list[str] | None
    subagent: list[str] | None
    # Writes one session in PROJECT on 2026-04-14, from "user: …" and "assistant: …" lines. Given more lines, it adds
    # them as the agent would: by appending, or by writing everything again.
    write: Callable[[Path, list[str]], object]
    # Writes a session of that day, with a person's words, as a later version might. Returns the file.
    write_unknown: Callable[[Path], Path]
    scope: str = "proj"


def copy_of(folder):
    return lambda home: shutil.copytree(folder, home, dirs_exist_ok=True)


def stamped(lines):
    """Each line's id, time, role and text."""
    for number, line in enumerate(lines, 1):
        yield str(uuid.UUID(int=number)), f"2026-04-14T09:{number:02}:00.000Z", *line.split(": ", 1)
