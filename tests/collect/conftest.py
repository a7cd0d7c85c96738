import shutil
from datetime import date
from pathlib import Path

import pytest

from extractor.collect import clean_text
from extractor.collect.reading import SessionReading
from extractor.collect.transcripts import Transcripts
from extractor.core.workspace import Workspace
from tests.support import cli

DAY = date(2026, 4, 14)


class Collector:
    """Scans `folder` afresh on each call, as a new run would, and keeps what the last one found."""

    def __init__(self, folder, workspace, db):
        self.folder, self._root, self._db = folder, workspace.root, db

    def turns(self, day=DAY, **settings):
        self.transcripts = Transcripts(Workspace.open(self._root, **{"sessions": [self.folder]} | settings), self._db)
        self.scan = self.transcripts.scan(day, day)
        return self.transcripts.day(day)

    def said(self, day=DAY, **settings):
        return [f"{turn.role}: {turn.text}" for turn in self.turns(day, **settings)]

    def text(self, day=DAY, **settings):
        return clean_text.render(self.turns(day, **settings))

    def run(self, *more):
        return cli.run("collect", "--date", DAY, "--workspace", self._root, "--sessions", self.folder, *more)

    def add_sample(self, name):
        shutil.copytree(Path(__file__).parent.parent / "samples" / name, self.folder, dirs_exist_ok=True)

    def stored(self):
        return "\n".join(self._db.iterdump())


@pytest.fixture
def collector(tmp_path, workspace, db):
    (tmp_path / "sessions").mkdir()
    return Collector(tmp_path / "sessions", workspace, db)


@pytest.fixture
def readings(monkeypatch):
    """The session name and first line of each reading that is made."""
    made, begin = [], SessionReading.__init__

    def noting(reading, task, name, reader, start):
        made.append((start.state.session, start.line))
        begin(reading, task, name, reader, start)

    monkeypatch.setattr(SessionReading, "__init__", noting)
    return made
