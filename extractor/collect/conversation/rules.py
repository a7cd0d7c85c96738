"""Decides which of a session's messages are turns. Readers say what each record is; the rules are here, once."""

import re
from collections import deque
from copy import copy
from hashlib import blake2b

import msgspec

from extractor.collect import instants
from extractor.collect.cleaning.redact import redact
from extractor.collect.cleaning.text import clean, without_controls
from extractor.collect.conversation import off_record, own_runs
from extractor.collect.conversation.tally import Counts, Tally
from extractor.collect.conversation.tool_use import Arguments, Results, Seen, ToolUse
from extractor.collect.messages import BAD_TIME, UNDATED, Heading, Job, TurnRow
from extractor.core.records import Role

CONTEXT_TURNS = 12  # kept from before the first day that was asked for
OWN_RUN, OFF_RECORD = "our own run", "off the record"
_NEVER_IN_BETWEEN = ("cron", "dreaming", "startup", OWN_RUN)  # what follows one of these answers it
_UNIQUE_ID, _UNIQUE_WITH_TIME = 32, 8  # lengths: a UUID needs no timestamp; a counter needs the text too
_NOT_IN_A_NAME = re.compile(r"[^\w.@+~-]+")


class State(msgspec.Struct):
    """All that a reading needs to go on from a prompt. It is stored, so it holds no conversation."""

    session: str
    program: str = "openclaw"
    agent: str = "main"
    cwd: str = ""
    remote: str = ""
    direct: bool = False  # a chat with one person
    unattended: bool = False  # a subagent's or a job's, where a prompt is a person's only if it names a sender
    replies_are_events: bool = False  # Codex's
    started: int = 0
    opening: str = ""
    at: int = 0
    day: int = UNDATED
    silenced: str = "no person spoke"  # why replies to the last person are dropped; empty if they are kept
    interrupted: str = ""  # the kind of machine prompt that the assistant is now answering
    owed: bool = False  # the person has had no final answer yet
    off_record_day: int = UNDATED
    exchange: list[str] = []  # the keys of the last person's exchange


class Bookmark(msgspec.Struct):
    """The start of the last exchange. Reading on from there, a later line can still change what that exchange gives."""

    state: State
    line: int = 1
    offset: int = 0
    counts: Counts = {}
    format: str = ""
    rules: int = 0
    end: int = 0  # the size or the last row that was read
    check: str = ""  # of what was read, to tell growth from a rewrite


class Conversation:
    def __init__(self, job: Job, start: Bookmark, whole_days: frozenset[int]) -> None:
        self.job = job
        self.state = copy(start.state)
        self.state.exchange = list(start.state.exchange)
        self.line, self.offset = start.line, start.offset
        self.rows: list[TurnRow] = []
        self.withdrawn: list[str] = []
        self.dropped_days: set[int] = set()
        self.abandoned = False
        self.tally = Tally(start.counts)
        self.mark = start.state, start.line, start.offset
        self._whole_days = whole_days
        self._tools = ToolUse()
        self._context: deque[tuple[str, int, int, int, Role, str]] = deque(maxlen=CONTEXT_TURNS)
        self._prompt = ""
        self._dated = False
        self._day_span = (0, -1)

    def heading(self) -> Heading:
        state = self.state
        session, agent = (_NOT_IN_A_NAME.sub("_", name)[:200] for name in (state.session, state.agent))
        cwd = redact(without_controls(state.cwd)).replace("\n", " ")
        return Heading(session, state.program, agent, cwd, state.remote, state.started, state.opening)

    def time(self, written: object) -> None:
        """Readers give each record's timestamp before they say what the record is."""
        state = self.state
        at = instants.read_instant(written, self.job.zone)
        self._dated = at is not None
        state.at = at or state.at or self.job.first_seen
        state.started = state.started or state.at
        if not self._day_span[0] <= state.at <= self._day_span[1]:
            day = instants.from_micros(state.at).astimezone(self.job.zone).date()
            self._day_span = instants.span(day, day, self.job.zone)
            state.day = day.toordinal()
            self.tally.new_day(state.day)
        else:
            self.tally.same_day()
        if at is None and written:
            self.skip(BAD_TIME)

    def skip(self, reason: str) -> None:
        self.tally.add(self.state.day, reason, self.line)

    def unreadable(self, reason: str) -> None:
        self.tally.add_undated(self.state.day, reason, self.line)

    def abandon(self, reason: str) -> None:
        """Nothing in this session is a person's."""
        self.skip(reason)
        self.abandoned = True

    def person(self, entry: object, text: str, role: Role = "user") -> None:
        state = self.state
        self._begin_exchange()
        text = own_runs.without_printed_memory(text)
        ours = not text or own_runs.invokes_us(text)
        silenced = OFF_RECORD if self._is_off_record(text, role) else OWN_RUN if ours else ""
        state.silenced, state.interrupted, state.owed, state.exchange = silenced, "", True, []
        self._prompt = text
        if silenced:
            self._tools.drop()
            self.skip(silenced)
        else:
            self._add(entry, role, text, None)

    def machine(self, kind: str) -> None:
        """A prompt that no person wrote. What the assistant says to it goes too, unless it owes a person an answer."""
        if kind in _NEVER_IN_BETWEEN:
            self.state.owed = False
        if not self.state.owed:
            self._begin_exchange()
        self.state.interrupted = kind
        self.skip(kind)

    def delegated_result(self) -> None:
        """Work that the assistant handed off has come back; what it says next is for the person."""
        self.state.interrupted = ""

    def assistant(self, entry: object, text: str, *, final: bool) -> None:
        state = self.state
        if reason := self._why_unheard():
            self.skip(reason if reason in (OWN_RUN, OFF_RECORD) else "reply to no person")
        elif (rest := own_runs.without_printed_memory(text)) is not text and own_runs.only_introduces(rest):
            self._found_own_run(certain=False)
            self._tools.drop()
            self.skip("printed memory")
        else:
            self._add(entry, "assistant", rest, self._tools.take())
        if final:
            state.owed = False

    def silence(self, *, to_heartbeat: bool) -> None:
        self.skip("silent reply")
        self._tools.drop()
        if to_heartbeat:
            self.state.interrupted = ""
        elif not self.state.interrupted:
            self.state.owed = False

    def call(self, call_id: str, name: str, arguments: Arguments) -> None:
        if self._why_unheard():
            return
        self.state.owed = True
        purpose = self._tools.call(call_id, name, arguments)
        if purpose in ("extraction", "upkeep"):
            self._found_own_run(certain=purpose == "extraction")

    def result(self, read: Results, record: object) -> None:
        if not self._why_unheard():
            self._tools.result(read, record)

    def _why_unheard(self) -> str:
        state = self.state
        return state.silenced or ("" if state.owed else state.interrupted)

    def _begin_exchange(self) -> None:
        self._tools.abandon_calls()
        if not self._tools.waiting:
            self.tally.settle()
            self.mark = msgspec.structs.replace(self.state, exchange=list(self.state.exchange)), self.line, self.offset

    def _is_off_record(self, text: str, role: Role) -> bool:
        state = self.state
        reach = off_record.reach(text)
        if role == "user":  # a guest may hide only their own words
            if reach == "last":
                self._withdraw_exchange(OFF_RECORD)
            elif reach in ("onward", "back"):  # at most until midnight, so a forgotten switch cannot lose months
                state.off_record_day = state.day if reach == "onward" else UNDATED
        return reach not in (None, "back") or state.off_record_day == state.day

    def _found_own_run(self, *, certain: bool) -> None:
        asked_for = own_runs.only_asks_for_us(self._prompt)
        if asked_for:
            self._withdraw_exchange(OWN_RUN)
        if asked_for or certain:
            self.state.silenced = OWN_RUN
            self._tools.drop()

    def _withdraw_exchange(self, reason: str) -> None:
        keys = set(self.state.exchange)
        for _ in keys:
            self.skip(reason)
        self.withdrawn += keys
        self.rows = [row for row in self.rows if row[0] not in keys]
        self._context = deque((turn for turn in self._context if turn[0] not in keys), maxlen=CONTEXT_TURNS)
        self.state.exchange = []

    def _add(self, entry: object, role: Role, text: str, seen: Seen | None) -> None:
        state = self.state
        key = self._key(str(entry or ""), text)
        state.opening = state.opening or key
        state.exchange.append(key)
        turn = key, self.line, state.at, state.day, role, text
        if state.day not in self.job.days and state.day not in self._whole_days:
            self.dropped_days.add(state.day)
            self._context.append(turn)
            return
        while self._context:
            self._keep(*self._context.popleft(), None)
        self._keep(*turn, seen)

    def _keep(self, key: str, line: int, at: int, day: int, role: Role, text: str, seen: Seen | None) -> None:
        if text := clean(off_record.without_private(text)):
            self.rows.append((key, line, at, day, role, text, seen.to_json() if seen else None))

    def _key(self, entry: str, text: str) -> str:
        if entry and self._dated:
            identity = f"{entry} {self.state.at // 1000} {'' if len(entry) >= _UNIQUE_WITH_TIME else text}"
        elif len(entry) >= _UNIQUE_ID:
            identity = entry
        else:
            identity = f"{self.state.session} {self.line} {self.state.at if self._dated else ''} {text}"
        return blake2b(identity.encode(errors="replace"), digest_size=10).hexdigest()
