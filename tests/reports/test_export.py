import csv
import io

import pytest

from tests.support.nights import DAY, told


def test_every_fact_comes_with_its_standing_and_evidence_as_json_in_either_format(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    nights.talk("s2", told("wiki", 7002), "2026-04-15")
    old, new = nights.json("extract", "--since", DAY, "--until", "2026-04-15")["facts"]
    exported = nights.run("export").json
    assert exported == nights.json("export")
    assert [fact["id"] for fact in exported["facts"]] == [old["id"], new["id"]]
    assert exported["facts"][0] == old | {
        "freshness": "SUPERSEDED",
        "standing": 0.95,
        "until": None,
        "superseded_on": "2026-04-15",
        "superseded_by": new["id"],
        "evidence": [
            {"source": "s1:2", "role": "user", "at": f"{DAY}T09:01:00+00:00", "quote": "The wiki listens on port 7001."}
        ],
    }


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ("=SUM(A1:A2)", "'=SUM(A1:A2)"),
        ("+1", "'+1"),
        ("--force", "'--force"),
        ("@team", "'@team"),
        ("&#9;=1", "'\t=1"),
        ("&#32;＝1", "' ＝1"),
        ('a, "b"&#10;c', 'a, "b"\nc'),
        ("x" * 40_000, "x" * 32_000 + "…"),
    ],
    ids=range(8),
)
def test_no_cell_is_a_formula(nights, written, cell):
    (nights.root / "memory").mkdir()
    (nights.root / "memory" / "learned.md").write_text(f"[the sheet] [holds] [{written}] | confidence: 0.8\n")
    table = nights.run("export", "--csv").out
    assert table.startswith("\ufeff") != cell.isascii()
    [row] = csv.DictReader(io.StringIO(table.removeprefix("\ufeff")))
    assert (row["object"], row["confidence"], row["because"]) == (cell, "0.8", "")


def test_csv_and_json_together_are_a_wrong_call(nights):
    result = nights.run("export", "--csv", "--format", "json")
    assert (result.code, result.json["facts"]) == (2, [])
