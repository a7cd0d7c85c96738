"""Decides which of a session's messages are turns. Readers say what each record is; the rules are here, once."""

from collections import deque
from functools import partial
from hashlib import blake2b

from msgspec.structs import replace

from extractor.agents.shared.names import safe_name
from extractor.agents.shared.reader import Arguments, Link, ReadResults, Said
from extractor.collect import instants
from extractor.collect.cleaning import clean, without_controls
from extractor.collect.conversation import echoes, markup, off_record
from extractor.collect.conversation.bookmark import Bookmark, Branches
from extractor.collect.conversation.off_record import without_private
from extractor.collect.conversation.tools import Seen, ToolUse, reply_in
from extractor.collect.messages import KEY_LENGTH, UNASKED, SessionInfo, Task, TurnRow
from extractor.collect.redact import SessionSecrets, named_last, redact
from extractor.collect.scopes import remote_name
from extractor.collect.skips import BAD_TIME, UNDATED, UNKNOWN_RECORD, Tally
from extractor.core.records import Role

OWN_RUN, OFF_RECORD = "our own run", "off the record"
_NEVER_IN_BETWEEN = ("cron", "dreaming", "startup", markup.OBSERVER, OWN_RUN)  # what follows one of these answers it
_UNIQUE_ID, _UNIQUE_WITH_TIME = 32, 8  # lengths: a UUID needs no timestamp; a counter needs the text too
_LONGEST_PATH = 1_024

CONTEXT_TURNS = 12  # kept from before the first day that was asked for


class TurnFinder:
    """The `Conversation` that readers talk to, which describes these methods."""

    def __init__(self, task: Task, start: Bookmark, whole_days: frozenset[int]) -> None:
        self._task, self.path, self.owners = task, task.path, task.place.owners
        self.state = replace(start.state, exchange=list(start.state.exchange))
        self.line, self.offset = start.line, start.offset  # of the record being read
        self.kept = KeptTurns(task.days, whole_days)
        self.tally = Tally(start.skips)
        self._branches = Branches(self.state)
        self.abandoned = False
        self.holds_bookmark = False
        self._mark = start.state, len(start.state.exchange), start.line, start.offset
        self._tools = ToolUse()
        self._prompt = ""  # the last person's words
        self._has_own_time = False  # the record being read
        self._day_span = (0, -1)
        self._written_cwd: object = None
        self._last_place = (0, 0)  # the last turn's line, and its place on it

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
        if not written or written == self._written_cwd:
            return
        state, self._written_cwd = self.state, written
        folder = redact(without_controls(str(written)))[:_LONGEST_PATH].replace("\n", " ")
        if not state.cwd and markup.is_memory_tools_folder(folder):
            self.abandon(markup.OBSERVER)
        state.cwd = state.cwd or folder
        state.folder = "" if folder == state.cwd else folder

    def set_remote(self, url: str) -> None:
        self.state.remote = remote_name(url)

    def read_time(self, written: object) -> int | None:
        return instants.read_instant(written, self._task.zone)

    def set_time(self, written: object) -> None:
        state, zone = self.state, self._task.zone
        at = instants.read_instant(written, zone)
        self._has_own_time = at is not None
        state.at = at or state.at or self._task.first_seen
        state.started_at = state.started_at or state.at
        if self._day_span[0] <= state.at <= self._day_span[1]:
            self.tally.same_day()
        else:
            day = instants.day_of(state.at, zone)
            self._day_span, state.day = instants.span(day, day, zone), day.toordinal()
            self.tally.new_day(state.day)
        if at is None and written:  # with only the file's time to go by, the record may be of any day
            self.tally.add(UNDATED if state.at == self._task.first_seen else state.day, BAD_TIME, self.line)

    def skip(self, reason: str) -> None:
        self.tally.add(self.state.day, reason, self.line)

    def skip_unknown(self) -> None:
        self.skip(UNKNOWN_RECORD)

    def skip_unreadable(self, reason: str) -> None:
        self.tally.add_undated(self.state.day, reason, self.line)

    def abandon(self, reason: str) -> None:
        self.skip(reason)
        self.abandoned = True

    def person_said(self, entry_id: object, *message: Said) -> None:
        state = self.state
        text = "\n".join(echoes.without_printed_memory(said.text) for said in message)  # as the key has it
        message, ours = _without_our_blocks(message)
        if ours and not any(said.text for said in message):  # the agent stores them as a message of their own
            self._note_our_blocks(ours)
            self.skip("injected text")
            return
        if kind := markup.kind_of_prompt(message[-1].text):
            self.machine_prompted(kind)
            return
        self._begin_exchange()
        self._note_our_blocks(ours)
        message = tuple(said._replace(text=echoes.without_printed_memory(said.text)) for said in message)
        parts = self._parts_of(message)
        self._prompt = "\n".join(part.text for part in parts)
        if self._asks_to_go_off_record(message):
            state.silenced = OFF_RECORD
        else:
            state.silenced = OWN_RUN if not text or echoes.invokes_us(message[-1].text) else ""
        state.machine_prompt, state.owes_answer, state.exchange = "", True, []
        if state.silenced:
            self._tools.drop_results()
            self.skip(state.silenced)
        else:
            self._add_parts(self._key(str(entry_id or ""), text), parts)

    def person_answered(self, entry_id: object, *parts: Said) -> None:
        state = self.state
        text = "\n".join(part.text for part in parts)
        parts, ours = _without_our_blocks(parts)
        self._note_our_blocks(ours)
        if self._asks_to_go_off_record(tuple(part for part in parts if part.role != "assistant")):
            state.silenced = OFF_RECORD
        if state.silenced in (OWN_RUN, OFF_RECORD):
            self.skip(state.silenced)
            return
        state.silenced, state.machine_prompt, state.owes_answer = "", "", True
        self._add_parts(self._key(str(entry_id or ""), text), [part for part in parts if part.text])

    def context_given(self, text: str) -> None:
        text, ours = echoes.take_out_our_blocks(text)
        self._note_our_blocks(ours)
        for memories in markup.memories_in(text):
            self._note_memories(memories, UNASKED)

    def withdraw(self, keys: list[str]) -> None:
        self.kept.withdraw(set(keys))

    def machine_prompted(self, kind: str) -> None:
        if kind in _NEVER_IN_BETWEEN:
            self.state.owes_answer = False
        if not self.state.owes_answer:
            self._begin_exchange()
        self.state.machine_prompt = kind
        self.skip(kind)

    def our_skill_started(self) -> None:
        self.machine_prompted(OWN_RUN)

    def record_follows(self, id: str, parent: str) -> None:
        self._branches.note(id, parent)

    def prompt_follows(self, link: Link | None, *, spare_last: bool = False) -> None:
        self._branches.begin(self.line, link, spare_last=spare_last)

    def prompt_marked(self, mark: str) -> None:
        self._branches.mark(self.line, mark)

    def rewound_to(self, mark: str) -> None:
        self._branches.rewind(mark, self.line)

    def rolled_back(self, exchanges: int) -> None:
        self._branches.roll_back(exchanges, self.line)

    def delegated_work_returned(self) -> None:
        self.state.machine_prompt = ""

    def assistant_said(self, entry_id: object, text: str, *, final: bool) -> None:
        if reason := self._why_unheard():
            self.skip(reason if reason in (OWN_RUN, OFF_RECORD) else "reply to no person")
        elif (rest := echoes.without_printed_memory(text)) != text and echoes.only_introduces(rest):
            self._found_own_run(certain=False)
            self._tools.drop_results()
            self.skip("printed memory")
        else:
            self._add_reply(self._key(str(entry_id or ""), rest), rest)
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

    def tool_may_have_spoken(self, timestamp: object, call_id: str, name: str, arguments: Arguments) -> None:
        if reply := reply_in(name, arguments):
            self.set_time(timestamp)
            self.assistant_said(call_id, reply, final=False)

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
        # An answer is read together with its question.
        if not (self._tools.is_waiting or self.holds_bookmark or self.kept.awaits_secret):
            self.tally.settle()
            # The list of keys is shared and not copied: it is only ever appended to, so its length is enough.
            self._mark = replace(self.state), len(self.state.exchange), self.line, self.offset

    def _parts_of(self, message: tuple[Said, ...]) -> list[Said]:
        parts = []
        for said in message:
            # A private span goes first, as it may reach across parts.
            its_parts, recalled = markup.take_apart(said._replace(text=off_record.without_private(said.text)))
            parts += its_parts
            for text in recalled:
                self._note_memories(text, "")
        return markup.joined(parts)

    def _add_reply(self, key: str, text: str) -> None:
        text, ours = echoes.take_out_our_blocks(text)
        self._note_our_blocks(ours)
        if ours and not text:
            self.skip("printed memory")
            return
        if repeated := self.state.given and echoes.repeated_in(text, self.state.given):
            self._tools.note_repeated(UNASKED + repeated)
        self._add_turn(key, Said(text, "assistant"), self._tools.take())

    def _note_our_blocks(self, blocks: list[str]) -> None:
        for block in blocks:
            self._note_memories(block, UNASKED)

    def _note_memories(self, text: str, heading: str) -> None:
        self._tools.note_recalled(heading + text)
        self.state.given = echoes.remember(self.state.given, text)

    def _asks_to_go_off_record(self, message: tuple[Said, ...]) -> bool:
        """Words that the owner only passes on count as a guest's."""
        parts = [part for said in message for part in markup.take_apart(said)[0]]
        if own := [part.text for part in parts if _is_owners_own(part)]:
            return self._goes_off_record("\n".join(own), "user") or any(
                self._goes_off_record(part.text, "guest") for part in parts if part.role == "guest"
            )
        return self._goes_off_record("\n".join(part.text for part in parts if part.arrival != "plan"), "guest")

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
        asked_for = echoes.only_asks_for_us(self._prompt)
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

    def _add_parts(self, key: str, parts: list[Said]) -> None:
        """What the owner typed has the message's key, as it had before messages were taken apart."""
        self.state.first_key = self.state.first_key or key
        ranks = [(not _is_owners_own(part), part.arrival != "typed") for part in parts]
        main = ranks.index(min(ranks)) if parts else 0
        for number, part in enumerate(parts):
            self._add_turn(key if number == main else f"{key}{number}", part, None)

    def _add_turn(self, key: str, said: Said, seen: Seen | None) -> None:
        state = self.state
        state.first_key = state.first_key or key
        state.exchange.append(key)
        state.talk.add(key)
        place = self._last_place[1] + 1 if self._last_place[0] == self.line else 0
        self._last_place = self.line, place
        row = TurnRow(
            key, self.line, state.at, state.day, said.role, said.text, None, said.arrival, place, state.folder
        )
        self.kept.add(row, seen)

    def _key(self, entry_id: str, text: str) -> str:
        """The same in every copy of the transcript."""
        state = self.state
        if entry_id and self._has_own_time and not state.is_stamped_anew:
            identity = f"{entry_id} {state.at // 1000} {'' if len(entry_id) >= _UNIQUE_WITH_TIME else text}"
        elif len(entry_id) >= _UNIQUE_ID:
            identity = entry_id
        else:
            identity = f"{state.session} {self.line} {state.at if self._has_own_time else ''} {text}"
        return blake2b(identity.encode(errors="replace"), digest_size=KEY_LENGTH // 2).hexdigest()


def _without_our_blocks(message: tuple[Said, ...]) -> tuple[tuple[Said, ...], list[str]]:
    taken = [(said, *echoes.take_out_our_blocks(said.text)) for said in message]
    blocks = [block for _, _, ours in taken for block in ours]
    return tuple(said._replace(text=rest) for said, rest, _ in taken) if blocks else message, blocks


def _is_owners_own(said: Said) -> bool:
    return said.role == "user" and said.arrival in ("typed", "form")


class KeptTurns:
    def __init__(self, wanted_days: range, whole_days: frozenset[int]) -> None:
        """`whole_days` are in the store already, and stay whole."""
        self._wanted_days, self._whole_days = wanted_days, whole_days
        self._context: deque[TurnRow] = deque(maxlen=CONTEXT_TURNS)
        self._withdrawn: list[str] = []
        self._secrets = SessionSecrets()
        self._said_before = ""  # the turn before the next one that is kept
        self.rows: list[TurnRow] = []
        self.partial_days: set[int] = set()  # those with turns that were not kept
        self.is_any_stored = bool(whole_days)

    @property
    def awaits_secret(self) -> bool:
        """Whether the next turn may hold one that only the last turn gives away."""
        return bool(named_last(self._context[-1].text if self._context else self._said_before))

    def add(self, turn: TurnRow, seen: Seen | None) -> None:
        """Its text is still as it was written."""
        day = turn.day
        if day not in self._wanted_days and day not in self._whole_days:
            self.partial_days.add(day)
            if len(self._context) == CONTEXT_TURNS:
                self._said_before = self._context[0].text
            self._context.append(turn)
            return
        while self._context:
            self._keep(self._context.popleft(), None)
        self._keep(turn, seen)

    def withdraw(self, keys: set[str]) -> None:
        """Take these turns back, also if they have been sent."""
        self._withdrawn += keys
        self.rows = [row for row in self.rows if row.key not in keys]
        self._context = deque((turn for turn in self._context if turn.key not in keys), maxlen=CONTEXT_TURNS)

    def hand_over(self) -> tuple[list[TurnRow], list[str]]:
        """The rows and the withdrawn keys since the last call."""
        rows, withdrawn = self.rows, self._withdrawn
        self.rows, self._withdrawn = [], []
        if self._secrets.has_any:
            quiet = self._secrets.without_echoes
            rows = [row._replace(text=quiet(row.text), excerpts=row.excerpts and quiet(row.excerpts)) for row in rows]
        return rows, withdrawn

    def _keep(self, turn: TurnRow, seen: Seen | None) -> None:
        redact = partial(self._secrets.redact, after="" if turn.role == "assistant" else self._said_before)
        self._said_before = turn.text
        if text := clean(without_private(turn.text), redact):
            self.rows.append(turn._replace(text=text, excerpts=seen.to_json() if seen else None))
            self.is_any_stored = True
