import gzip
import os
import sqlite3
import tracemalloc
from contextlib import closing
from datetime import date

import pytest
import zstandard

from extractor.agents.shared import lines
from tests.support import cli
from tests.support import transcripts as write

EXCHANGE = ["user: Use the café's port.", "assistant: Port 8443 it is."]


def test_a_broken_line_is_named_on_every_run_and_the_rest_is_read(collector):
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", EXCHANGE)
    header, user, reply = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(header + user.replace(b"port.", b"port\\ud83d") + b"{oops\n" + b"[" * 99999 + b"\n" + reply)
    for _ in range(2):
        assert [turn.line for turn in collector.turns()] == [2, 5]
        [warning] = collector.scan.warnings
        assert warning.startswith(f"{path}, line 3: 2 lines not valid JSON")


def test_a_huge_line_is_skipped_in_bounded_memory_and_later_lines_keep_their_numbers(collector, monkeypatch):
    monkeypatch.setattr(lines, "LINE_LIMIT", 2**18)
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", ["user: " + "x" * 20_000_000, *EXCHANGE])
    tracemalloc.start()
    turns = collector.turns()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [turn.line for turn in turns] == [3, 4]
    assert collector.scan.skipped == {"line over 16 MiB": 1}
    assert peak < 10_000_000


@pytest.mark.parametrize("writer", [write.write_openclaw, write.write_claude_code])
def test_records_of_an_unknown_type_are_counted_and_never_an_empty_day(collector, writer):
    strange = {"type": "utterance", "message": {"role": "user", "content": "Use port 8443."}}
    writer(collector.folder / "s1.jsonl", "s1", [strange, "assistant: Yes.", strange])
    result = collector.run()
    assert (result.code, result.out) == (1, "")
    assert "2 records of an unknown type" in result.err
    writer(collector.folder / "s2.jsonl", "s2", EXCHANGE)
    assert collector.said() == EXCHANGE
    assert (len(collector.scan.warnings), collector.scan.errors, list(collector.scan.unfinished_days)) == (
        1,
        [],
        collector.scan.days,
    )


def test_a_store_with_renamed_tables_fails_on_every_run(collector):
    path = write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "s1", EXCHANGE)
    with closing(sqlite3.connect(path)) as store:
        store.execute("ALTER TABLE transcript_events RENAME TO events")
    for _ in range(2):
        result = collector.run()
        assert (result.code, result.out) == (1, "")
        assert f"{path}: no such table: transcript_events" in result.err


def test_a_locked_store_is_an_error_until_it_is_free(collector, monkeypatch):
    monkeypatch.setattr("extractor.agents.shared.store._BUSY_SECONDS", 0)
    path = write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "s1", EXCHANGE)
    with closing(sqlite3.connect(path)) as store:
        store.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        assert collector.said() == []
        assert "locked" in collector.scan.errors[0]
    assert collector.said() == EXCHANGE


def test_bad_sources_are_named_while_the_others_go_on(collector):
    write.write_jsonl(collector.folder / "other.jsonl", [{"event": 1}])
    result = collector.run()
    assert result.code == 1
    assert "other.jsonl is in an unknown format: its records have the keys 'event'" in result.err
    write.write_openclaw(collector.folder / os.fsdecode(b"s\xff.jsonl"), "s1", EXCHANGE)
    (collector.folder / "loop").symlink_to(collector.folder)
    (collector.folder / "empty.jsonl").touch()
    os.mkfifo(collector.folder / "pipe.jsonl")
    result = collector.run("--sessions", "/no/such/folder", "--format", "json")
    assert (result.code, result.json["turns"], len(result.json["warnings"])) == (0, 2, 2)
    (collector.folder / "bad.jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd" + b"junk" * 9)
    result = collector.run("--format", "json")
    assert (result.code, result.json["turns"]) == (1, 2)
    assert "Cannot unpack" in result.json["errors"][0]


def test_a_named_source_that_is_missing_fails(workspace):
    result = cli.run("collect", "--workspace", workspace.root, "--sessions", "/no/such/folder")
    assert (result.code, result.out) == (1, "")
    assert "/no/such/folder does not exist" in result.err


@pytest.mark.parametrize("pack", [zstandard.compress, gzip.compress])
@pytest.mark.parametrize("filler", [b"\n", b"x"])
def test_a_file_that_expands_hugely_is_refused_and_the_others_go_on(collector, monkeypatch, pack, filler):
    monkeypatch.setattr(lines, "FREE_BYTES", 2**20)
    monkeypatch.setattr(lines, "BYTES_PER_PACKED_BYTE", 100)
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", EXCHANGE)
    (bomb := collector.folder / "bomb.jsonl.gz").write_bytes(pack(path.read_bytes()) + pack(filler * 2**20) * 200)
    assert collector.said() == EXCHANGE
    [error] = collector.scan.errors
    assert error.startswith(f"Cannot unpack {bomb}: it expands past the limit for its size, ")
    assert error.endswith("lines. If it is a transcript, unpack it first.")


def test_damaged_rows_of_the_store_are_counted_and_the_others_are_read(collector):
    path = write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "s1", EXCHANGE)
    with closing(sqlite3.connect(path)) as store, store:
        rows = [("s1", None, "{}", None), ("s1", 2**63 - 1, "{}", None), (None, 1, "{}", None), ("s1", 7, None, "text")]
        store.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?, 0)", rows)
        store.execute("UPDATE session_windows SET session_key = 7, chat_type = CAST(x'ff' AS TEXT)")
    assert collector.said() == EXCHANGE
    assert collector.scan.warnings == [
        f"{path}: skipped 3 rows with no session or no valid position. Run `openclaw doctor`.",
        f"{path}, line 8: 1 line not valid JSON, and skipped. Mend or remove such lines; the rest was read.",
    ]


def test_a_turn_dated_far_ahead_does_not_make_its_session_the_newest(collector):
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", EXCHANGE)
    write.write_openclaw(collector.folder / "s2.jsonl", "s2", EXCHANGE, "2926-04-14T09:00:00Z")
    assert len(collector.turns(date(2926, 4, 14))) == len(collector.turns()) == 2
    assert collector.transcripts.newest_session() == "s1"


@pytest.mark.parametrize("pack", [zstandard.compress, gzip.compress])
def test_a_packed_file_that_is_cut_short_is_named_on_every_run_and_its_start_is_read(collector, pack):
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", [*EXCHANGE, "user: Now the database."])
    *whole, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(pack(b"".join(whole)) + pack(last)[:20])
    for _ in range(2):
        assert collector.said() == EXCHANGE
        [error] = collector.scan.errors
        assert error.startswith(f"Cannot unpack {path}: ")
        assert error.endswith("Restore it from a backup, or move it away.")
