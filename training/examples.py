"""Reads the labelled examples. README.md has their format."""

import datetime as dt
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from extractor.core.records import Excerpt, Turn
from extractor.propose.local.sentences import Sentence, exchanges, sentences_of

_HERE = Path(__file__).parent
_SPEAKER = re.compile(r"^=== (user|assistant after tools|assistant) *\n", re.MULTILINE)
_WHEN = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)


class Label(NamedTuple):
    grade: str
    kind: str


class Session(NamedTuple):
    sentences: list[Sentence]
    labels: dict[str, Label]  # by the sentence's text


class MarkedLine(NamedTuple):
    label: str
    text: str
    predicate: tuple[int, int] | None


def sessions() -> Iterator[Session]:
    for path in sorted((_HERE / "sessions").glob("*.txt")):
        for text in path.read_text(encoding="utf-8").split("=== session\n")[1:]:
            yield read_session(text, path.name)


def read_session(text: str, name: str) -> Session:
    chat, _, listed = text.partition("=== worth keeping\n")
    pieces = _SPEAKER.split(chat)[1:]
    turns = [_turn(line, *said) for line, said in enumerate(zip(pieces[::2], pieces[1::2], strict=True), 1)]
    sentences = sentences_of(exchanges(turns))
    labelled = (line.split(" ", 2) for line in listed.splitlines() if line)
    labels = {sentence: Label(*label) for *label, sentence in labelled}
    if lost := labels.keys() - {each.text for each in sentences}:
        raise ValueError(f"{name} has a label for {min(lost)!r}, which is no sentence of its session.")
    return Session(sentences, labels)


def _turn(line: int, speaker: str, text: str) -> Turn:
    excerpts = (Excerpt("tool", ""),) if speaker.endswith("tools") else ()
    role = "user" if speaker == "user" else "assistant"
    return Turn(str(line), "session", line, role, text.strip(), _WHEN, _WHEN.date(), excerpts=excerpts)


def lines() -> Iterator[MarkedLine]:
    for line in (_HERE / "lines.txt").read_text(encoding="utf-8").splitlines():
        label, _, marked = line.partition(": ")
        start, end = marked.find("⟦"), marked.find("⟧") - 1
        yield MarkedLine(label, marked.replace("⟦", "").replace("⟧", ""), (start, end) if start >= 0 else None)
