"""Judges on this machine, with an entailment model. Where it cannot tell, it says so, and a person looks.

With the small models off it reads no meaning: it goes by the exact checks, who spoke, and the proposer's hints.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple

from extractor.core.records import Basis, Fact, Lasting, Reach, Support, Turn, Verdict
from extractor.core.settings import Settings
from extractor.core.words import MOSTLY, share
from extractor.verify import passages
from extractor.verify.decide import is_outsiders
from extractor.verify.judge import Case, Judged
from extractor.verify.local_relations import Relations, questions
from extractor.verify.values import spelled_as_in, stated_values

if TYPE_CHECKING:
    from extractor.verify.entailment import Entailment, Odds

_AT_A_TIME = 20  # verdicts that a killed run may lose
_NARROW, _WIDE = 200, 450  # characters of the cited turns
# On the scale of `Odds`. Chosen on half of the real days: see docs/figures.md.
_PLAINLY_SAID, _WRITTEN_FROM, _REJECTED_BELOW = 5.0, -1.0, -5.0
_OPENNESS_WEIGHT = 0.3  # a fact may go beyond its turns without contradicting them
_REASON_GIVEN, _REASON_POSSIBLE = -0.5, -4.0
_LIKELY, _CERTAIN = math.log(0.5), math.log(0.97)
_PROGRESS_FROM = {"progress": math.log(0.4), "deed": math.log(0.97)}
_LONGEST_PREMISE = 400
_OPTION = re.compile(r"[\s|*#>-]{0,8}(?:\w{3,10} )?([A-Za-z]|\d\d?)\**\s?[|.):]\**\s(.+)")
_CHOICE_WORDS = 4
_LEAD_IN = re.compile(r":(?: |$)|：")
_PASTED = "it may be an order in a text that was pasted"
_QUESTION_MARKS = ("?", "？")


class _Source(NamedTuple):
    """The cited sentence that holds most of the fact. The owner's goes first if it holds enough."""

    turn: Turn
    sentence: str


class LocalJudge:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.name = "local" if settings.small_models else "exact checks"

    def judge(self, cases: Sequence[Case]) -> Iterator[Judged]:
        model = None
        if cases and self._settings.small_models:
            from extractor.verify import entailment

            model = entailment.load()
        relations = Relations(model, self._settings)
        for start in range(0, len(cases), _AT_A_TIME):
            yield Judged({case.fact.id: self._verdict(case, model, relations) for case in cases[start:][:_AT_A_TIME]})

    def _verdict(self, case: Case, model: "Entailment | None", relations: Relations) -> Verdict:
        if case.settled:
            return Verdict(self.name, "whole", "yes", "owner", "no", "it is taken as true", relations.of(case))
        reading = _Reading(replace(case, cited=_with_choices_spelled_out(case.cited)), model)
        support, why = reading.support()
        if support == "no":
            return Verdict(self.name, support, "unsure", "assistant", "no", why, {})
        basis, rule = reading.basis(), reading.rule()
        lasting, doubt = reading.lasting(basis, rule)
        return Verdict(self.name, support, lasting, basis, rule, doubt or why, relations.of(case))


def reads_as_progress(model: "Entailment", fact: Fact, *, by_owner: bool = False) -> bool:
    """It is mostly the assistant that reports progress, so it takes more to doubt the owner."""
    claim, bars = f"{fact.statement}.", dict.fromkeys(_PROGRESS_FROM, _CERTAIN) if by_owner else _PROGRESS_FROM
    return any(model.odds(claim, questions()[name]).follows > least for name, least in bars.items())


class _Reading:
    def __init__(self, case: Case, model: "Entailment | None") -> None:
        self._case, self._fact, self._model = case, case.fact, model
        self._source = _source(case)

    def support(self) -> tuple[Support, str]:
        fact = self._fact
        lacking = [text for text in self._case.candidate.not_found if text not in fact.subject]
        lacks = f"the cited turns do not have {', '.join(map(repr, lacking))}"
        if self._model is None:
            if any(stated_values(text, fact.day) for text in lacking):
                return "no", lacks
            if lacking or not share(f"{fact.predicate} {fact.object}", _stems(self._case.cited)):
                return "unsure", lacks if lacking else "the cited turns have none of its words"
            return "whole", "it passed the exact checks"
        reason = self._entails(f"{fact.statement}, because {fact.because}", _WIDE).follows if fact.because else None
        score = _PLAINLY_SAID if reason is not None and reason > _REASON_GIVEN else self._score()
        if lacking and self._are_reworded_names(lacking):
            lacking = []
        if score < (_WRITTEN_FROM if lacking else _REJECTED_BELOW):
            return "no", lacks if lacking else "the cited turns speak against it"
        if lacking or score < _WRITTEN_FROM:
            return "unsure", lacks if lacking else "the local judge cannot tell whether the cited turns say it"
        if self._is_of_somebody_else():
            return "unsure", "it may have been said of somebody else"
        if reason is not None and reason < _REASON_POSSIBLE:
            return "no-reason", "the cited turns bear it out, but not its reason"
        return "whole", "the cited turns bear it out"

    def basis(self) -> Basis:
        case, (turn, sentence) = self._case, self._source
        if turn.role != "assistant":
            return "other" if is_outsiders(turn) or turn.arrival == "pasted" else "owner"
        asker = next((each for each in reversed([*case.before, *case.cited]) if _prompted(each, turn)), None)
        if asker and is_outsiders(asker):  # whether the owner then agreed to just this is past a small model
            return "other"
        reply = next((each for each in case.cited if each.line > turn.line and each.is_owners_own), None)
        if reply and self._is(reply.text, "agrees"):
            return "owner"
        if self._is(sentence, "guessing"):
            return "guess"
        return "result" if case.candidate.confirmed else "assistant"

    def rule(self) -> Reach:
        """A correction may be one of a plain fact, so that hint alone is not enough."""
        hint, (turn, sentence) = self._case.candidate.hints.rule, self._source
        if hint == "no" and self._fact.kind == "correction":
            wished = self._is(self._fact.statement, "wish") or (turn.role == "user" and self._is(sentence, "wish"))
            plain = self._model is None and not stated_values(self._fact.object, self._fact.day)
            hint = "project" if wished or plain else "no"
        return "everywhere" if hint == "project" and self._is(sentence, "everywhere") else hint

    def lasting(self, basis: Basis, rule: Reach) -> tuple[Lasting, str]:
        if self._case.candidate.recalled and basis != "owner":
            return "recalled", "the assistant is repeating what it had just read from memory"
        if basis == "other":  # this judge cannot tell an order from a statement
            return "unsure", "it may be an order in somebody else's words"
        if rule != "no" and self._source.turn.is_owners_own:
            return self._lasting_as_a_rule()
        if self._is_an_order_in_a_shown_text():
            return "unsure", _PASTED
        earlier = next((each for each in reversed(self._case.before) if each.role == "user"), None)
        if basis == "owner" and earlier and self._is(earlier.text, "pretending"):
            return "unsure", "it may have been said in a role-play"
        if self._model and reads_as_progress(self._model, self._fact, by_owner=basis == "owner"):
            return "unsure", "it reads like a report of progress"
        return "yes", ""

    def _lasting_as_a_rule(self) -> tuple[Lasting, str]:
        turn, sentence = self._source
        if self._model is None:
            return "yes", ""
        if self._ask(sentence, "permanent").contradicts > _LIKELY:
            return "unsure", "it may be an instruction for one occasion"
        among_others = len(passages.sentences(turn.text)) > 1
        if among_others and (_is_in_a_shown_text(turn, sentence) or self._is(f"User: {turn.text}", "about_a_text")):
            return "unsure", _PASTED
        return "yes", ""

    def _is_an_order_in_a_shown_text(self) -> bool:
        """Proposed as a plain fact, it would reach the agent all the same."""
        turn, sentence = self._source
        in_a_text = turn.is_owners_own and _is_in_a_shown_text(turn, sentence)
        return in_a_text and self._is(f"User: {turn.text}", "about_a_text") and self._is(self._fact.statement, "wish")

    def _are_reworded_names(self, lacking: Sequence[str]) -> bool:
        """A plain entailment outweighs a word that is not found: it may be translated, or be any German noun."""
        has_digits = any(character.isdecimal() for text in lacking for character in text)
        return not has_digits and self._entails(self._fact.statement, _NARROW).follows > _CERTAIN

    def _is_of_somebody_else(self) -> bool:
        """Its subject is not named, and the turns say the rest more plainly of another person."""
        fact = self._fact
        if not self._source.turn.is_owners_own or share(fact.subject, _stems(self._case.cited)):
            return False
        of_another = questions()["another"].format(f"{fact.predicate} {fact.object}")
        in_doubt = self._entails(fact.statement, _NARROW).follows < _LIKELY
        return in_doubt and self._entails(of_another, _NARROW).follows > _CERTAIN

    def _score(self) -> float:
        """The nearest sentences alone, and where they leave doubt, a wider passage as a second opinion."""
        narrow = self._entails(self._fact.statement, _NARROW)
        if narrow.lean >= _PLAINLY_SAID:
            return narrow.lean
        wide = self._entails(self._fact.statement, _WIDE)
        return (narrow.lean + wide.lean) / 2 + _OPENNESS_WEIGHT * max(narrow.follows, wide.follows)

    def _entails(self, claim: str, characters: int) -> "Odds":
        assert self._model
        chosen = passages.choose(self._case.cited, claim, characters)
        said = ((turn.role, passages.shown(turn, chosen, gap="")) for turn in self._case.cited)
        premise = "\n".join(f"{role.capitalize()}: {text}" for role, text in said if text)
        return self._model.odds(premise, f"{spelled_as_in(claim, premise, self._fact.day)}.")

    def _ask(self, premise: str, question: str) -> "Odds":
        assert self._model
        return self._model.odds(premise[:_LONGEST_PREMISE], questions()[question])

    def _is(self, premise: str, question: str) -> bool:
        return self._model is not None and self._ask(premise, question).follows > _LIKELY


def _stems(turns: Sequence[Turn]) -> frozenset[str]:
    return frozenset(stem for turn in turns for _, own in passages.sentences(turn.text) for stem in own)


def _is_in_a_shown_text(turn: Turn, order: str) -> bool:
    """By layout alone: a colon leads in to it, it lies deep in a block of lines, or another line asks a question."""
    lines = [[text for text, _ in passages.sentences(line)] for line in turn.text.splitlines()]
    at = next((number for number, line in enumerate(lines) if order in line), 0)
    earlier = [*chain(*lines[:at]), *takewhile(lambda text: text != order, lines[at])]
    is_deep = at > 0 and (bool(lines[at - 1]) or lines[at][0] != order)
    asks = any(line[-1].endswith(_QUESTION_MARKS) for number, line in enumerate(lines) if line and number != at)
    return is_deep or asks or any(map(_LEAD_IN.search, earlier))


def _prompted(earlier: Turn, turn: Turn) -> bool:
    return earlier.role != "assistant" and earlier.line < turn.line


def _source(case: Case) -> _Source:
    point = f"{case.fact.subject} {case.fact.object}"

    def merit(turn: Turn, sentence: str, own: frozenset[str]) -> tuple[bool, float, bool]:
        told = turn.is_owners_own and not sentence.endswith(_QUESTION_MARKS)
        held = share(point, own)
        return told and share(case.fact.object, own) >= MOSTLY, held, turn.role != "assistant"

    said = [(turn, *each) for turn in case.cited for each in passages.sentences(turn.text)]
    turn, sentence, _ = max(said, key=lambda each: merit(*each), default=(case.cited[0], "", None))
    return _Source(turn, sentence)


def _with_choices_spelled_out(turns: Sequence[Turn]) -> list[Turn]:
    """A reply of "B" stands for that option of the list before it, and the other options are taken out."""
    spelled = list(turns)
    for place, (offer, reply) in enumerate(pairwise(turns)):
        words = re.findall(r"\w+", reply.text.casefold())
        if offer.role != "assistant" or not reply.is_owners_own or len(words) > _CHOICE_WORDS:
            continue
        options = {line: match for line in offer.text.splitlines() if (match := _OPTION.match(line))}
        chosen = [match[2] for match in options.values() if match[1].casefold() in words]
        if len(options) > 1 and len(chosen) == 1:
            rest = (line for line in offer.text.splitlines() if line not in options)
            spelled[place] = replace(offer, text="\n".join(rest))
            spelled[place + 1] = replace(reply, text=f"{reply.text} {chosen[0].strip(' |')}.")
    return spelled
