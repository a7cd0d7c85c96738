"""A dream's calls: each fits the budget and the context, ends by the deadline, and is never bought twice."""

import logging
import re
import threading
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self, TypeVar

from extractor.budget.ledger import Ledger
from extractor.collect.redact import redact
from extractor.core import money
from extractor.core.errors import BudgetExceeded, ExtractorError
from extractor.core.records import Fact, Verdict
from extractor.core.terminal import count
from extractor.dream.night import Night, finish_step
from extractor.dream.operations import Drafts, Operations
from extractor.dream.report import COMMAND
from extractor.llm import answers, prompts
from extractor.llm.ask import Client
from extractor.llm.metering import estimate, worst_case
from extractor.llm.prompts import TEXT, load_prompt
from extractor.llm.protocol import Answer, Request, RequestFailed, RequestTooLarge
from extractor.llm.provider import Model
from extractor.llm.shrinking import Asking, Reading
from extractor.memory import proposals, store
from extractor.memory.markdown.escaping import escape
from extractor.memory.markdown.lines import render_triple
from extractor.verify.draft import one_line
from extractor.verify.judge import Judge

Result = TypeVar("Result")
Entry = tuple[Fact, str]  # a fact, and its line in a request

_CHARACTERS_PER_TOKEN = 2  # few, because ids and dates take many tokens
_FEWEST_ENTRIES = 10  # a request with fewer than these is worth shrinking only if it cannot be paid at all
_LEAST_ANSWER_TOKENS = 1000
_SHRINK = 0.8
_TIMED_OUT = "The dream timed out. Finished work is kept, and the next one goes on from here. Or raise --timeout."

log = logging.getLogger(__name__)

TRIPLE = dict.fromkeys(("subject", "predicate", "object"), TEXT)

_ID = re.compile(r"\w+")
_LONGEST_REASON = 300


class TimedOut(ExtractorError):
    """The dream's time is up."""


@cache
def _prompt(name: str) -> str:
    text: str = tomllib.loads(load_prompt("dream.toml"))[name]
    return text


def entry(fact: Fact, *notes: object) -> Entry:
    more = (fact.because and f"because: {escape(fact.because)}", fact.until and f"until {fact.until}", *notes)
    return fact, " | ".join(map(str, (fact.id, fact.day, escape(fact.scope), render_triple(fact), *filter(None, more))))


@dataclass(frozen=True, slots=True)
class Question:
    """A step's one request. What does not fit is left out, and is not asked about in a second one."""

    step: str
    heading: str
    schema: Mapping[str, Any]
    max_tokens: int
    entries: tuple[Entry, ...] | None = None  # the most important first; None if it is about no facts
    retries: int = 0
    prompt: str | None = None  # its name, if that is not the step's

    @property
    def is_narrowest(self) -> bool:
        return len(self.entries or ()) <= _FEWEST_ENTRIES

    def cut_to(self, number: int) -> Self:
        return replace(self, entries=self.entries and self.entries[:number])

    def halves(self) -> list[Self]:
        return [self]

    def retried(self) -> Self:
        return replace(self, retries=self.retries + 1)


class _DreamRequests:
    def write(self, question: Question, /, *, lean: bool = False) -> Request:
        step, schema = question.step, question.schema
        max_tokens = min(question.max_tokens, _LEAST_ANSWER_TOKENS) if lean else question.max_tokens
        if question.entries is None:
            return Request(COMMAND, _prompt(step), question.heading, max_tokens, schema, note={"step": step})
        note = {"step": step, "shown": {fact.id: proposals.fingerprint(fact) for fact, _ in question.entries}}
        text = "\n".join([question.heading, *(line for _, line in question.entries)]).strip()
        return Request(
            COMMAND, f"{_prompt(question.prompt or step)}\n{_prompt('facts')}", text, max_tokens, schema, note=note
        )

    def read(self, question: Question, answer: Answer | RequestFailed, /) -> Reading[Question, Answer | RequestFailed]:
        """Only a request that was too large gets another try tonight."""
        is_too_large = isinstance(answer, RequestTooLarge) and not question.is_narrowest
        rest = question.cut_to(len(question.entries or ()) // 2) if is_too_large else None
        return Reading(answer, rest, isinstance(answer, RequestFailed))


class TimedClient(Client):
    """Its calls end by the dream's deadline."""

    def __init__(self, night: Night, model: Model, limit: int) -> None:
        super().__init__(night.workspace, model, night.run, limit=limit)
        self._night = night

    def ask(self, request: Request) -> Answer:
        return _by_the_deadline(self._night, partial(super().ask, request))


def _names_facts(item: object) -> bool:
    return isinstance(item, dict) and not {"id", "ids"}.isdisjoint(map(str.lower, item))


class Asker:
    def __init__(self, night: Night, client: TimedClient, judge: Judge) -> None:
        self._night, self._client, self._judge = night, client, judge
        self._requests = _DreamRequests()
        self._ledger = Ledger(night.db, night.workspace.settings)
        self.is_embedded = client.model.is_embedded

    def stored(self, step: str) -> Answer | None:
        """What an earlier dream paid for and did not get to apply."""
        if self._night.plan.dry_run:
            return None
        return next((each for each in answers.unapplied(self._night.db, COMMAND) if each.note["step"] == step), None)

    def ask_about(
        self,
        step: str,
        entries: Iterable[Entry],
        schema: Mapping[str, Any],
        max_tokens: int,
        heading: str = "",
        prompt: str | None = None,
    ) -> Answer | None:
        """Show as many of the entries as fit, from the first on. None in a dry run."""
        context = self._client.model.context_tokens
        max_tokens = min(max_tokens, context // 4)
        room = min(self._night.settings.input_characters, (context - 2 * max_tokens) * _CHARACTERS_PER_TOKEN)
        entries = (each for each in entries if each[0].id not in self._night.excluded)
        question = Question(
            step, heading, schema, max_tokens, tuple(_leading(entries, room - len(heading))), prompt=prompt
        )
        while not question.is_narrowest and self._is_too_dear(question):
            question = question.cut_to(max(int(len(question.entries or ()) * _SHRINK), _FEWEST_ENTRIES))
        if self._is_too_dear(question):
            question = replace(question, max_tokens=min(max_tokens, _LEAST_ANSWER_TOKENS))
        return self.ask(question)

    def ask(self, question: Question) -> Answer | None:
        """None in a dry run. Raises RequestFailed."""
        if self._night.plan.dry_run:
            self._preview(self._requests.write(question))
            return None
        _seconds_left(self._night)
        self._client.backend()  # here, so that no import or download is left half done
        try:
            *_, (answer, _) = Asking(self._client, self._requests).about([question])
        except BudgetExceeded as error:
            raise error.__cause__ or error from None  # the ledger's own words, which speak of no turns
        if isinstance(answer, RequestFailed):
            raise answer
        return answer

    def _preview(self, request: Request) -> None:
        cost = money.show(estimate(self._client.model, request), 4)
        size, model = count(len(request.text), "character"), self._client.model.name
        self._night.report.would_send.append(f"{request.note['step']}, {size}, to {model}, about {cost}")

    def read(self, answer: Answer, key: str, is_item: Callable[[object], bool] = _names_facts) -> list[Any]:
        try:
            return _read_list(answer, key, is_item)
        except RequestFailed:
            answers.mark_applied(self._night.db, [answer.id])  # or it would be this step's answer for ever
            raise

    def drafts(self) -> Drafts:
        return Drafts(self._night.db, self._night.workspace.settings, self._night.excluded)

    @contextmanager
    def applying(self, *used: Answer, drafts: Drafts | None = None) -> Iterator[Operations]:
        """The drafts are judged first. Operations and the answers' use are one transaction: a crash repeats both."""
        night, verdicts, judged_with = self._night, dict[str, Verdict](), list[int]()
        judging = self._judge.judge([draft.case for draft in drafts.drafts.values()] if drafts else [])
        while drafts and (judged := _by_the_deadline(night, lambda: next(judging, None))):
            verdicts |= judged.verdicts
            judged_with += judged.answers
            if not judged.verdicts:
                answers.mark_applied(night.db, judged.answers)  # or a retry would find it again
        with night.memory.change(night.run) as editor:
            operations = Operations(editor, night.workspace.settings)
            if drafts:
                operations.take(drafts, verdicts)
            yield operations
            answers.mark_applied(night.db, [*(answer.id for answer in used), *judged_with])
            if step := next((answer.note["step"] for answer in used if "shown" in answer.note), None):
                finish_step(night.db, step, night.signals)
        night.report.answers_used += len(used)
        night.report.operations += operations.made
        night.report.dropped += operations.dropped

    def shown(self, answer: Answer) -> dict[str, Fact]:
        """The facts that the model saw and that are still as it saw them, by id."""
        then = answer.note["shown"]
        facts = (store.get(self._night.db, id) for id in then if id not in self._night.excluded)
        return {fact.id: fact for fact in facts if fact and proposals.fingerprint(fact) == then[fact.id]}

    def _is_too_dear(self, question: Question) -> bool:
        """A step may take half of what is left, so that the later ones get their turn."""
        model, request = self._client.model, self._requests.write(question)
        return not model.free and self._ledger.needed(model.name, worst_case(model, request)) > self._money_left() // 2

    def _money_left(self) -> int:
        own = (self._client.limit or 0) - self._ledger.spent(self._ledger.today(), COMMAND)
        return max(min(own, self._ledger.remaining()), 0)


def _by_the_deadline(night: Night, work: Callable[[], Result]) -> Result:
    """A call that is still open then is left behind, and stays charged."""
    seconds = _seconds_left(night)
    outcome: Future[Result] = Future()

    def call() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001  (raised again by `result`)
            outcome.set_exception(error)

    thread = threading.Thread(target=call, daemon=True)  # a pool's thread would be waited for at exit
    thread.start()
    thread.join(min(seconds, threading.TIMEOUT_MAX))
    if not outcome.done():
        raise TimedOut(_TIMED_OUT)
    return outcome.result()


def _seconds_left(night: Night) -> float:
    if (left := night.deadline - time.monotonic()) <= 0:
        raise TimedOut(_TIMED_OUT)
    return left


def _leading(entries: Iterable[Entry], characters: int) -> Iterator[Entry]:
    """Each fact once. A line too long for the whole request is passed over."""
    taken, left = set(), characters
    for fact, line in entries:
        if fact.id not in taken and len(line) < characters:
            if (left := left - len(line) - 1) < 0:
                return
            taken.add(fact.id)
            yield fact, line


# Reading an answer.


def _read_list(answer: Answer, key: str, is_item: Callable[[object], bool]) -> list[Any]:
    """Raises RequestFailed."""
    try:
        entries = prompts.read_list(answer, key)
    except ValueError as error:
        raise RequestFailed(f"The answer of {answer.model} {error}. The next dream asks again.") from error
    items = list(filter(is_item, entries))
    if entries and not items:
        raise RequestFailed(f"The answer of {answer.model} {prompts.WRONG_SHAPE}. The next dream asks again.")
    if passed_over := len(entries) - len(items):
        log.warning("Passed over %s of the wrong shape in the answer of %s.", count(passed_over, "item"), answer.model)
    return items


class Item:
    """One entry of an answer. A key that is missing or of the wrong type reads as empty."""

    def __init__(self, raw: Mapping[str, Any], shown: Mapping[str, Fact]) -> None:
        self._given = {key.lower(): value for key, value in raw.items()}
        self._shown = shown

    def text(self, key: str) -> str:
        value = self._given.get(key)
        return one_line(value) if isinstance(value, str | int | float) else ""

    def word(self, key: str) -> str:
        return re.sub("[ -]", "_", self.text(key).upper())

    def facts(self, *keys: str) -> list[Fact]:
        """Ids that the model was not shown are ignored."""
        # Read as text, which serves for one id, a list of them, or several in one string.
        ids = _ID.findall(" ".join(str(self._given.get(key)) for key in keys).lower())
        return [self._shown[id] for id in dict.fromkeys(ids) if id in self._shown]

    @property
    def triple(self) -> tuple[str, str, str] | None:
        parts = self.text("subject"), self.text("predicate"), self.text("object")
        return parts if any(parts) else None

    @property
    def reason(self) -> str:
        return redact(self.text("reason"))[:_LONGEST_REASON] or "the model gave no reason"
