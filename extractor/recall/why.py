"""Picking the one fact that a person means, and explaining it: its cited turns, its checks and its history."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import groupby
from typing import Self, get_args

from extractor.core import words
from extractor.core.errors import UsageError
from extractor.core.language import stem
from extractor.core.records import Fact, Gate, Role, Verdict
from extractor.core.shapes import Record
from extractor.core.terminal import count, one_line
from extractor.core.words import fold
from extractor.memory import changes, erasure, selection, store, usage, verdicts, word_index
from extractor.memory.selection import ANYWHERE, Visible
from extractor.recall.answers import describe, note_answer
from extractor.recall.keywords import LONGEST_QUERY, keywords

_MOST_LISTED = 10
_MOST_READ = 1000

_JOINT = re.compile(r"[ ._:/=,'-]{0,2}")  # between two highlighted words, this is highlighted too
_UNCHECKED = {
    "user": "none: you wrote, edited or took in this line",
    "synthesis": "none of its own: a dream drew it from other facts",
    "extracted": "unknown: it was read from learned.md, and this store has no record of its turns",
}

Mark = Callable[[str], str]


def pick_fact(
    db: sqlite3.Connection, id_or_words: str, *, prefer_current: bool = False, visible: Visible = ANYWHERE
) -> Fact:
    """The fact with this id, or the only one with all these words. Raises UsageError, listing the candidates.

    Similarity never picks, since `forget` acts on the answer. `prefer_current` lets an active fact beat the others.
    Words find only what is within `visible`.
    """
    asked = one_line(id_or_words.encode(errors="replace").decode())
    if not asked:
        raise UsageError("Name a fact by its id or by some of its words. `extractor recall QUERY` shows both.")
    if len(asked) > LONGEST_QUERY:
        raise UsageError(f"That is over {LONGEST_QUERY:,} characters. Name the fact by its id or by a few words.")
    every_word = words.terms(asked)
    terms = keywords(asked) or every_word
    found = [fact for fact in selection.with_id_starting(db, asked.lower()) if fact.id not in visible.hidden.facts]
    found = found or word_index.matching(db, terms, "AND", visible, _MOST_READ)
    found = [fact for fact in found if words.terms(fact.statement) == every_word] or found
    if prefer_current:
        found = [fact for fact in found if fact.status == "active"] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{asked!r} fits more than one fact. Give more words, or one of the ids:{_listing(found)}")
    if run := erasure.forgotten_in(db, asked.lower()):
        raise UsageError(f"{asked} was forgotten in run {run}, so nothing is left of it.")
    if near := word_index.matching(db, terms, "OR", visible, _MOST_READ):
        raise UsageError(f"No fact has the id or all the words of {asked!r}. The nearest are:{_listing(near)}")
    raise UsageError(f"No fact has the id or the words {asked!r}. Look for it with `extractor recall --all QUERY`.")


def _listing(facts: list[Fact]) -> str:
    lines = [f"{fact.id}  {one_line(fact.statement)} ({fact.status})" for fact in facts[:_MOST_LISTED]]
    if len(facts) > _MOST_LISTED:
        lines.append("and more")
    return "".join(f"\n  {line}" for line in lines)


@dataclass(frozen=True, slots=True)
class Quote(Record):
    source: str
    quote: str
    role: Role
    at: datetime
    support: list[tuple[int, int]]  # the stretches that hold the fact's keywords, as offsets

    def highlighted(self, mark: Mark) -> str:
        pieces, done = [], 0
        for start, end in self.support:
            pieces += [self.quote[done:start], mark(self.quote[start:end])]
            done = end
        return "".join(pieces) + self.quote[done:]


@dataclass(frozen=True, slots=True)
class ShownVerdict(Record):
    judge: str
    support: str
    lasting: str
    basis: str
    rule: str
    reason: str

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(*(getattr(verdict, each.name) for each in fields(cls)))

    def __str__(self) -> str:
        found = f"support {self.support}, lasting {self.lasting}, basis {self.basis}, rule {self.rule}"
        return f"Verdict ({self.judge}): {self.reason} ({found})"


@dataclass(frozen=True, slots=True)
class Event(Record):
    at: str
    run: str
    command: str | None
    action: str
    detail: str

    def __str__(self) -> str:
        what = one_line(f"{self.action}: {self.detail}") if self.detail else self.action
        return f"  {self.at[:16].replace('T', ' ')} UTC  {what} ({self.command or 'run'} {self.run})"


@dataclass(frozen=True, slots=True)
class Explanation(Record):
    fact: Fact
    evidence: list[Quote]
    gates: list[Gate]  # those that it passed. One failed gate rejects a candidate, so it is all or none
    model: str | None
    verdict: ShownVerdict | None
    history: list[Event]
    replaced: list[Fact]
    replaced_by: Fact | None
    surfaced: int
    cited: int

    def render(self, mark: Mark = "«{}»".format) -> str:
        """`mark` highlights a piece of a quote."""
        lines = [f"{self.fact.id}  {describe(self.fact)}", ""]
        for each in self.evidence:
            lines.append(f"{each.source} {each.role}, {each.at:%Y-%m-%d %H:%M} UTC")
            lines += [f"    {line}" for line in each.highlighted(mark).splitlines()]
        if not self.evidence:
            lines.append("No turns are kept for it." + (f" It cites {self.fact.source!r}." if self.fact.source else ""))
        lines += ["", f"Gates passed: {', '.join(self.gates) or _UNCHECKED[self.fact.origin]}"]
        lines += [f"Model: {self.model}"] if self.model else []
        lines += [str(self.verdict)] if self.verdict else []
        lines += [f"Replaced: {fact.id}  {describe(fact)}" for fact in self.replaced]
        lines += [f"Replaced by: {self.replaced_by.id}  {describe(self.replaced_by)}"] if self.replaced_by else []
        lines += [f"Surfaced: {self.surfaced:,}, cited: {self.cited:,}", "History:"]
        return "\n".join([*lines, *map(str, self.history)])


def why(db: sqlite3.Connection, id_or_words: str, visible: Visible = ANYWHERE) -> Explanation:
    """The fact is counted as surfaced."""
    fact = pick_fact(db, id_or_words, prefer_current=True, visible=visible)
    history, hidden = list(_history(db, fact)), visible.hidden
    evidence = [each for each in store.evidence(db, fact.id) if not hidden.cites(each.source)]
    successor = None if fact.superseded_by in hidden.facts else fact.superseded_by
    surfaced, cited = usage.counts(db, fact.id).get(fact.id, (0, 0))
    note_answer(db, [fact])
    return Explanation(
        fact=fact,
        evidence=[Quote(each.source, each.quote, each.role, each.at, _support(fact, each.quote)) for each in evidence],
        gates=list(get_args(Gate)) if evidence and fact.origin == "extracted" else [],
        model=_model(db, history),
        verdict=ShownVerdict.of(verdict) if (verdict := verdicts.of(db, fact.id)) else None,
        history=history,
        replaced=[each for each in selection.replaced_by(db, fact.id) if each.id not in hidden.facts],
        replaced_by=store.get(db, successor) if successor else None,
        surfaced=surfaced,
        cited=cited,
    )


def _history(db: sqlite3.Connection, fact: Fact) -> Iterator[Event]:
    """Neighbouring changes with the same run and action make one event."""
    for (run, action), group in groupby(changes.history(db, fact.id), key=lambda change: (change.run, change.action)):
        steps = list(group)
        if action == "evidence":
            detail = count(len(steps), "cited turn")
        else:
            changed = [(step.before, step.after) for step in steps if step.target == "facts"]
            detail = "; ".join(_difference(before, after) for before, after in changed if before and after)
        yield Event(steps[0].at.isoformat(timespec="seconds"), run, changes.command_of(db, run), action, detail)


def _difference(before: store.Columns, after: store.Columns) -> str:
    shown = (name for name in after if name in store.FIELDS)
    return ", ".join(f"{name} {before[name] or 'none'} → {after[name] or 'none'}" for name in shown)


def _model(db: sqlite3.Connection, history: list[Event]) -> str | None:
    run = next((event.run for event in reversed(history) if event.action == "add"), None)
    row = db.execute("SELECT json_extract(details, '$.model') FROM runs WHERE id = ?", (run,)).fetchone()
    return row[0] if row else None


def _support(fact: Fact, quote: str) -> list[tuple[int, int]]:
    terms = keywords(f"{fact.statement} {fact.because or ''}")
    wanted = {stem(fold(word)) for term in terms for word in term.split()}
    spans: list[tuple[int, int]] = []
    for start, end in words.spans(quote):
        if stem(fold(quote[start:end])) in wanted:
            joins = spans and _JOINT.fullmatch(quote, spans[-1][1], start)
            spans.append((spans.pop()[0] if joins else start, end))
    return spans
