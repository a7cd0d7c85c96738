"""A dream's calls: each fits the budget and the context, ends by the deadline, and is never bought twice."""

import logging
import re
import threading
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from extractor.budget.ledger import Ledger
from extractor.collect.redact import redact
from extractor.core import money
from extractor.core.errors import ExtractorError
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

log = logging.getLogger(__name__)

TRIPLE = dict.fromkeys(("subject", "predicate", "object"), TEXT)

_ID = re.compile(r"\w+")
_LONGEST_REASON = 300


class TimedOut(ExtractorError):
    """The dream's time is up."""


@cache
def prompt(name: str) -> str:
    text: str = tomllib.loads(load_prompt("dream.toml"))[name]
    return text


def entry(fact: Fact, *notes: object) -> Entry:
    more = (fact.because and f"because: {escape(fact.because)}", fact.until and f"until {fact.until}", *notes)
    return fact, " | ".join(map(str, (fact.id, fact.day, escape(fact.scope), render_triple(fact), *filter(None, more))))


def names_facts(item: object) -> bool:
    return isinstance(item, dict) and not {"id", "ids"}.isdisjoint(map(str.lower, item))


class Asker:
    def __init__(self, night: Night, client: Client, judge: Judge) -> None:
        self._night, self._client, self._judge = night, client, judge
        self._ledger = Ledger(night.db, night.workspace.settings)
        self.is_embedded = client.model.is_embedded

    def stored(self, step: str) -> Answer | None:
        """What an earlier dream paid for and did not get to apply."""
        if self._night.plan.dry_run:
            return None
        return next((each for each in answers.unapplied(self._night.db, COMMAND) if each.note["step"] == step), None)

    def ask_about(
        self, step: str, entries: Iterable[Entry], schema: Mapping[str, Any], max_tokens: int, heading: str = ""
    ) -> Answer | None:
        """Show as many of the entries as fit, from the first on. None in a dry run."""
        context = self._client.model.context_tokens
        max_tokens = min(max_tokens, context // 4)
        room = min(self._night.settings.input_characters, (context - 2 * max_tokens) * _CHARACTERS_PER_TOKEN)
        entries = (each for each in entries if each[0].id not in self._night.hidden)
        shown = list(_leading(entries, room - len(heading)))

        def request() -> Request:
            note = {"step": step, "shown": {fact.id: proposals.fingerprint(fact) for fact, _ in shown}}
            text = "\n".join([heading, *(line for _, line in shown)]).strip()
            return Request(COMMAND, f"{prompt(step)}\n{prompt('facts')}", text, max_tokens, schema, note=note)

        while self._is_too_dear(request()) and len(shown) > _FEWEST_ENTRIES:
            del shown[max(int(len(shown) * _SHRINK), _FEWEST_ENTRIES) :]
        if self._is_too_dear(request()):
            max_tokens = min(max_tokens, _LEAST_ANSWER_TOKENS)
        while True:
            try:
                return self.ask(request())
            except RequestTooLarge:
                if len(shown) <= _FEWEST_ENTRIES:
                    raise
                del shown[len(shown) // 2 :]

    def ask(self, request: Request) -> Answer | None:
        """None in a dry run."""
        if not self._night.plan.dry_run:
            self._seconds_left()
            self._client.backend()  # here, so that no import or download is left half done
            return self._by_the_deadline(lambda: self._client.ask(request))
        cost = money.show(estimate(self._client.model, request), 4)
        size, model = count(len(request.text), "character"), self._client.model.name
        self._night.report.previews.append(f"{request.note['step']}, {size}, to {model}, about {cost}")
        return None

    def read(self, answer: Answer, key: str, is_item: Callable[[object], bool] = names_facts) -> list[Any]:
        try:
            return read_list(answer, key, is_item)
        except RequestFailed:
            answers.mark_applied(self._night.db, [answer.id])  # or it would be this step's answer for ever
            raise

    def drafts(self) -> Drafts:
        return Drafts(self._night.db, self._night.workspace.settings, self._night.hidden)

    @contextmanager
    def applying(self, *used: Answer, drafts: Drafts | None = None) -> Iterator[Operations]:
        """The drafts are judged first. Operations and the answers' use are one transaction: a crash repeats both."""
        night, verdicts, judged_with = self._night, dict[str, Verdict](), list[int]()
        judging = self._judge.judge([draft.case for draft in drafts.drafts.values()] if drafts else [])
        while drafts and (judged := self._by_the_deadline(lambda: next(judging, None))):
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
        facts = (store.get(self._night.db, id) for id in then if id not in self._night.hidden)
        return {fact.id: fact for fact in facts if fact and proposals.fingerprint(fact) == then[fact.id]}

    def _is_too_dear(self, request: Request) -> bool:
        """A step may take half of what is left, so that the later ones get their turn."""
        model = self._client.model
        return not model.free and self._ledger.needed(model.name, worst_case(model, request)) > self._money_left() // 2

    def _money_left(self) -> int:
        own = (self._client.limit or 0) - self._ledger.spent(self._ledger.today(), COMMAND)
        return max(min(own, self._ledger.remaining()), 0)

    def _by_the_deadline(self, work: Callable[[], Result]) -> Result:
        """A call that is still open then is left behind, and stays charged."""
        seconds = self._seconds_left()
        outcome: Future[Result] = Future()

        def call() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:  # noqa: BLE001  (raised again by `result`)
                outcome.set_exception(error)

        thread = threading.Thread(target=call, daemon=True)
        thread.start()
        thread.join(min(seconds, threading.TIMEOUT_MAX))
        if not outcome.done():
            raise _timed_out()
        return outcome.result()

    def _seconds_left(self) -> float:
        if (left := self._night.deadline - time.monotonic()) <= 0:
            raise _timed_out()
        return left


def _timed_out() -> TimedOut:
    return TimedOut(
        "The dream timed out. Finished work is kept, and the next one goes on from here. Or raise --timeout."
    )


def _leading(entries: Iterable[Entry], characters: int) -> Iterator[Entry]:
    """Each fact once. A line too long for the whole request is passed over."""
    taken, left = set(), characters
    for fact, line in entries:
        if fact.id not in taken and len(line) < characters:
            if (left := left - len(line) - 1) < 0:
                return
            taken.add(fact.id)
            yield fact, line


def read_list(answer: Answer, key: str, is_item: Callable[[object], bool]) -> list[Any]:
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
