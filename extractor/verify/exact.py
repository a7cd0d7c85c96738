"""The checks that code can make exactly, in any language. What it is unsure of, it notes for the judge."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from extractor.collect.conversation.off_record import without_private
from extractor.collect.redact import holds_secret, redact
from extractor.collect.secrets.values import Look, look_of
from extractor.core.records import REDACTED, Candidate, Fact, Gate, Hints, Rejection, Turn
from extractor.core.words import MOSTLY, normalize, share, squash, stems
from extractor.memory import store
from extractor.memory.offers import Offer
from extractor.verify import dates, passages
from extractor.verify.draft import (
    MAX_CITED,
    MAX_OBJECT,
    Draft,
    cited_turns,
    given_fields,
    mended,
    one_line,
    read_draft,
    shown,
)
from extractor.verify.values import Said, names_in, stated_values, tool_results, values_in

MIN_CONFIDENCE = 0.5
_NEARBY = 2  # turns on either side: a value that stands there mends the citation
_BEFORE, _REPLIES, _LATER = 2, 2, 3  # turns of context: before, the owner's next, and later ones on the same thing
_LOOK_AHEAD = 200  # turns
_RECALL_REACH = 10  # turns in which an earlier read of the memory is still what the assistant draws on
_RECALLED = 0.7  # of the fact's words, in one line of that read
_CONFIRMED = 0.4  # of its words, in the tool results

_NOT_WHEN_IT_HAPPENED = re.compile(r"(?i)\b(?:since|until|than|yesterday's)\b")
_CLAUSE_END = re.compile(r";|, (?=\S+ \S+ \S)")
_ONLY_A_TIME = 3  # words: "Two days ago, ..."


class _Rejected(Exception):
    def __init__(self, gate: Gate, reason: str) -> None:
        self.gate, self.reason = gate, reason


class ExactChecks:
    def __init__(self, turns: Iterable[Turn], offered: Callable[[str], Sequence[Offer]] = lambda _: ()) -> None:
        """`turns`: every turn that may be cited, context included. `offered`: what the hooks gave to a session."""
        self._offered = cache(offered)
        sessions: defaultdict[str, dict[str, Turn]] = defaultdict(dict)
        for turn in turns:
            sessions[turn.session][turn.key] = turn
        self._sessions = {name: sorted(own.values(), key=lambda t: (t.line, t.at)) for name, own in sessions.items()}
        self._said: dict[str, Said] = {}

    def check(self, raw: object) -> Candidate | Rejection:
        """`raw` is one item in the shape of `--facts`. Bad input is a rejection, never an error."""
        try:
            return self._candidate(raw)
        except _Rejected as rejected:
            return _rejection(raw, rejected.gate, rejected.reason)

    def _candidate(self, raw: object) -> Candidate:
        try:
            draft = read_draft(raw)
        except ValueError as error:
            raise _Rejected("schema", str(error)) from None
        if draft.confidence < MIN_CONFIDENCE:
            raise _Rejected("confidence", f"its confidence, {draft.confidence:g}, is below {MIN_CONFIDENCE}")
        try:
            source, turns = cited_turns(draft.source, self._sessions)
        except ValueError as error:
            raise _Rejected("citation", str(error)) from None
        _refuse_secrets(draft, turns)
        session = self._sessions[source.session]
        turns = _with_nearby_values(draft, turns, session)
        if draft.quote and not holds_quote(turns, draft.quote):
            raise _Rejected("grounding", f"the cited turns do not hold its quote, {shown(draft.quote)}")
        fact = _fact(draft, str(mended(source, turns)), turns)
        first, last = session.index(turns[0]), session.index(turns[-1]) + 1
        candidate = Candidate(
            fact,
            cited=_keys(turns),
            before=_keys(session[max(first - _BEFORE, 0) : first]),
            after=_keys(_later(fact, session[last : last + _LOOK_AHEAD])),
            hints=Hints(_ids(draft.repeats), _ids(draft.replaces), draft.rule, draft.unsure),
            confirmed=_is_confirmed(fact, turns),
            recalled=_is_recalled(fact, session[max(first - _RECALL_REACH, 0) : last], self._offered(source.session)),
        )
        if source.session not in self._said:
            self._said[source.session] = Said(session)
        return _with_values_checked(candidate, draft, Said(turns), self._said[source.session])


def check_wording(candidate: Candidate, quotes: Sequence[Turn], known: Sequence[str]) -> Candidate:
    """A new wording of known facts, against their quotes. It may take names from the facts. Raises ValueError."""
    draft = read_draft(dict(zip(("subject", "predicate", "object"), candidate.fact.triple, strict=True), confidence=1))
    around = Said([*quotes, *(replace(quotes[0], text=statement) for statement in known)])
    try:
        _refuse_secrets(draft, quotes)
        return _with_values_checked(candidate, draft, Said(quotes), around)
    except _Rejected as rejected:
        raise ValueError(rejected.reason) from None


def _with_values_checked(candidate: Candidate, draft: Draft, cited: Said, session: Said) -> Candidate:
    """A subject may be named from memory, and a name anywhere in the session. An amount must be in the cited turns."""
    fact, not_found, elsewhere = candidate.fact, list[str](), list[str]()
    for value in stated_values(f"{draft.subject} {draft.predicate} {draft.object}", fact.day):
        if cited.has(value):
            continue
        in_subject, known = value.end <= len(normalize(draft.subject)), session.has(value)
        if not (known or in_subject) and cited.contradicts(value):
            raise _Rejected("grounding", f"the cited turns do not have {shown(value.text)}")
        (elsewhere if known and (in_subject or value.kind == "identifier") else not_found).append(value.text)
    for name in names_in(f"{draft.subject} {draft.predicate} {draft.object}"):
        if not cited.spells(name) and not any(name in text for text in (*not_found, *elsewhere)):
            (elsewhere if session.spells(name) else not_found).append(name)
    if not all(map(session.has, stated_values(fact.because or "", fact.day))):
        fact = replace(fact, because=None)
    return replace(candidate, fact=fact, not_found=tuple(not_found), elsewhere=tuple(elsewhere))


def _refuse_secrets(draft: Draft, cited: Sequence[Turn]) -> None:
    statement = f"{draft.subject} {draft.predicate} {draft.object}"
    parts = (statement, f"{draft.subject}: {draft.object}", draft.because or "")
    if any(REDACTED.casefold() in part.casefold() for part in parts):
        raise _Rejected("secret", "it holds a redaction mark")
    if any(map(holds_secret, parts)):
        raise _Rejected("secret", "it holds a secret")
    # An agent that states the facts itself has seen what we left out.
    if any(without_private(part) != part for part in parts):
        raise _Rejected("secret", "it holds private text")
    said, words = " ".join(turn.text for turn in cited), (word.strip(".,;") for word in " ".join(parts).split())
    if REDACTED in said and any(look_of(word) >= Look.MADE_UP and word not in said for word in words):
        raise _Rejected("secret", "it holds what may be the secret that its turns had")


def _with_nearby_values(draft: Draft, cited: list[Turn], session: Sequence[Turn]) -> list[Turn]:
    """Models miss a line or two, so a neighbouring turn is taken in if it has a value that the cited ones lack."""
    first, last = session.index(cited[0]), session.index(cited[-1]) + 1
    nearby = [*session[max(first - _NEARBY, 0) : first][::-1], *session[last : last + _NEARBY]]
    subject = stems(draft.subject)
    answers = session[last : last + 1] if subject & stems(cited[-1].text) else []
    nearby = [turn for turn in nearby if turn in answers or subject & stems(turn.text)]
    turns = list(cited)
    for value in stated_values(draft.object, cited[-1].day):
        if len(turns) < MAX_CITED and not Said(turns).has(value):
            holding = (turn for turn in nearby if Said([turn]).has(value))
            turns += filter(None, [next(holding, None)])
    return sorted(turns, key=session.index)


def holds_quote(turns: Sequence[Turn], quote: str) -> bool:
    """In any case and punctuation, and with parts left out at "..."."""
    said = squash(normalize(" ".join(turn.text for turn in turns).replace(REDACTED, "")))
    return all(squash(part) in said for part in normalize(quote.replace(REDACTED, "...")).split("..."))


def _fact(draft: Draft, source: str, turns: Sequence[Turn]) -> Fact:
    last = turns[-1]
    triple = draft.subject, with_dates(draft.predicate, last.day), with_dates(draft.object, last.day)
    # A session may move to another project within the cited turns.
    scope = (passages.holding_most(turns, " ".join(triple)) or [last])[0].scope
    return Fact(
        store.fact_id(scope, *triple, source),
        *triple,
        date=date_of(draft.date, " ".join(triple), turns),
        day=last.day,
        confidence=draft.confidence,
        source=source,
        scope=scope,
        kind=draft.kind,
        because=draft.because,
        until=until_of(draft.until, turns),
    )


def _later(fact: Fact, following: Sequence[Turn]) -> list[Turn]:
    """A proposal is taken up in the owner's next turns, and may be given up much later."""
    wanted = stems(fact.statement)

    def bearing(turn: Turn) -> int:
        return max((len(own & wanted) for _, own in passages.sentences(turn.text)), default=0)

    replies = [turn for turn in following if turn.role == "user"][:_REPLIES]
    chosen = {turn.key for turn in (*replies, *sorted(following, key=bearing, reverse=True)[:_LATER])}
    return [turn for turn in following if turn.key in chosen]


def _is_confirmed(fact: Fact, turns: Sequence[Turn]) -> bool:
    results = "\n".join(tool_results(turns))
    shown_by_tools = Said([replace(turn, text="") for turn in turns])
    has_a_value = any(map(shown_by_tools.has, stated_values(fact.statement, fact.day)))
    return bool(results) and (has_a_value or share(fact.statement, stems(results)) >= _CONFIRMED)


def _is_recalled(fact: Fact, turns: Sequence[Turn], offered: Sequence[Offer]) -> bool:
    reads = (excerpt.text for turn in turns for excerpt in turn.excerpts if excerpt.kind == "memory")
    lines = [stems(line) for text in reads for line in text.splitlines()]
    if turns[-1].role == "assistant":
        given = (
            stems(f"{each.fact.statement} {each.fact.because or ''}") for each in offered if each.at <= turns[-1].at
        )
        # Every session is given dozens, so one that has the same words and another value must not hide the news.
        lines += [line for line in given if stems(fact.object) <= line]
    numbers = {stem for stem in stems(fact.object) if not stem.isalpha() and stem.isascii()}
    return any(numbers <= line and share(fact.statement, line) >= _RECALLED for line in lines)


def _keys(turns: Sequence[Turn]) -> tuple[str, ...]:
    return tuple(turn.key for turn in turns)


def _ids(written: str | None) -> tuple[str, ...]:
    return tuple((written or "").lower().replace(",", " ").split())


def _rejection(raw: object, gate: Gate, reason: str) -> Rejection:
    """Rejections are stored and printed, so they too are redacted, and cut to a sane length."""
    given = given_fields(raw)
    parts = (without_private(one_line(given.get(key, ""))) for key in ("subject", "predicate", "object", "source"))
    subject, predicate, object_, source = (redact(part)[:MAX_OBJECT] for part in parts)
    return Rejection(subject, predicate, object_, source, gate, redact(reason))


def date_of(given: dt.date | None, statement: str, turns: Sequence[Turn]) -> dt.date:
    """The given date if the cited turns bear it out, else the day that they speak of, else their own."""
    own_days = {turn.day for turn in turns}
    if given and given not in own_days and any(_mentions(turn, given) for turn in turns):
        return given
    return _day_spoken_of(statement, turns) or (given if given and given in own_days else turns[-1].day)


def until_of(given: dt.date | None, turns: Sequence[Turn]) -> dt.date | None:
    """An end date must not be made up, since it takes the fact out of use."""
    values = (value for turn in turns for value in values_in(turn.text, turn.day))
    timed = given and any(value.kind in ("date", "weekday", "month") or value.unit == "seconds" for value in values)
    return given if given and timed and given >= turns[0].day else None


def with_dates(text: str, day: dt.date) -> str:
    """ "Tomorrow" misleads a later reader, so the date that was meant follows it."""
    relative = [value for value in values_in(text, day) if value.kind == "date" and value.loose]
    dated = normalize(text) if relative else text
    for value in reversed(relative):
        meant = str(next(iter(value.means))[1])
        if meant not in text and not dated[value.end : value.end + 1].strip(" ,.;)"):
            dated = f"{dated[: value.end]} ({meant}){dated[value.end :]}"
    return dated


def _mentions(turn: Turn, day: dt.date) -> bool:
    named = any(("date", day) in value.means | value.implies for value in values_in(turn.text, turn.day))
    return named or ("date", day) in dates.implied_days(turn.text, turn.day)


def _day_spoken_of(statement: str, turns: Sequence[Turn]) -> dt.date | None:
    """The "yesterday" or "3 days ago" of a clause that holds the fact, or that stands alone in its sentence."""
    for turn in turns:
        for sentence, own in passages.sentences(turn.text):
            for clause in _CLAUSE_END.split(sentence) if share(statement, own) >= MOSTLY else ():
                day = dates.past_day(clause, values_in(clause, turn.day), turn.day)
                holds_it = share(statement, stems(clause)) >= MOSTLY
                alone = len(clause.split()) <= _ONLY_A_TIME
                if day and (holds_it or alone) and not _NOT_WHEN_IT_HAPPENED.search(clause):
                    return day
    return None
