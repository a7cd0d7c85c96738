"""Keeps an agent's database as a sample: an SQL dump, which tests/agents/cases loads."""

import shutil
import sqlite3
from contextlib import closing

from tests.agents.cases import SAMPLES


def keep_database(stage, name, path, tables, blank=()):
    """Only these tables, as others hold keys and search indexes. The `blank` columns hold the vendor's own text."""
    statements = []
    with closing(sqlite3.connect(stage.home / path)) as db:
        for table in tables:
            query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND type IN ('table', 'index') AND sql NOT NULL"
            statements += [" ".join(sql.split()) for (sql,) in db.execute(query, (table,))]
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("'NULL'" if column in blank else f"quote({column})" for column in columns)
            rows = db.execute(f"SELECT {values} FROM {table} ORDER BY rowid")
            statements += [f"INSERT INTO {table} VALUES ({', '.join(row)})" for row in rows]
    dump = "".join(f"{statement};\n" for statement in statements)
    shutil.rmtree(SAMPLES / name, ignore_errors=True)
    copy = SAMPLES / name / f"{path}.sql"
    copy.parent.mkdir(parents=True)
    copy.write_text(dump.replace(str(stage.home)[1:], "home/user"))
