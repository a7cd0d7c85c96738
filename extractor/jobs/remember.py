"""Takes in a fact or a correction at once: from the person, or from an agent that quotes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

from extractor.collect.conversation.off_record import without_private
from extractor.collect.redact import holds_secret, redact
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, runs
from extractor.core.errors import ExtractorError, UsageError
from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Candidate, Evidence, Fact, Rejection, Turn, Verdict
from extractor.core.settings import TEMPORAL_UPDATE
from extractor.core.shapes import Record
from extractor.core.words import squash
from extractor.jobs.reviewing import relations_of
from extractor.memory import store, verdicts
from extractor.memory.editor import Editor
from extractor.memory.exclusion import excluded
from extractor.memory.markdown import lines
from extractor.memory.markdown.escaping import escape
from extractor.memory.memory import Memory
from extractor.memory.selection import Visible
from extractor.recall.answers import describe
from extractor.recall.scopes import ALL_SCOPES, find_scope, visible_from
from extractor.recall.why import pick_fact
from extractor.verify import passages
from extractor.verify.admit import admit, settle_approved
from extractor.verify.decide import CEILINGS, Accepted, decide
from extractor.verify.draft import MAX_OBJECT, MAX_QUOTE, one_line
from extractor.verify.exact import ExactChecks, holds_quote
from extractor.verify.judge import Case, Neighbours, open_usual_judge, verdicts_on

COMMAND = "remember"
_SOURCE = f"{COMMAND}:1"  # of evidence that is the request itself, whose time orders it among the day's turns
_QUOTED_WITHIN = timedelta(days=1)  # today and this far back, for a session that runs past midnight
_CONTEXT_TURNS = 2
_AGENTS_CONFIDENCE = 0.95

Triple = tuple[str, str, str]


@dataclass(slots=True)
class Remembered(Record):
    JSON_KEYS = ("fact", "superseded", "run")

    fact: Fact | None = None
    superseded: list[Fact] = field(default_factory=list)
    run: str | None = None
    was_known: bool = False
    waits: str | None = None  # why a person must approve it first
    questions: int = 0  # likely replacements that wait for review

    def render(self) -> str:
        assert self.fact
        named = f"{self.fact.id}  {describe(self.fact)}"
        if self.waits:
            approve = f"The user can take it in: extractor review approve {self.fact.id}"
            return f"Not in the memory yet, as {self.waits}: {named}\n{approve}"
        question = ["It may replace an older fact. See `extractor review`."] if self.questions else []
        if self.was_known and not self.superseded:
            return "\n".join([f"Already known: {named}", *question])
        text = [f"Remembered: {named}"]
        text += [f"Superseded: {old.id}  {describe(old)}" for old in self.superseded]
        return "\n".join([*text, *question, f"To take that back: extractor undo {self.run}"])


def remember(
    memory: Memory,
    text: str,
    folder: Path,
    *,
    scope: str | None = None,
    rule: bool = False,
    replaces: str | None = None,
) -> Remembered:
    """The person's own fact. A correction keeps the scope of what it replaces, and stays a rule."""
    memory.sync()
    db, visible = memory.db, visible_from(memory.workspace, memory.db, folder)
    old = _current_fact(memory, replaces, visible) if replaces is not None else None
    scope = _named_scope(memory, scope) if scope is not None else old.scope if old else _scope_of(visible)
    _refuse_excluded(scope, visible)
    fact = _fact(memory, _triple(text) or (_checked(text), "", ""), scope, rule=rule or bool(old and old.rule))
    twin = next((each for each in store.with_claim(db, fact) if each.status == "active"), None)
    if twin and twin.rule >= fact.rule and old in (None, twin):
        return Remembered(twin, was_known=True)
    key = f"{COMMAND} {fact.id} {clock.stamp(clock.now())}"  # what was forgotten may be told again
    evidence = (Evidence(key, _SOURCE, "user", clock.now(), fact.statement),)
    with _run(memory) as done:
        verdict = None if old or twin else relations_of(memory, done.run or "", Candidate(fact, ()), evidence)
        with memory.change(done.run or "") as editor:
            done.fact = (
                editor.update(twin.id, rule=twin.rule or fact.rule) if twin else editor.insert(fact, _line(fact))
            )
            editor.add_evidence(done.fact.id, evidence)
            if old and old.id != done.fact.id:
                done.superseded = [editor.supersede(old.id, by=done.fact.id, on=fact.day)]
            elif verdict:
                settled = settle_approved(
                    editor, Accepted(fact, evidence, verdict, fact.id), memory.workspace.settings.timezone
                )
                done.superseded, done.questions = settled.superseded, settled.questions
    return done


def remember_for_agent(memory: Memory, text: str, quote: str, folder: Path, replaces: str | None = None) -> Remembered:
    """A fact that rests on words which the owner typed, if the judge agrees. Any other waits for review."""
    memory.sync()
    db, visible = memory.db, visible_from(memory.workspace, memory.db, folder)
    old = _current_fact(memory, replaces, visible) if replaces else None
    triple = _triple(text) or ("The user", "says", _checked(text))
    if len(quote) > MAX_QUOTE:
        raise UsageError(f"The quote is over the limit of {MAX_QUOTE:,} characters. Give the sentence that says it.")
    turns = _turns_up_to(memory, quote, visible)
    scope = turns[-1].scope if turns else _scope_of(visible)
    _refuse_excluded(scope, visible)
    with _run(memory) as done:
        outcome = (
            _judged(memory, done.run or "", triple, turns, old)
            if turns
            else "the user's typed words do not have the quote"
        )
        if isinstance(outcome, str):
            outcome = _unjudged(_fact(memory, triple, old.scope if old else scope), quote, old, outcome)
        with memory.change(done.run or "") as editor:
            admitted = admit(editor, [outcome], memory.workspace.settings.timezone)
            if (fact := verdicts.fact_of(db, outcome.candidate)) and old:
                admitted.questions += _ask_if_it_stands(editor, old.id, fact)
        if not fact or admitted.blocked:
            raise UsageError("The user has removed this fact before. They can put it back with `extractor remember`.")
        done.fact, done.superseded, done.questions = fact, admitted.superseded, admitted.questions
        done.was_known = bool(admitted.folded)
        done.waits = (outcome.waits or "it waits already") if fact.status == "pending" else None
    return done


def _judged(memory: Memory, run: str, triple: Triple, turns: list[Turn], old: Fact | None) -> Accepted | str:
    """Or else why it has to wait. A short reply, such as "yes, remember that", is cited with what it answers."""
    db, quoted = memory.db, turns[-1]
    is_a_reply = len(turns) > 1 and passages.is_short_reply(quoted) and not passages.holding_most([quoted], triple[2])
    raw: dict[str, object] = dict(zip(("subject", "predicate", "object"), triple, strict=True))
    raw |= {
        "source": f"{quoted.session}:{turns[-2 if is_a_reply else -1].line}-{quoted.line}",
        "replaces": old and old.id,
    }
    candidate = ExactChecks(turns).check(raw | {"confidence": _AGENTS_CONFIDENCE})
    if isinstance(candidate, Rejection):
        if candidate.gate == "secret":
            raise UsageError(f"That cannot be remembered: {candidate.reason}.")
        return candidate.reason
    known = Neighbours(db, excluded(memory.workspace, db).quoting).of(candidate)
    case = replace(Case.of(candidate, {turn.key: turn for turn in turns}), known=known)
    try:
        with open_usual_judge(memory.workspace, db, run, purpose=COMMAND) as judge:
            verdict = verdicts_on(judge, [case], db).get(case.fact.id)
    except ExtractorError as error:
        return f"the judge could not be asked ({str(error).rstrip('.')})"
    if verdict is None:
        return "the judge gave no verdict on it"
    if old and verdict.relations.get(old.id, "other") == "other":  # the two disagree, so a person decides
        verdict = replace(verdict, relations={**verdict.relations, old.id: "maybe replaces"})
    decided = decide(case, verdict)
    return f"the judge found against it ({decided.reason})" if isinstance(decided, Rejection) else decided


def _ask_if_it_stands(editor: Editor, corrected: str, by: Fact) -> bool:
    """Words in one project do not end a fact that holds elsewhere, so a person decides. Returns whether it asked."""
    old = store.get(editor.db, corrected)
    if not old or old.id == by.id or (old.status, by.status) != ("active", "active"):
        return False
    mark = {"status": "superseded", "superseded_on": by.day, "superseded_by": by.id}
    return bool(editor.propose(TEMPORAL_UPDATE, "an agent asked for this correction", {old.id: mark, by.id: {}}))


def _unjudged(fact: Fact, quote: str, old: Fact | None, why: str) -> Accepted:
    """The quote is kept as the assistant's word, which is all that it is."""
    fact = replace(fact, origin="extracted", confidence=CEILINGS["assistant"])
    key = f"{COMMAND} {store.claim(fact.scope, *fact.triple)}"  # asked again after a refusal, it is nothing new
    said = Evidence(key, _SOURCE, "assistant", clock.now(), redact(without_private(one_line(quote))))
    verdict = Verdict("none", "unsure", "unsure", "assistant", "no", why, {old.id: "replaces"} if old else {})
    return Accepted(fact, (said,), verdict, fact.id, f"an agent asked for it, and {why}")


def _turns_up_to(memory: Memory, quote: str, visible: Visible) -> list[Turn]:
    """The latest turn in which the owner typed the quote, after those just before it. Empty if there is none."""
    transcripts, today = Transcripts(memory.workspace, memory.db), clock.today(memory.workspace.settings.timezone)
    days = transcripts.scan(today - _QUOTED_WITHIN, today).days if squash(quote) else []
    own = (turn for day in days for turn in transcripts.stream(day, excerpts=False) if turn.is_owners_own)
    here = (turn for turn in own if not visible.own or turn.scope in visible.own)
    quoted = max((turn for turn in here if holds_quote([turn], quote)), key=lambda turn: turn.at, default=None)
    return [*transcripts.before(quoted, _CONTEXT_TURNS), quoted] if quoted else []


@contextmanager
def _run(memory: Memory) -> Iterator[Remembered]:
    run = runs.start(memory.db, COMMAND)
    try:
        yield Remembered(run=run)
    except ExtractorError as error:
        runs.finish(memory.db, run, "failed", errors=[str(error)])
        raise
    runs.finish(memory.db, run, "complete")


def _checked(text: str) -> str:
    if len(text) > MAX_OBJECT:
        raise UsageError(
            f"A fact has at most {MAX_OBJECT} characters, and this has {len(text):,}. Shorten or split it."
        )
    if not squash(text := one_line(text)):
        raise UsageError('There is nothing to remember. Say it in words, as in `extractor remember "Use pnpm here"`.')
    if holds_secret(text) or without_private(text) != text:
        raise UsageError("That holds a secret or private text, which never goes into the memory. Say where it is kept.")
    return text


def _triple(text: str) -> Triple | None:
    """If it is written as learned.md writes one: [subject] [predicate] [object]."""
    text, today = _checked(text), date.min
    reading = lines.read(text, today, today) if lines.opens_with_triple(text) and text.endswith("]") else None
    is_whole = reading and all(reading.fact.triple) and squash(reading.fact.statement) == squash(text)
    return reading.fact.triple if reading and is_whole and _checked(reading.fact.statement) else None


def _fact(memory: Memory, triple: Triple, scope: str, *, rule: bool = False) -> Fact:
    today, id = clock.today(memory.workspace.settings.timezone), store.fact_id(scope, *triple, "")
    while (taken := store.get(memory.db, id)) and taken.status != "pending":  # it was said, changed, and is said again
        id = store.short_hash(id)
    return Fact(id, *triple, today, today, lines.OWN_WORD, "", scope, origin="user", rule=rule)


def _line(fact: Fact) -> str:
    """A sentence stands as it was typed, unless the file would then read as something else."""
    bracketed = lines.render(fact)
    plain = escape(fact.subject) + bracketed.removeprefix(lines.render_triple(fact))
    reading = lines.read(plain, fact.day, fact.day) if fact.subject[0].isalpha() else None
    return plain if reading and reading.fact.triple == fact.triple else bracketed


def _current_fact(memory: Memory, id_or_words: str, visible: Visible) -> Fact:
    fact = pick_fact(memory.db, id_or_words, prefer_current=True, visible=visible)
    if fact.status != "active":
        heir = f" by {fact.superseded_by}" if fact.superseded_by else ""
        raise UsageError(f"{fact.id} is {fact.status}{heir}, so there is nothing to replace. Name a current fact.")
    return fact


def _scope_of(visible: Visible) -> str:
    return visible.own[0] if visible.own else MAIN_SCOPE


def _named_scope(memory: Memory, name: str) -> str:
    if not (name := one_line(name)) or name == ALL_SCOPES:
        raise UsageError("--scope takes one project or agent. For a fact that holds in all of them, give --everywhere.")
    return name if name in (EVERYWHERE, MAIN_SCOPE) else find_scope(memory.db, name)


def _refuse_excluded(scope: str, visible: Visible) -> None:
    if scope in visible.hidden.scopes:
        raise UsageError(f"{scope} is excluded in extractor.toml, so its facts are never shown. Include it first.")
