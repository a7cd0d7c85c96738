import gzip
import json
import os
import sqlite3
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime

import pytest
import zstandard

from extractor.collect.formats import lines
from extractor.collect.instants import from_micros, read_instant
from tests.support import cli
from tests.support import transcripts as write

EXCHANGE = ["user: Use the café's port.", "assistant: Port 8443 it is."]
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "half a last line": lambda text: (text + text[:30]).encode(),
    "capital roles": lambda text: (
        text.replace('"role":"user"', '"role":"User"').replace('e":"assistant', 'e":"ASSISTANT').encode()
    ),
    "spaced": lambda text: "".join(
        json.dumps(json.loads(line), sort_keys=True) + "\n" for line in text.splitlines()
    ).encode(),
    "trailing comma": lambda text: text.replace("}\n", ",}\n").encode(),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "gzip": lambda text: gzip.compress(text.encode()),
}
WRITERS = [
    write.write_openclaw,
    write.write_claude_code,
    write.write_codex,
    lambda path, _, said: write.write_plain(path, said),
]


def collect(collector, workspace, *more):
    return cli.run(
        "collect", "--date", "2026-04-14", "--workspace", workspace.root, "--sessions", collector.folder, *more
    )


@pytest.mark.parametrize("saved", SAVED)
def test_transcripts_are_read_however_they_were_saved(collector, saved):
    for number, writer in enumerate(WRITERS):
        path = writer(collector.folder / f"s{number}.jsonl", f"s{number}", EXCHANGE)
        path.write_bytes(SAVED[saved](path.read_text()))
    assert collector.said() == EXCHANGE * len(WRITERS)
    assert (collector.scan.warnings, collector.scan.errors) == ([], [])


@pytest.mark.parametrize(
    "written",
    [
        "2026-04-14T21:30:00Z", "2026-04-14 23:30:00+02:00", "2026-04-14T21:30:00.000000000Z", "2026/04/14 21:30",
        "14.04.2026 21:30:00", "4/14/2026 9:30 PM", "Tue, 14 Apr 2026 21:30:00 GMT", "April 14, 2026 at 9:30 pm",
        "2026-04-14 21:30:00 UTC", "Tue Apr 14 21:30:00 2026", 1776202200, 1776202200.0, 1776202200000, "1776202200000",
    ],
)  # fmt: skip
def test_timestamps_are_read_in_every_spelling_with_one_meaning(written):
    assert from_micros(read_instant(written, UTC)) == datetime(2026, 4, 14, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize("written", ["04/05/2026 10:00", "2026-04-14 09:00 IST", "soon", 7, 1e300, [], "9999-12-31"])
def test_other_timestamps_are_not_guessed(written):
    assert read_instant(written, UTC) is None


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


@pytest.mark.parametrize("writer", WRITERS[:2])
def test_records_of_an_unknown_type_are_counted_and_never_an_empty_day(collector, workspace, writer):
    strange = {"type": "utterance", "message": {"role": "user", "content": "Use port 8443."}}
    writer(collector.folder / "s1.jsonl", "s1", [strange, "assistant: Yes.", strange])
    result = collect(collector, workspace)
    assert (result.code, result.out) == (1, "")
    assert "2 records of an unknown type" in result.err
    writer(collector.folder / "s2.jsonl", "s2", EXCHANGE)
    assert collector.said() == EXCHANGE
    assert (len(collector.scan.warnings), collector.scan.errors, list(collector.scan.unfinished_days)) == (
        1,
        [],
        collector.scan.days,
    )


def test_a_store_with_renamed_tables_fails_on_every_run(collector, workspace):
    path = write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "s1", EXCHANGE)
    with closing(sqlite3.connect(path)) as store:
        store.execute("ALTER TABLE transcript_events RENAME TO events")
    for _ in range(2):
        result = collect(collector, workspace)
        assert (result.code, result.out) == (1, "")
        assert f"{path}: no such table: transcript_events" in result.err


def test_a_locked_store_is_an_error_until_it_is_free(collector, monkeypatch):
    monkeypatch.setattr("extractor.collect.reading.openclaw_store._BUSY_SECONDS", 0)
    path = write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "s1", EXCHANGE)
    with closing(sqlite3.connect(path)) as store:
        store.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        assert collector.said() == []
        assert "locked" in collector.scan.errors[0]
    assert collector.said() == EXCHANGE


def test_bad_sources_are_named_while_the_others_go_on(collector, workspace):
    write.write_jsonl(collector.folder / "other.jsonl", [{"event": 1}])
    result = collect(collector, workspace)
    assert result.code == 1
    assert "other.jsonl is in an unknown format: its records have the keys 'event'" in result.err
    write.write_openclaw(collector.folder / os.fsdecode(b"s\xff.jsonl"), "s1", EXCHANGE)
    (collector.folder / "loop").symlink_to(collector.folder)
    (collector.folder / "empty.jsonl").touch()
    os.mkfifo(collector.folder / "pipe.jsonl")
    result = collect(collector, workspace, "--sessions", "/no/such/folder", "--format", "json")
    assert (result.code, result.json["turns"], len(result.json["warnings"])) == (0, 2, 2)
    (collector.folder / "bad.jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd" + b"junk" * 9)
    result = collect(collector, workspace, "--format", "json")
    assert (result.code, result.json["turns"]) == (1, 2)
    assert "Cannot unpack" in result.json["errors"][0]


def test_a_named_source_that_is_missing_fails(workspace):
    result = cli.run("collect", "--workspace", workspace.root, "--sessions", "/no/such/folder")
    assert (result.code, result.out) == (1, "")
    assert "/no/such/folder does not exist" in result.err
