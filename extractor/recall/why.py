"""Picking the one fact that a person means, and explaining it: its cited turns, its checks and its history."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, get_args

from extractor.core import words
from extractor.core.errors import UsageError
from extractor.core.language import UNSPACED, stem
from extractor.core.records import Evidence, Fact, Gate, Verdict
from extractor.core.terminal import count
from extractor.core.words import fold
from extractor.memory import changes, erasure, selection, store, usage, verdicts, word_index
from extractor.memory.selection import ANYWHERE, Visible
from extractor.recall.answers import describe, note_answer
from extractor.recall.keywords import LONGEST_QUERY, keywords

_MOST_LISTED = 10
_MOST_READ = 1000

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_JOINT = re.compile(r"[ ._:/=,'-]{0,2}")  # between two highlighted words, this is highlighted too
_UNCHECKED = {
    "user": "none: you wrote, edited or took in this line",
    "synthesis": "none of its own: a dream drew it from other facts",
    "extracted": "unknown: it was read from learned.md, and this store has no record of its turns",
}
_OF_A_VERDICT = ("judge", "support", "lasting", "basis", "rule", "reason")

Mark = Callable[[str], str]


def pick_fact(
    db: sqlite3.Connection, id_or_words: str, *, prefer_current: bool = False, visible: Visible = ANYWHERE
) -> Fact:
    """The fact with this id, or the only one with all these words. Raises UsageError, listing the candidates.

    Similarity never picks, since `forget` acts on the answer. `prefer_current` lets an active fact beat the others.
    Words find only what is within `visible`.
    """
    asked = " ".join(id_or_words.encode(errors="replace").decode().split())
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
    lines = [f"{fact.id}  {' '.join(fact.statement.split())} ({fact.status})" for fact in facts[:_MOST_LISTED]]
    if len(facts) > _MOST_LISTED:
        lines.append("and more")
    return "".join(f"\n  {line}" for line in lines)


class Event(NamedTuple):
    at: str
    run: str
    command: str | None
    action: str
    detail: str


@dataclass(frozen=True, slots=True)
class Explanation:
    fact: Fact
    evidence: list[Evidence]
    model: str | None
    verdict: Verdict | None
    history: list[Event]
    replaced: list[Fact]
    replaced_by: Fact | None
    surfaced: int
    cited: int

    @property
    def gates(self) -> tuple[Gate, ...]:
        """Those that it passed. One failed gate rejects a candidate, so it is all or none."""
        return get_args(Gate) if self.evidence and self.fact.origin == "extracted" else ()

    def to_json(self) -> dict[str, Any]:
        evidence = [
            {"source": each.source, "quote": each.quote, "role": each.role, "at": each.at.isoformat()}
            | {"support": _support(self.fact, each.quote)}
            for each in self.evidence
        ]
        return {
            "fact": self.fact.to_json(),
            "evidence": evidence,
            "gates": list(self.gates),
            "model": self.model,
            "verdict": self.verdict and {name: getattr(self.verdict, name) for name in _OF_A_VERDICT},
            "history": [event._asdict() for event in self.history],
            "replaced": [fact.to_json() for fact in self.replaced],
            "replaced_by": self.replaced_by and self.replaced_by.to_json(),
            "surfaced": self.surfaced,
            "cited": self.cited,
        }

    def render(self, mark: Mark = "«{}»".format) -> str:
        """`mark` highlights a piece of a quote."""
        lines = [f"{self.fact.id}  {describe(self.fact)}", ""]
        for each in self.evidence:
            lines.append(f"{each.source} {each.role}, {each.at:%Y-%m-%d %H:%M} UTC")
            lines += [f"    {line}" for line in _highlight(self.fact, each.quote, mark).splitlines()]
        if not self.evidence:
            lines.append("No turns are kept for it." + (f" It cites {self.fact.source!r}." if self.fact.source else ""))
        lines += ["", f"Gates passed: {', '.join(self.gates) or _UNCHECKED[self.fact.origin]}"]
        lines += [f"Model: {self.model}"] if self.model else []
        if verdict := self.verdict:
            found = ", ".join(f"{name} {getattr(verdict, name)}" for name in _OF_A_VERDICT[1:-1])
            lines.append(f"Verdict ({verdict.judge}): {verdict.reason} ({found})")
        lines += [f"Replaced: {fact.id}  {describe(fact)}" for fact in self.replaced]
        lines += [f"Replaced by: {self.replaced_by.id}  {describe(self.replaced_by)}"] if self.replaced_by else []
        lines += [f"Surfaced: {self.surfaced:,}, cited: {self.cited:,}", "History:"]
        return "\n".join([*lines, *map(_history_line, self.history)])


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
        evidence=evidence,
        model=_model(db, history),
        verdict=verdicts.of(db, fact.id),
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


def _history_line(event: Event) -> str:
    what = " ".join(f"{event.action}: {event.detail}".split()) if event.detail else event.action
    return f"  {event.at[:16].replace('T', ' ')} UTC  {what} ({event.command or 'run'} {event.run})"


def _model(db: sqlite3.Connection, history: list[Event]) -> str | None:
    run = next((event.run for event in reversed(history) if event.action == "add"), None)
    row = db.execute("SELECT json_extract(details, '$.model') FROM runs WHERE id = ?", (run,)).fetchone()
    return row[0] if row else None


def _support(fact: Fact, quote: str) -> list[tuple[int, int]]:
    """The stretches of a quote that hold the fact's keywords, as offsets."""
    terms = keywords(f"{fact.statement} {fact.because or ''}")
    wanted = {stem(fold(word)) for term in terms for word in term.split()}
    spans: list[tuple[int, int]] = []
    for word in _WORD.finditer(quote):
        if stem(fold(word[0])) in wanted:
            joins = spans and _JOINT.fullmatch(quote, spans[-1][1], word.start())
            spans.append((spans.pop()[0] if joins else word.start(), word.end()))
    return spans


def _highlight(fact: Fact, quote: str, mark: Mark) -> str:
    pieces, done = [], 0
    for start, end in _support(fact, quote):
        pieces += [quote[done:start], mark(quote[start:end])]
        done = end
    return "".join(pieces) + quote[done:]
