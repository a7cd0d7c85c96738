"""Decides which of a session's messages are turns. Readers say what each record is; the rules are here, once."""

from hashlib import blake2b

from msgspec.structs import replace

from extractor.collect import instants
from extractor.collect.cleaning.redact import redact
from extractor.collect.cleaning.text import without_controls
from extractor.collect.conversation import off_record, own_runs
from extractor.collect.conversation.bookmark import Bookmark
from extractor.collect.conversation.keeping import KeptTurns
from extractor.collect.conversation.tool_purpose import Arguments
from extractor.collect.conversation.tool_use import ReadResults, Seen, ToolUse
from extractor.collect.messages import SessionInfo, Task
from extractor.collect.names import safe_name
from extractor.collect.skips import BAD_TIME, UNDATED, Tally
from extractor.core.records import Role

OWN_RUN, OFF_RECORD = "our own run", "off the record"
_NEVER_IN_BETWEEN = ("cron", "dreaming", "startup", OWN_RUN)  # what follows one of these answers it
_UNIQUE_ID, _UNIQUE_WITH_TIME = 32, 8  # lengths: a UUID needs no timestamp; a counter needs the text too
_LONGEST_PATH = 1_024


class Conversation:
    def __init__(self, task: Task, start: Bookmark, whole_days: frozenset[int]) -> None:
        self.task = task
        self.state = replace(start.state, exchange=list(start.state.exchange))
        self.line, self.offset = start.line, start.offset  # of the record being read
        self.kept = KeptTurns(task.days, whole_days)
        self.tally = Tally(start.skips)
        self.abandoned = False
        self._mark = start.state, len(start.state.exchange), start.line, start.offset
        self._tools = ToolUse()
        self._prompt = ""  # the last person's words
        self._has_own_time = False  # the record being read
        self._day_span = (0, -1)

    def info(self) -> SessionInfo:
        state = self.state
        return SessionInfo(
            state.session, state.program, state.agent, state.cwd, state.remote, state.started_at, state.first_key
        )

    def bookmark(self) -> Bookmark:
        state, turns, line, offset = self._mark
        return Bookmark(replace(state, exchange=state.exchange[:turns]), line, offset, self.tally.settled)

    def set_session(self, written: object) -> None:
        if written:
            self.state.session = safe_name(str(written))

    def set_cwd(self, written: object) -> None:
        if written:
            self.state.cwd = redact(without_controls(str(written)))[:_LONGEST_PATH].replace("\n", " ")

    def set_time(self, written: object) -> None:
        """Readers give each record's timestamp before they say what the record is."""
        state, zone = self.state, self.task.zone
        at = instants.read_instant(written, zone)
        self._has_own_time = at is not None
        state.at = at or state.at or self.task.first_seen
        state.started_at = state.started_at or state.at
        if self._day_span[0] <= state.at <= self._day_span[1]:
            self.tally.same_day()
        else:
            day = instants.day_of(state.at, zone)
            self._day_span, state.day = instants.span(day, day, zone), day.toordinal()
            self.tally.new_day(state.day)
        if at is None and written:  # with only the file's time to go by, the record may be of any day
            self.tally.add(UNDATED if state.at == self.task.first_seen else state.day, BAD_TIME, self.line)

    def skip(self, reason: str) -> None:
        self.tally.add(self.state.day, reason, self.line)

    def skip_unreadable(self, reason: str) -> None:
        self.tally.add_undated(self.state.day, reason, self.line)

    def abandon(self, reason: str) -> None:
        """Nothing in this session is a person's."""
        self.skip(reason)
        self.abandoned = True

    def person_said(self, entry_id: object, text: str, role: Role = "user") -> None:
        state = self.state
        self._begin_exchange()
        text = self._prompt = own_runs.without_printed_memory(text)
        if self._goes_off_record(text, role):
            state.silenced = OFF_RECORD
        else:
            state.silenced = OWN_RUN if not text or own_runs.invokes_us(text) else ""
        state.machine_prompt, state.owes_answer, state.exchange = "", True, []
        if state.silenced:
            self._tools.drop_results()
            self.skip(state.silenced)
        else:
            self._add_turn(entry_id, role, text, None)

    def machine_prompted(self, kind: str) -> None:
        """A prompt that no person wrote. What the assistant says to it goes too, unless it owes a person an answer."""
        if kind in _NEVER_IN_BETWEEN:
            self.state.owes_answer = False
        if not self.state.owes_answer:
            self._begin_exchange()
        self.state.machine_prompt = kind
        self.skip(kind)

    def delegated_work_returned(self) -> None:
        """Work that the assistant handed off has come back; what it says next is for the person."""
        self.state.machine_prompt = ""

    def assistant_said(self, entry_id: object, text: str, *, final: bool) -> None:
        if reason := self._why_unheard():
            self.skip(reason if reason in (OWN_RUN, OFF_RECORD) else "reply to no person")
        elif (rest := own_runs.without_printed_memory(text)) != text and own_runs.only_introduces(rest):
            self._found_own_run(certain=False)
            self._tools.drop_results()
            self.skip("printed memory")
        else:
            self._add_turn(entry_id, "assistant", rest, self._tools.take())
        if final:
            self.state.owes_answer = False

    def assistant_stayed_silent(self, *, to_heartbeat: bool) -> None:
        self.skip("silent reply")
        self._tools.drop_results()
        if to_heartbeat:
            self.state.machine_prompt = ""
        elif not self.state.machine_prompt:
            self.state.owes_answer = False

    def tool_called(self, call_id: str, name: str, arguments: Arguments) -> None:
        if self._why_unheard():
            return
        self.state.owes_answer = True
        purpose = self._tools.note_call(call_id, name, arguments)
        if purpose in ("extraction", "upkeep"):
            self._found_own_run(certain=purpose == "extraction")

    def tool_returned(self, read: ReadResults) -> None:
        if not self._why_unheard():
            self._tools.note_results(read)

    def _why_unheard(self) -> str:
        """Why what the assistant does now is not for a person; empty if it is."""
        state = self.state
        return state.silenced or ("" if state.owes_answer else state.machine_prompt)

    def _begin_exchange(self) -> None:
        """Moves the bookmark here, unless tool results from before still wait for the assistant's next words."""
        self._tools.abandon_calls()
        if not (self._tools.is_waiting or self.kept.awaits_secret):  # an answer is read together with its question
            self.tally.settle()
            # The list of keys is shared and not copied: it is only ever appended to, so its length is enough.
            self._mark = replace(self.state), len(self.state.exchange), self.line, self.offset

    def _goes_off_record(self, text: str, role: Role) -> bool:
        """Whether this prompt's exchange is off the record. Also does what it asks for other exchanges."""
        state = self.state
        reach = off_record.reach(text)
        if not off_record.goes_on(state.off_record_day, state.prompted_at, state.day, state.at):
            state.off_record_day = UNDATED
        if state.at - state.prompted_at >= off_record.PAUSE:
            state.talk = set()
        state.prompted_at = state.at
        if role == "user":  # a guest may hide only their own words
            if reach == "talk":
                state.exchange, state.talk = [*state.exchange, *state.talk], set()
            if reach in ("last", "talk"):
                self._withdraw_exchange(OFF_RECORD)
            if reach in ("onward", "talk", "back"):
                state.off_record_day = UNDATED if reach == "back" else state.day
        return reach not in (None, "back") or state.off_record_day != UNDATED

    def _found_own_run(self, *, certain: bool) -> None:
        asked_for = own_runs.only_asks_for_us(self._prompt)
        if asked_for:
            self._withdraw_exchange(OWN_RUN)
        if asked_for or certain:
            self.state.silenced = OWN_RUN
            self._tools.drop_results()

    def _withdraw_exchange(self, reason: str) -> None:
        keys = set(self.state.exchange)
        for _ in keys:
            self.skip(reason)
        self.kept.withdraw(keys)
        self.state.exchange = []

    def _add_turn(self, entry_id: object, role: Role, text: str, seen: Seen | None) -> None:
        state = self.state
        key = self._key(str(entry_id or ""), text)
        state.first_key = state.first_key or key
        state.exchange.append(key)
        state.talk.add(key)
        self.kept.add((key, self.line, state.at, state.day, role, text), seen)

    def _key(self, entry_id: str, text: str) -> str:
        """The same in every copy of the transcript."""
        state = self.state
        if entry_id and self._has_own_time:
            identity = f"{entry_id} {state.at // 1000} {'' if len(entry_id) >= _UNIQUE_WITH_TIME else text}"
        elif len(entry_id) >= _UNIQUE_ID:
            identity = entry_id
        else:
            identity = f"{state.session} {self.line} {state.at if self._has_own_time else ''} {text}"
        return blake2b(identity.encode(errors="replace"), digest_size=10).hexdigest()
