"""The samples that are SQL dumps, and empty databases with their layout."""

import sqlite3
from contextlib import closing, contextmanager

from tests.agents.cases import SAMPLES

START = 1_776_157_200  # 2026-04-14T09:00:00Z


class Dump:
    def __init__(self, sample, place):
        self.place, self._file = place, SAMPLES / sample / f"{place}.sql"

    def load(self, home):
        with self._connect(home) as db:
            db.executescript(self._file.read_text())
        return home / self.place

    @contextmanager
    def open(self, home):
        """A new one has the sample's tables, and no sessions."""
        is_new = not (home / self.place).exists()
        with self._connect(home) as db:
            if is_new:
                lines = self._file.read_text().splitlines()
                db.executescript("".join(each for each in lines if each.startswith(("CREATE ", "INSERT INTO schema_"))))
            yield db

    @contextmanager
    def _connect(self, home):
        (home / self.place).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(home / self.place, isolation_level=None, timeout=0)) as db:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = OFF")
            yield db


def put(db, table, **row):
    db.execute(
        f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )


def messages(lines):
    """Each one's number, role and content. A line is "role: words", or a pair with content of the agent's own."""
    return [(number, *(line.split(": ", 1) if isinstance(line, str) else line)) for number, line in enumerate(lines, 1)]
