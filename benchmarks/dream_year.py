"""Does learned.md level off? A simulated year: `python benchmarks/dream_year.py`.

Each day brings new facts, repeats, replacements and uses; each night a dream, whose proposals are approved. The
stand-in for the model says ARCHIVE to whatever it is shown, so only code protects the facts that are in use.
"""

import json
import random
import re
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from extractor.budget.prices import Usage
from extractor.core import clock, database, runs
from extractor.core.records import Evidence, Fact
from extractor.core.workspace import Workspace
from extractor.dream.job import run_dream
from extractor.dream.night import Plan
from extractor.jobs import reviewing
from extractor.llm import ask
from extractor.llm.protocol import Reply, Request
from extractor.memory import review, store
from extractor.memory.editor import Editor
from extractor.memory.memory import Memory
from extractor.recall.answers import note_answer

START = datetime(2025, 1, 1, 9, tzinfo=UTC)
DAYS = 365
NEW_A_DAY, REPEATS_A_DAY, REPLACEMENTS_A_DAY = 4, 2, 1
IN_USE = 50  # the first facts, each of which is used every 25 days all year
USED_EVERY = 25
RECENT = 60  # talk comes back only to this many of the latest facts


class ArchivesEverything:
    def send(self, request: Request) -> Reply:
        ids = re.findall(r"^(\w{12}) \|", request.text, re.MULTILINE) if request.note["step"] == "prune" else []
        return Reply(json.dumps([{"id": id, "verdict": "ARCHIVE"} for id in ids]), "complete", Usage(1, 1))

    def close(self) -> None:
        pass


class Life:
    def __init__(self) -> None:
        self.random = random.Random(0)
        self.now = START
        self.current: list[Fact] = []
        self.written = 0

    def live_a_day(self, editor: Editor) -> None:
        self.current += [self._learn(editor, f"service{self.written}") for _ in range(NEW_A_DAY)]
        recent = range(max(IN_USE, len(self.current) - RECENT), len(self.current))
        for place in self.random.sample(recent, min(len(recent), REPEATS_A_DAY)):
            editor.add_evidence(self.current[place].id, self._evidence(self.current[place]))
        for place in self.random.sample(recent, min(len(recent), REPLACEMENTS_A_DAY)):
            old = self.current[place]
            self.current[place] = self._learn(editor, old.subject)
            editor.supersede(old.id, by=self.current[place].id, on=self.now.date())

    def _learn(self, editor: Editor, subject: str) -> Fact:
        self.written += 1
        day, triple = self.now.date(), (subject, "listens on", f"port {self.written}")
        fact = Fact(store.fact_id("main", *triple, ""), *triple, day, day, 0.9, f"{day}:{self.written}")
        editor.add(fact, self._evidence(fact))
        return fact

    def _evidence(self, fact: Fact) -> list[Evidence]:
        return [Evidence(f"{self.now} {fact.id}", f"{self.now.date()}:1", "user", self.now, fact.statement)]


def simulate(life: Life, memory: Memory) -> None:
    for number in range(1, DAYS + 1):
        with memory.change(runs.start(memory.db, "extract")) as editor:
            life.live_a_day(editor)
        note_answer(memory.db, life.current[number % USED_EVERY : IN_USE : USED_EVERY])
        life.now += timedelta(days=1)
        assert not run_dream(memory.workspace, Plan()).errors
        reviewing.approve(memory, [review.ALL])
        if number % 60 == 0 or number == DAYS:
            text = memory.workspace.learned.read_text(encoding="utf-8")
            kept = sum(f"[{fact.subject}]" in text for fact in life.current[:IN_USE])
            lines = sum(line.startswith("[") for line in text.splitlines())
            print(
                f"day {number}: {life.written} written, {lines} in learned.md, {kept} of {IN_USE} in use kept",
                flush=True,
            )


if __name__ == "__main__":
    life, wall = Life(), time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(clock, "now", lambda: life.now),
        patch.object(ask, "open_backend", lambda model, settings: ArchivesEverything()),
        closing(
            database.connect(workspace := Workspace.open(folder, model="ollama_chat/stand-in", sessions=[folder]))
        ) as db,
    ):
        simulate(life, Memory(workspace, db))
    print(f"{time.perf_counter() - wall:.0f} s wall, {time.process_time():.0f} s CPU")
