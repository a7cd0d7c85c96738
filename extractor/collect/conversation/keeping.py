"""Holds a reading's turns until they are sent. Only those of the wanted days are cleaned and kept."""

from collections import deque
from functools import partial

from extractor.collect.cleaning.session_secrets import SessionSecrets, named_last
from extractor.collect.cleaning.text import clean
from extractor.collect.conversation.off_record import without_private
from extractor.collect.conversation.tool_use import Seen
from extractor.collect.messages import TurnRow

CONTEXT_TURNS = 12  # kept from before the first day that was asked for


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
        quiet = self._secrets.without_echoes
        rows = [row._replace(text=quiet(row.text), excerpts=row.excerpts and quiet(row.excerpts)) for row in rows]
        return rows, withdrawn

    def _keep(self, turn: TurnRow, seen: Seen | None) -> None:
        redact = partial(self._secrets.redact, after="" if turn.role == "assistant" else self._said_before)
        self._said_before = turn.text
        if text := clean(without_private(turn.text), redact):
            self.rows.append(turn._replace(text=text, excerpts=seen.to_json() if seen else None))
            self.is_any_stored = True
