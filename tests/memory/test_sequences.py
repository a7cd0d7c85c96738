"""Random histories of extraction, upkeep, review, hand edits and undo."""

import random
import re

import pytest

from extractor.jobs import reviewing
from extractor.memory import lost_lines, review, store
from extractor.memory.markdown import lines
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.outline import Outline
from extractor.memory.undo import undo
from tests.memory.support import archive, day, fact, learn, save

FIRST_FILES = [
    None,
    b"",
    b"\n\n",
    b"My notes, with no last newline",
    b"\xef\xbb\xbf# Notes\r\n\r\n## Learned - 2026-04-15\r\n- [a] [b] [c]\r\n\r\n## Ideas\r\nsome\r\n\r\n\r\n",
    b"## Learned \x97 2026-04-13\n[caf\xe9] [opens at] [nine]\r\n```\n[not] [a] [fact]\n```\n- d | e | f",
    "# Learned\n\n- billing | uses | PostgreSQL (source: s:4-5) <!-- id:f1 -->\n".encode("utf-16"),
]


class History:
    def __init__(self, memory, seed):
        self.memory = memory
        self.random = random.Random(seed)
        self.first = FIRST_FILES[seed % len(FIRST_FILES)]
        self.numbers = iter(range(1, 10_000))
        self.runs = []
        self.users_lines = set()
        if self.first is not None:
            save(memory, self.first)
        memory.sync()

    def content(self):
        path = self.memory.workspace.learned
        return path.read_bytes() if path.exists() else None

    def some(self, *statuses):
        self.memory.sync()
        facts = store.facts(self.memory.db, statuses=statuses)
        return self.random.sample(facts, min(len(facts), self.random.randint(1, 3)))

    def new_fact(self):
        number = next(self.numbers)
        return fact(f"thing{number}/has/value{number}", self.random.randint(12, 17), number)

    def extract(self):
        old = self.some("active")[: self.random.randint(0, 1)]
        new = [self.new_fact() for _ in range(self.random.randint(1, 3))]
        self.runs.append(learn(self.memory, *new, replacing=old[0] if old else None))

    def queue(self):
        self.runs.append(learn(self.memory, self.new_fact(), waits="a guest said it"))

    def approve(self):
        reviewing.approve(self.memory, [review.ALL])

    def reject(self):
        review.reject(self.memory, [review.ALL])

    def archive(self):
        archive(self.memory, *self.some(*store.IN_FILE))

    def archive_ours(self):
        archive(self.memory, *(each for each in self.some(*store.IN_FILE) if each.origin != "user"))

    def undo(self):
        undo(self.memory)

    def undo_older(self):
        if self.runs:
            undo(self.memory, self.random.choice(self.runs))

    def edit_by_hand(self):
        document = Document(self.content() or b"")
        number, index = next(self.numbers), self.random.randint(0, len(document.lines))
        ours = [at for at, line in enumerate(document.lines) if line.startswith("[thing") and "mine" not in line]
        action = self.random.choice(["fact", "prose", "heading", "edit", "delete", "move"] if ours else ["fact"])
        line = {"fact": f"[mine{number}] [is] [kept]", "prose": f"mine{number}", "heading": f"## mine{number}"}.get(
            action
        )
        if line:
            document.insert(index, [line])
        elif action == "edit":
            at = self.random.choice(ours)
            line = document.lines[at] = document.lines[at].replace("[value", f"[mine{number} value")
        else:
            at = self.random.choice(ours)
            taken = document.lines[at]
            document.delete([at])
            document.insert(index, [taken] if action == "move" else [])
        if line:
            self.users_lines.add(unmarked(line))
        save(self.memory, document.to_bytes())

    def lose_and_restore(self):
        self.memory.sync()
        if store.facts(self.memory.db, statuses=store.IN_FILE):
            self.memory.workspace.learned.unlink(missing_ok=True)
            if self.random.random() < 0.5:
                self.extract()
            self.memory.restore()

    def check(self):
        self.memory.sync()
        document = Document(self.content() or b"")
        assert self.users_lines <= set(map(unmarked, document.lines))
        if not lost_lines.count(self.memory.db):
            outline = Outline(document)
            read = [lines.read(line, outline.day_at(at[0]), day(1)) for line, at in outline.find().items()]
            in_file = sorted((each.fact.statement, each.fact.status) for each in read if each)
            assert in_file == sorted(
                (f.statement, f.status) for f in store.facts(self.memory.db, statuses=store.IN_FILE)
            )


def unmarked(line):
    return re.sub(r" \| superseded: [\d-]+", "", line)


@pytest.mark.parametrize("seed", range(14))
def test_each_undo_gives_back_the_bytes_before_its_run_and_undoing_everything_the_first(memory, seed):
    history = History(memory, seed)
    states = [history.content()]
    for _ in range(12):
        history.random.choice([history.extract] * 3 + [history.queue, history.approve, history.archive])()
        history.check()
        states.append(history.content())
    while undo(memory):
        while states.pop() != history.content():
            assert states, "this undo gave bytes that the file never had"
        states.append(history.content())
    assert history.content() == history.first


@pytest.mark.parametrize("seed", range(7))
def test_undoing_extractions_in_any_order_gives_back_the_first_bytes(memory, seed):
    history = History(memory, seed)
    for _ in range(8):
        history.extract()
    for run in history.random.sample(history.runs, len(history.runs)):
        undo(memory, run)
        history.check()
    assert history.content() == history.first


@pytest.mark.parametrize("seed", range(14))
def test_no_line_of_the_users_is_ever_lost_and_the_file_always_tells_what_the_store_does(memory, seed):
    history = History(memory, seed)
    steps = [history.extract, history.edit_by_hand] * 4
    steps += [history.queue, history.approve, history.reject, history.archive_ours, history.undo, history.undo_older]
    steps += [history.lose_and_restore]
    for _ in range(30):
        history.random.choice(steps)()
        if history.random.random() < 0.7:  # otherwise the next step meets edits that nobody has taken in
            history.check()
    while undo(memory):
        history.check()
