"""Only memory/ and the migrations know how facts are stored."""

import ast
import re
from pathlib import Path

import pytest

import extractor

SOURCE = Path(extractor.__file__).parent
TABLES = (
    *("facts", "evidence", "changes", "undone", "review", "review_steps", "fact_words", "fact_vectors"),
    *("unjudged", "verdicts", "rejections", "unwritten", "standings"),
)
USES_A_TABLE = re.compile(rf"\b(?:FROM|JOIN|INTO|UPDATE(?: OR [A-Z]+)?|IN|TABLE)\s+({'|'.join(TABLES)})\b")


def tables_used(code):
    constants = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
    return {table for text in constants if isinstance(text, str) for table in USES_A_TABLE.findall(text)}


def test_no_other_package_has_sql_on_the_memorys_tables():
    others = (path for path in SOURCE.rglob("*.py") if not path.is_relative_to(SOURCE / "memory"))
    used = {str(path.relative_to(SOURCE)): tables_used(path.read_text("utf-8")) for path in others}
    assert {path: tables for path, tables in used.items() if tables} == {}


@pytest.mark.parametrize(
    ("code", "tables"),
    [
        ('db.execute("SELECT * FROM turns " "JOIN evidence ON key = turn_key")', {"evidence"}),
        ('query = f"UPDATE OR REPLACE facts SET {name} = ?"', {"facts"}),
        ('"""It reads from facts that wait in review."""', set()),
    ],
)
def test_the_scan_tells_sql_from_prose(code, tables):
    assert tables_used(code) == tables
