"""Machines that share a memory, and the ways in which their files travel."""

import shutil
import subprocess
from contextlib import closing, contextmanager

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.memory import Memory
from tests.memory import support
from tests.support.cli import run

SHARED = ("active", "superseded", "archived", "retired")


class Machine:
    def __init__(self, root, settings="sync = true"):
        self.root = root
        (root / "sessions").mkdir(parents=True, exist_ok=True)
        self.configure(settings)
        self.learned, self.logs = root / "memory" / "learned.md", root / "memory" / "sync"

    def configure(self, settings):
        (self.root / "extractor.toml").write_text(f'sessions = ["sessions"]\n{settings}\n')

    @property
    def workspace(self):
        return Workspace.open(self.root)

    @contextmanager
    def memory(self):
        workspace = self.workspace
        with closing(database.connect(workspace)) as db:
            yield Memory(workspace, db)

    def run(self, command, *words):
        return run(command, *words, "--workspace", self.root)

    def json(self, command, *words):
        return self.run(command, *words, "--format", "json").json

    def sync(self):
        result = self.run("sync")
        assert result.code == 0, result.err
        return result

    def learn(self, *facts, **options):
        with self.memory() as memory:
            return support.learn(memory, *facts, **options)

    def facts(self, *statuses):
        with self.memory() as memory:
            memory.sync()
            return store.facts(memory.db, statuses=statuses or ("active",))

    def statements(self, *statuses):
        return sorted(fact.statement for fact in self.facts(*statuses))

    def state(self):
        """All that has to be the same on every machine."""
        facts = self.facts(*SHARED)
        with self.memory() as memory:
            cited = {fact: {each.turn_key for each in store.evidence(memory.db, fact.id)} for fact in facts}
        return cited, sorted(line for line in self.text.splitlines() if line.startswith(("[", "- ")))

    @property
    def text(self):
        return self.learned.read_text("utf-8") if self.learned.exists() else ""

    def save(self, text):
        self.learned.parent.mkdir(exist_ok=True)
        self.learned.write_text(text, "utf-8")

    def edit(self, old, new):
        assert old in self.text
        self.save(self.text.replace(old, new))

    def delete(self, word):
        assert word in self.text
        self.save("".join(line for line in self.text.splitlines(keepends=True) if word not in line))

    def files_with(self, word, *, private=False):
        folders = [self.root / "memory", *[self.workspace.private] * private]
        paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        return [path for path in paths if word.lower().encode() in path.read_bytes().lower()]

    def git(self, *words, check=True):
        return git(self.root, *words, check=check)


def git(folder, *words, check=True):
    command = ["git", "-c", "user.name=M", "-c", "user.email=m@example.org", "-c", "init.defaultBranch=main", *words]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True).stdout


def send_logs(source, target):
    if source.logs.exists():
        shutil.copytree(source.logs, target.logs, dirs_exist_ok=True)


def meet(*machines):
    """Only the logs travel, and no deletion of a file does."""
    for _ in range(3):
        for source in machines:
            source.sync()
            for target in machines:
                if target is not source:
                    send_logs(source, target)
    states = [machine.state() for machine in machines]
    assert all(state == states[0] for state in states)
