from datetime import date
from importlib import import_module

from extractor import agents
from extractor.collect.transcripts import Transcripts
from extractor.core.workspace import Workspace
from tests.support.cli import run
from tests.support.nights import DAY


class Subject:
    """An agent in a scratch home, and a workspace that reads the folders that `init` would name."""

    def __init__(self, program, home, workspace, db):
        self.program, self.home, self._root, self._db = program, home, workspace.root, db
        self.case = import_module(f"tests.agents.cases.{program.replace('-', '_')}").CASE
        self._found = []

    def folders(self):
        found = [folder for each in agents.named(self.program).find() for folder in each.transcript_folders]
        self._found = found or self._found  # an agent with a database is not found once that is deleted
        assert self._found, "the agent was not found by its files"
        return [folder for folder in self._found if folder.exists()]

    def turns(self, day=None):
        day = day or date.fromisoformat(DAY)
        transcripts = Transcripts(Workspace.open(self._root, sessions=self.folders()), self._db)
        self.scan = transcripts.scan(day, day)
        return transcripts.day(day)

    def said(self, day=None):
        return [turn.text for turn in self.turns(day)]

    def sample(self):
        self.case.sample(self.home)
        return self.turns(self.case.day)

    def write(self, lines):
        self.case.write(self.home, lines)

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def run(self, *words):
        return run(*words, "--workspace", self._root, "--format", "json")

    def run_on_the_day(self, command):
        return self.run(command, "--date", DAY, *(f"--sessions={folder}" for folder in self.folders()))
