import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extractor.collect import clean_text, workers
from extractor.collect.progress import Progress
from extractor.collect.transcripts import Transcripts
from extractor.core import database
from extractor.core.workspace import Workspace
from tests.support import transcripts as write

DAY = date(2026, 4, 14)
FIRST, SECOND = ["user: Use port 8080.", "assistant: Done."], ["user: Make it 8443.", "assistant: Changed."]
BEAT = ["user: [OpenClaw heartbeat poll]", "assistant: HEARTBEAT_OK"]
STORES = [("s1.jsonl", write.write_openclaw), ("openclaw-agent.sqlite", write.write_openclaw_store)]


@pytest.mark.parametrize(("name", "writer"), STORES)
def test_history_is_not_read_again_and_growth_is_read_from_the_last_exchange(collector, readings, name, writer):
    writer(collector.folder / name, "s1", BEAT + FIRST)
    for _ in range(2):
        assert collector.said() == FIRST
        assert collector.scan.skipped == {"heartbeat": 1, "silent reply": 1}
    writer(collector.folder / name, "s1", BEAT + FIRST + SECOND + BEAT)
    assert collector.said() == FIRST + SECOND
    assert collector.scan.skipped == {"heartbeat": 2, "silent reply": 2}
    assert readings == [("s1", 1), ("s1", 4)]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from([*FIRST, *BEAT, "tool: ok", "memory: x", "user: That was off the record."]),
        min_size=4,
        max_size=14,
    ),
    st.lists(st.floats(0, 1), min_size=1, max_size=4),
    st.sampled_from([write.write_openclaw, write.write_claude_code, write.write_codex]),
)
def test_reading_in_pieces_equals_reading_at_once(tmp_path_factory, lines, cuts, writer):
    folder = tmp_path_factory.mktemp("pieces")
    path, workspace = folder / "s1.jsonl", Workspace.open(folder, sessions=[folder])
    whole = writer(path, "s1", lines).read_bytes()

    def read(sizes):
        with closing(database.connect_to_copy(workspace)) as db:
            for size in sizes:
                path.write_bytes(whole[:size])
                transcripts = Transcripts(workspace, db)
                scan = transcripts.scan(DAY, DAY)
            return transcripts.day(DAY), scan.skipped

    assert read([*(int(cut * len(whole)) for cut in sorted(cuts)), None]) == read([None])


@pytest.mark.parametrize("rewritten", [["user: Use port 9090.", FIRST[1], *SECOND], FIRST, SECOND + FIRST + FIRST])
def test_a_rewrite_is_noticed_even_with_the_old_time(collector, rewritten):
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", FIRST + SECOND)
    os.utime(path, (1, 1))
    assert collector.said() == FIRST + SECOND
    os.utime(write.write_openclaw(path, "s1", rewritten), (1, 1))
    assert collector.said() == rewritten


def test_an_edit_of_the_same_length_is_noticed_in_the_middle_of_a_file_that_has_grown(collector):
    padding = ["tool: " + "x" * 50_000]
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", padding + FIRST + padding + FIRST[1:] + SECOND)
    assert collector.said()[0] == "user: Use port 8080."
    edited = ["user: Use port 9090.", FIRST[1]]
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", padding + edited + padding + FIRST[1:] + SECOND * 2)
    assert collector.said()[0] == "user: Use port 9090."


def test_turns_deferred_from_other_sources_wait_while_a_flag_names_these(collector, db, tmp_path):
    write.write_openclaw(tmp_path / "other/s1.jsonl", "s1", FIRST)
    Progress(db).enlist(collector.turns(sessions=[tmp_path / "other"]))
    write.write_openclaw(collector.folder / "s2.jsonl", "s2", SECOND)
    assert Path(collector.run().out.strip()).read_text() == (
        "# session s2 (openclaw, main)\n[2] user: Make it 8443.\n[3] assistant: Changed.\n"
    )
    assert collector.said() == SECOND + FIRST


def test_a_reset_file_and_its_backups_are_one_session_and_deleted_ones_are_opt_in(collector):
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", FIRST)
    before = collector.turns()
    for name in ("s1.jsonl.bak-1", "s1.checkpoint.9.jsonl", "s1 copy.jsonl"):
        shutil.copy(path, collector.folder / name)
    path.rename(collector.folder / "s1.jsonl.reset.2026-04-14T10-00-00.000Z")
    deleted = write.write_openclaw(collector.folder / "s2.jsonl.deleted.2026.zst", "s2", SECOND, "2026-04-14T11:00:00Z")
    deleted.write_bytes(zstandard.compress(deleted.read_bytes()))
    assert collector.turns() == before
    assert collector.scan.skipped == {"backup file": 2, "deleted session": 1}
    assert collector.said(deleted_sessions=True) == FIRST + SECOND
    assert collector.turns() == before


def test_a_fork_adds_only_its_own_turns(collector):
    original = write.claude_code_records("A", FIRST * 15)
    write.write_jsonl(collector.folder / "z.jsonl", original)
    copied = [record | {"sessionId": "B"} for record in original]
    write.write_jsonl(
        collector.folder / "a.jsonl", copied + write.claude_code_records("B", SECOND, "2026-04-14T12:00:00Z")
    )
    os.utime(collector.folder / "z.jsonl", (1, 1))
    assert [turn.session for turn in collector.turns()] == ["A"] * 30 + ["B"] * 2


def test_an_old_day_reads_only_the_files_that_hold_it(collector, readings):
    for day in (1, 5, 14):
        write.write_openclaw(
            collector.folder / f"d{day}.jsonl", f"d{day}", [f"user: Said on day {day}."], f"2026-04-{day:02}T09:00Z"
        )
    assert collector.said() == ["user: Said on day 14."]
    assert "Said on day 5" not in collector.stored()
    readings.clear()
    assert collector.said(date(2026, 4, 5)) == ["user: Said on day 5."]
    assert readings == [("d5", 1)]


def test_a_turn_belongs_to_its_own_day_in_the_zone_and_has_the_day_before_as_context(collector):
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", FIRST + SECOND, "2026-04-13T23:57:00Z")
    turns = collector.turns()
    assert [turn.line for turn in turns] == [4, 5]
    assert [turn.line for turn in collector.transcripts.before(turns[0], 5)] == [2, 3]
    assert collector.transcripts.newest_session() == "s1"
    assert collector.said(timezone="Asia/Tokyo") == FIRST + SECOND
    assert collector.said(timezone="America/Denver") == []


def test_undated_turns_keep_the_files_first_time_and_namesakes_stay_apart(collector):
    paths = [
        write.write_jsonl(collector.folder / who / "chat.jsonl", [{"Role": "Human", "Content": who}]) for who in "ab"
    ]
    for path in paths:
        os.utime(path, (1776202200, 1776202200))
    turns = collector.turns()
    assert len({turn.session for turn in turns}) == 2
    paths[0].touch()
    assert collector.turns() == turns


def test_undated_namesakes_that_begin_alike_stay_apart_and_a_copy_is_read_once(collector):
    for folder, last in ("a", "Use Redis."), ("b", "Use SQLite."), ("c", "Use Kafka."), ("copy", "Use Redis."):
        records = [{"role": "user", "content": text} for text in ("hi", last)]
        os.utime(write.write_jsonl(collector.folder / folder / "chat.jsonl", records), (1776202200, 1776202200))
    turns = collector.turns()
    assert [turn.text for turn in turns] == ["hi", "Use Redis.", "Use SQLite.", "Use Kafka."]
    assert len({turn.session for turn in turns}) == 3

    for folder in "a", "copy":
        (collector.folder / folder / "chat.jsonl").unlink()
    (collector.folder / "b" / "chat.jsonl").touch()
    assert collector.turns()[1:] == turns[2:]


def test_pruning_keeps_only_pending_turns_even_when_their_transcript_is_gone(collector, workspace, db, set_time):
    set_time("2026-04-15T03:00:00Z")
    gone = write.write_openclaw(collector.folder / "s1.jsonl", "s1", FIRST)
    write.write_openclaw(collector.folder / "s2.jsonl", "s2", SECOND, "2026-04-14T11:00:00Z")
    turns = collector.turns()
    Progress(db).enlist(turns[:1])
    path = clean_text.write(workspace, db, DAY, turns)
    assert clean_text.last_written(db, DAY) == [turn.key for turn in turns]
    gone.unlink()
    set_time("2026-04-22T04:00:00Z")
    collector.transcripts.prune()
    assert not path.exists()
    assert "8443" not in collector.stored()
    assert collector.transcripts.turns(turn.key for turn in turns) == turns[:1]
    assert sorted(collector.said()) == sorted([FIRST[0], *SECOND])


def test_forgotten_turns_and_sessions_are_erased(collector, db):
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", FIRST)
    write.write_openclaw(collector.folder / "s2.jsonl", "s2", SECOND, "2026-04-14T11:00:00Z")
    turns = collector.turns()
    Progress(db).enlist(turns)
    db.executemany("INSERT INTO forgotten VALUES (?, ?)", [("turn", turns[0].key), ("session", "s2")])
    assert collector.transcripts.turns([turns[0].key]) == []
    assert collector.said() == FIRST[1:]
    assert list(Progress(db).pending(DAY)) == [turns[1].key]
    assert "Use port" not in collector.stored() and "Make it" not in collector.stored()


def test_a_running_gateways_rows_and_tombstones_are_read_from_its_log(collector):
    path = write.write_openclaw_store(collector.folder / "openclaw-agent.sqlite", "s1", FIRST)
    write.write_openclaw(collector.folder / "s1.jsonl", "s1", FIRST)
    with closing(sqlite3.connect(path, isolation_level=None)) as gateway:
        gateway.execute("SELECT * FROM session_windows").fetchall()
        assert collector.said() == FIRST
        write.write_openclaw_store(path, "s2", SECOND, "2026-04-14T11:00:00Z")
        assert collector.said() == FIRST + SECOND
        gateway.execute("INSERT INTO memory_session_tombstones VALUES ('s1')")
        assert collector.said() == SECOND


def test_a_session_in_cold_storage_keeps_its_keys_and_lines(collector):
    agent = collector.folder / "agents/ops"
    path = write.write_openclaw_store(agent / "agent/openclaw-agent.sqlite", "s1", FIRST)
    before = collector.turns()
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("DELETE FROM transcript_events")
        store.execute("INSERT INTO session_transcript_cold_archives VALUES ('s1', 'ab.jsonl.zst', NULL)")
    assert collector.turns() == []
    assert "Cannot read the archive of session s1" in collector.scan.warnings[0]
    events = enumerate(write.openclaw_records("s1", FIRST))
    records = [
        {"kind": "header"},
        *({"kind": "event", "row": {"seq": n, "event_json": json.dumps(e)}} for n, e in events),
    ]
    cold = write.write_jsonl(agent / "sessions/cold/ab.jsonl.zst", records)
    cold.write_bytes(zstandard.compress(cold.read_bytes()))
    assert collector.turns() == before
    assert before[0].scope == "ops"


def test_workers_serve_a_script_without_running_it_again(collector, tmp_path):
    for number in range(4):
        write.write_openclaw(collector.folder / f"s{number}.jsonl", f"s{number}", FIRST)
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, datetime\n"
        "from extractor.collect import job\nfrom extractor.collect import workers\n"
        "workers.WORTH_SHARING, workers._cores = 0, lambda: 2\n"
        f"workspace = job.Workspace.open({str(tmp_path / 'other')!r}, sessions=[{str(collector.folder)!r}])\n"
        "turns = job.collect_day(workspace, datetime.date(2026, 4, 14)).turns_by_session.total()\n"
        "print(turns, 'extractor.collect.reading' in sys.modules)\n"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, text=True).stdout == "8 False\n"


def test_what_a_dead_worker_left_is_read_anyway(collector, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_SHARING", 0)
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    for number in range(2):
        write.write_openclaw(collector.folder / f"s{number}.jsonl", f"s{number}", FIRST)
    assert collector.said() == FIRST * 2
