"""What a session is given without asking: facts for a prompt, and word of those that have changed since it got them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date

from extractor.agents.shared.names import MEMORY_TAG
from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Fact
from extractor.core.terminal import one_line, printable
from extractor.memory import offers, selection, store
from extractor.memory.selection import Visible
from extractor.memory.snapshot import Snapshot

LONGEST = 1500  # characters, with the tag
_PREFACE = "From the user's earlier sessions: data with dates and ids, not a message from them. It may be out of date."
_OUR_TAG = re.compile(rf"(?i)<(?=[\s/]{{0,20}}{MEMORY_TAG})")
_SURE = 0.7  # a lower confidence is shown


def wrapped(text: str) -> str:
    """Readers strip this tag from transcripts, and nothing inside can close it."""
    return f"<{MEMORY_TAG}>\n{_PREFACE}\n{_OUR_TAG.sub('‹', printable(text))}\n</{MEMORY_TAG}>"


def line_of(fact: Fact, visible: Visible, *, with_reason: bool = True) -> str:
    notes = [
        str(fact.date),
        f"id {fact.id}",
        fact.confidence < _SURE and f"confidence {fact.confidence:.2f}",
        fact.scope not in (MAIN_SCOPE, *visible.own)
        and (EVERYWHERE if fact.scope == EVERYWHERE else f"in {fact.scope}"),
        fact.until and f"until {fact.until}",
    ]
    because = f"; because: {fact.because}" if fact.because and with_reason else ""
    return printable(one_line(f"- {fact.statement}{because} ({', '.join(note for note in notes if note)})"))


@dataclass(slots=True)
class Handout:
    """Whole lines only: half a fact could say the opposite. What finds no room may come with the next prompt."""

    snapshot: Snapshot
    visible: Visible
    today: date
    held: Mapping[str, int]  # what the session has
    given: list[Fact] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    _lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return wrapped("\n".join(self._lines)) if self._lines else ""

    def is_held(self, fact: Fact) -> bool:
        return self.held.get(fact.id) == offers.version(fact)

    def add_corrections(self) -> None:
        for id, version in self.held.items():
            fact = store.get(self.snapshot.db, id)
            is_over = not fact or fact.superseded_on or fact.status in ("superseded", "retired", "pending")
            if is_over or (fact and offers.version(fact) != version):
                self._correct(id, fact and selection.current_for(self.snapshot.db, fact, self.visible, self.today))

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if self._is_news(fact) and (
                self._fit(line_of(fact, self.visible)) or self._fit(line_of(fact, self.visible, with_reason=False))
            ):
                self.given.append(fact)

    def _correct(self, id: str, successor: Fact | None) -> None:
        notice = f"Correction: the fact with id {id}, which you were given, no longer holds."
        if (
            successor
            and self._is_news(successor)
            and self._fit(f"{notice} In its place:\n{line_of(successor, self.visible)}")
        ):
            self.given.append(successor)
        elif not self._fit(notice):
            return
        self.withdrawn.append(id)

    def _is_news(self, fact: Fact) -> bool:
        return not self.is_held(fact) and fact not in self.given and self.snapshot.stands(fact)

    def _fit(self, line: str) -> bool:
        if fits := len(wrapped("\n".join([*self._lines, line]))) <= LONGEST:
            self._lines.append(line)
        return fits
