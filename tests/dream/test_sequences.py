"""Random histories of extraction, hand edits, dreams, approvals and undos, all through the command line."""

import random
import re

import pytest

from tests.dream.support import operation, shown_ids

FIRST_FILES = ["", "# Mine\r\n\r\n## Learned - 2026-04-01\r\n- [alder service] [uses] [Redis]\r\nNo last newline"]
SERVICES = ["alder", "birch", "cedar", "hazel"]
SAYINGS = [
    "{} service/listens on/port {}",
    "{} service/keeps its sessions in/Redis",
    "Redis/holds/the {} service's sessions",
]


class History:
    def __init__(self, dreamer, model, seed):
        self.dreamer, self.random = dreamer, random.Random(seed)
        self.path = dreamer.root / "memory" / "learned.md"
        self.today, self.count, self.own_lines = -400, 0, []
        at_once = '["MERGE", "TEMPORAL_UPDATE", "ARCHIVE", "SYNTHESIS"]' if seed % 3 == 0 else "[]"
        dreamer.configure("[dream]", "decay_rate = 1", "guard_from_facts = 5", f"apply_at_once = {at_once}")
        if first := FIRST_FILES[seed % 2]:
            self.path.parent.mkdir()
            self.path.write_bytes(first.encode())
            self.own_lines = list(filter(None, first.splitlines()))
        model.answers = {"consolidate": self.operations, "synthesize": self.patterns, "prune": self.verdicts}

    def some(self, text):
        ids = [*shown_ids(text), "000000000000"]
        return self.random.sample(ids, min(2, len(ids)))

    def operations(self, text):
        kinds = self.random.choices(["MERGE", "TEMPORAL_UPDATE", "CROSS_REFERENCE"], k=3)
        return {"operations": [operation(kind, self.some(text)) for kind in kinds]}

    def patterns(self, text):
        found = dict(re.findall(r"^(\w+) .*\[(\w+ service)\] \[keeps", text, re.MULTILINE)[:2])
        return {"patterns": [operation("", [*found], f"{' and '.join(found.values())}/both keep sessions in/Redis")]}

    def verdicts(self, text):
        choices = ["ARCHIVE", "ARCHIVE", "KEEP", "SUGGEST_MERGE"]
        return [
            {"id": id, "verdict": self.random.choice(choices), "with": self.some(text)[0]} for id in shown_ids(text)
        ]

    def content(self):
        return self.path.read_bytes() if self.path.exists() else None

    def extract(self):
        self.today += self.random.choice([1, 1, 40])
        said = [self.random.choice(SAYINGS).format(name, self.random.choice([8001, 8002])) for name in SERVICES]
        self.dreamer.tell(*said, on=self.today)

    def dream(self):
        report = self.dreamer.dream("--force", on=self.today + self.random.choice([1, 100]))
        assert report["errors"] == []

    def approve(self):
        assert self.dreamer.run("review", "approve", "all").code == 0

    def reject(self):
        if waiting := self.dreamer.pending:
            assert self.dreamer.run("review", "reject", self.random.choice(waiting)["id"]).code == 0

    def undo(self):
        result = self.dreamer.run(*self.random.choice([["undo"], ["dream", "--undo"]]))
        assert result.code == 0

    def edit_by_hand(self):
        self.count += 1
        lines = (self.content() or b"").decode().splitlines()
        ours = [at for at, line in enumerate(lines) if line.startswith("[") and "mine" not in line]
        if ours and self.random.random() < 0.6:
            at = self.random.choice(ours)
            lines[at] = lines[at].replace("] [", f"] [mine{self.count} ", 1)
        else:
            at = self.random.randint(0, len(lines))
            lines.insert(at, f"[{self.random.choice(SERVICES)} service] [is] [mine{self.count}]")
        self.own_lines.append(unmarked(lines[at]))
        self.dreamer.write("\n".join(lines) + "\n")

    def play(self, steps):
        for step in [self.extract, self.extract, *self.random.choices(steps, k=14)]:
            step()
            self.check()
        while self.dreamer.json("undo")["undone"]:
            self.check()

    def check(self):
        assert set(self.own_lines) <= set(map(unmarked, (self.content() or b"").decode().splitlines()))


def unmarked(line):
    return re.sub(r" \| superseded: [\d-]+", "", line)


@pytest.mark.parametrize("seed", range(6))
def test_undoing_everything_gives_back_the_first_bytes(dreamer, model, seed):
    history = History(dreamer, model, seed)
    first = history.content()
    history.play([history.extract, history.dream, history.approve] * 3 + [history.reject, history.undo])
    assert history.content() == first
    assert dreamer.pending == []


@pytest.mark.parametrize("seed", range(6))
def test_no_line_of_the_users_is_ever_lost(dreamer, model, seed):
    history = History(dreamer, model, seed)
    history.play(
        [history.extract, history.dream, history.approve, history.edit_by_hand] * 2 + [history.reject, history.undo]
    )
