"""One scene, played again and again from the same start, and compared with how it ends undisturbed."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta
from difflib import unified_diff

from extractor.core import money
from extractor.core.workspace import Workspace, state_folder
from tests.crash import faults
from tests.dream.support import Dreamer

TONIGHT = datetime(2026, 4, 17, 3, 3, tzinfo=UTC)
OVER_BUDGET = 3


class Trial:
    def __init__(self, scene, folder, launcher, model, set_time):
        self._launcher, self._server, self._set_time = launcher, model.server, set_time
        self.workspace, self._start = Dreamer(folder / "workspace"), folder / "start"
        self.root = self.workspace.root
        self.workspace.configure("concurrency = 1")  # so that step N is the same step in every process
        set_time((TONIGHT - timedelta(days=1)).isoformat())
        self.words = scene(self.workspace, model)
        self._server.worst_case = True
        self._calls_before = self._count("settle")
        self._copy(self.root, self._start)

        self.reset()
        self.expect_success(ended := self.run())
        self.steps = ended.steps
        self.undisturbed, self._calls = self.memory(), len(self._server.requests)

    def reset(self):
        for name in (".extractor", "memory"):
            shutil.rmtree(self.root / name, ignore_errors=True)
        shutil.rmtree(state_folder(), ignore_errors=True)
        self._copy(self._start, self.root)
        self._server.requests.clear()
        self._server.batches.clear()
        self._server.bill, self._now = 0, TONIGHT

    def run(self, fault=None, at=0, words=None):
        self._now += timedelta(minutes=15)
        self._set_time(self._now.isoformat())
        ended = self._launcher.run(self.root, words or self.words, self._now, fault, at)
        assert "Traceback" not in ended.err, ended.err
        if fault is faults.read_only:
            for path in (self.root, *self.root.rglob("*")):
                path.chmod(path.stat().st_mode | 0o200)
        return ended

    def run_again(self):
        """As a user would: at once, and on the next day if the cap is used up."""
        if (ended := self.run()).code == OVER_BUDGET:
            self.check_the_cap()
            self.wait_a_day()
            ended = self.run()
        self.expect_success(ended)

    def wait_a_day(self):
        self._now += timedelta(days=1)

    @property
    def bill(self):
        return self._server.bill

    def expect_success(self, ended):
        assert ended.code == 0, ended.out + ended.err

    def memory(self):
        """The files as the command left them, and then what the store says, as lines."""
        lines = [
            f"{path.name}: {line}"
            for path in sorted((self.root / "memory").rglob("*"))
            if path.is_file()
            for line in path.read_text().split("\n")
        ]
        lines += sorted(path.name for path in (self.root / ".extractor").rglob("*.tmp"))
        facts = self.workspace.json("export")["facts"]
        lines += sorted(json.dumps(fact) for fact in facts)
        return lines + sorted(f"pending: {item['id']}" for item in self.workspace.pending)

    def check_the_memory(self, but_for=""):
        """`but_for` is a pattern for what may differ."""
        wanted, found = (
            [rest for line in lines if (rest := re.sub(but_for, "", line))]
            for lines in (self.undisturbed, self.memory())
        )
        assert found == wanted, "\n".join(list(unified_diff(wanted, found, n=0))[2:])

    def check_the_cap(self):
        days = self.workspace.sql("SELECT sum(amount) FROM ledger GROUP BY substr(charged_at, 1, 10)")
        cap = Workspace.open(self.root).settings.cap
        assert all(spent <= cap for (spent,) in days), f"more than {money.show(cap)} was spent in a day"
        earlier_rows = 2 * self._calls_before  # each call of the scene's preparation was reserved and settled
        tonight = self.workspace.sql("SELECT total(amount) FROM ledger WHERE id > ?", earlier_rows)[0][0]
        assert tonight >= self.bill, "the ledger shows less than the bill"

    def check_the_calls(self):
        """Only a call whose answer never reached the store may be made again."""
        stored = self._count("settle") - self._calls_before
        lost = self._count("reserve") - self._calls_before - stored
        assert stored == self._calls, "a stored answer was bought again"
        assert len(self._server.requests) <= stored + lost and lost <= self._calls

    def _count(self, kind):
        if not (self.root / ".extractor").exists():
            return 0
        return self.workspace.sql("SELECT count(*) FROM ledger WHERE kind = ?", kind)[0][0]

    @staticmethod
    def _copy(source, target):
        for name in (".extractor", "memory"):
            if (source / name).exists():
                shutil.copytree(source / name, target / name)
