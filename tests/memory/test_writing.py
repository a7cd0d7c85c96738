import os
from dataclasses import replace

import pytest

from extractor.core import database, runs
from extractor.core.records import Rejection
from extractor.core.workspace import Workspace
from extractor.memory import changes, rejections, store
from extractor.memory.markdown import lines
from extractor.memory.memory import Memory, NotWritten
from extractor.memory.undo import undo
from tests.memory.support import archive, body, change_text, day, evidence, fact, learn, save, statements, text

OLD, NEW = fact("api/listens on/port 8080"), fact("api/listens on/port 8443", 16)
NEW_SECTION = "## Learned — 2026-04-16\n[api] [listens on] [port 8443] | confidence: 0.90 | source: [s16:1]\n"


def test_a_backfill_keeps_the_headings_in_date_order(memory):
    learn(memory, NEW)
    learn(memory, OLD, fact("ci/runs on/Buildkite", 15))
    learn(memory, fact("billing/uses/Postgres", 14, 5))
    with memory.change("a run") as editor:
        editor.supersede(OLD.id, by=NEW.id, on=day(16))
    assert body(memory) == (
        "## Learned — 2026-04-14\n"
        "[api] [listens on] [port 8080] | confidence: 0.90 | source: [s14:1] | superseded: 2026-04-16\n"
        "[billing] [uses] [Postgres] | confidence: 0.90 | source: [s14:5]\n"
        "\n"
        "## Learned — 2026-04-15\n"
        "[ci] [runs on] [Buildkite] | confidence: 0.90 | source: [s15:1]\n"
        "\n" + NEW_SECTION
    )


def test_a_run_that_adds_no_line_touches_no_file(memory):
    learn(memory, OLD, waits="a guest said it")
    assert not memory.workspace.learned.exists()
    rule = fact("agent/answers in/Spanish", rule=True)
    learn(memory, rule)
    paths = (memory.workspace.learned, memory.workspace.instincts)
    before = [(path.stat().st_ino, path.stat().st_mtime_ns) for path in paths]
    with memory.change("again") as editor:
        assert editor.add(rule, evidence(rule)) is None
        assert editor.add_evidence(rule.id, evidence(rule) + evidence(NEW)) == 1
    assert [(path.stat().st_ino, path.stat().st_mtime_ns) for path in paths] == before


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("", "utf-16-be")]
)
def test_new_lines_take_the_files_encoding_and_line_ending(memory, mark, encoding, newline):
    def encoded(content):
        return (mark + content).replace("\n", newline).encode(encoding)

    first = "## Learned - 2026-04-14\n- [café] [opens at] [nine]"
    save(memory, encoded(first))
    learn(memory, NEW)
    assert memory.workspace.learned.read_bytes() == encoded(f"{first}\n\n{NEW_SECTION}")
    assert statements(memory) == ["café opens at nine", NEW.statement]
    undo(memory)
    assert memory.workspace.learned.read_bytes() == encoded(first)


def test_invalid_bytes_prose_fences_and_comments_are_left_alone(memory):
    first = b"caf\xe9 \xff\n```md\n## Learned - 2026-04-16\n[an] [example] [line]\n```\n<!--\n[put] [to] [sleep]\n-->\n"
    save(memory, first)
    learn(memory, NEW)
    assert memory.workspace.learned.read_bytes() == first + f"\n{NEW_SECTION}".encode("cp1252")
    assert statements(memory) == [NEW.statement]


def test_a_fence_that_is_never_closed_swallows_nothing(memory):
    learn(memory, OLD)
    change_text(memory, "## Learned", "```\n## Learned")
    learn(memory, NEW)
    assert statements(memory) == [OLD.statement, NEW.statement]


def test_a_link_is_followed_and_the_mode_kept(memory, tmp_path):
    real = tmp_path / "notes.md"
    real.write_text("Notes\n")
    real.chmod(0o640)
    memory.workspace.learned.parent.mkdir()
    memory.workspace.learned.symlink_to(real)
    learn(memory, NEW)
    assert real.read_text(encoding="utf-8") == f"Notes\n\n{NEW_SECTION}"
    assert real.stat().st_mode & 0o777 == 0o640
    assert memory.workspace.learned.is_symlink()


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_what_cannot_be_written_is_kept_and_written_later(memory, messages, locked):
    if locked == "folder" and os.geteuid() == 0:
        pytest.skip("root writes to any folder")
    learn(memory, OLD)
    before = text(memory)
    path = memory.workspace.learned if locked == "file" else memory.workspace.learned.parent
    path.chmod(0o555)
    with pytest.raises(NotWritten, match=r"Cannot write .*learned\.md"):
        learn(memory, NEW)
    assert statements(memory) == [OLD.statement, NEW.statement]
    assert "The changes are kept" in messages.text
    assert text(memory) == before
    path.chmod(0o755)
    memory.sync()
    assert text(memory) == f"{before}\n{NEW_SECTION}"


def test_a_change_that_fails_leaves_nothing(memory):
    with pytest.raises(ZeroDivisionError), memory.change("a run") as editor:
        editor.add(OLD, evidence(OLD))
        raise ZeroDivisionError
    assert statements(memory) == []
    assert not memory.workspace.learned.exists()


def test_a_dry_run_takes_in_edits_and_writes_nothing(tmp_path):
    workspace = Workspace.open(tmp_path)
    memory = Memory(workspace, database.connect_to_copy(workspace), dry_run=True)
    save(memory, "[a] [b] [c]\n")
    learn(memory, replace(NEW, rule=True))
    assert statements(memory) == ["a b c", NEW.statement]
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["memory", "learned.md"]
    assert text(memory) == "[a] [b] [c]\n"
    memory.db.close()


def test_the_file_alone_rebuilds_the_facts(memory, tmp_path):
    learn(memory, OLD, fact("sale/runs in/all shops", date=day(2), until=day(30), because="a | b", scope="shop"))
    learn(memory, NEW, fact("agent/answers in/Spanish", 16, rule=True), replacing=OLD)
    workspace = Workspace.open(tmp_path / "other")
    rebuilt = Memory(workspace, database.connect(workspace))
    save(rebuilt, text(memory))
    rebuilt.sync()
    expected = [replace(each, superseded_by=None) for each in store.facts(memory.db, statuses=store.IN_FILE)]
    assert store.facts(rebuilt.db, statuses=store.IN_FILE) == expected
    rebuilt.db.close()


def test_only_changed_lines_are_parsed(memory, monkeypatch):
    learn(memory, *(fact(f"thing {number}/is/known") for number in range(50)))
    parsed, read = [], lines.read
    monkeypatch.setattr(lines, "read", lambda line, *days: parsed.append(line) or read(line, *days))
    learn(memory, NEW)
    assert parsed == []
    change_text(memory, "[thing 7] [is] [known]", "[thing 7] [is] [new]")
    memory.sync()
    assert {line.partition(" |")[0] for line in parsed if line.startswith("[")} == {"[thing 7] [is] [new]"}


def test_instincts_hold_the_active_rules_and_go_with_the_last(memory):
    short = fact("agent/keeps replies/short", rule=True, because="long ones get skipped")
    learn(memory, short, OLD, fact("agent/never uses/<b>", 15, rule=True, scope="acme/api"))
    assert memory.workspace.instincts.read_text().split("\n\n")[-1] == (
        "- 2026-04-15: agent never uses &lt;b> (only in acme/api)\n"
        "- 2026-04-14: agent keeps replies short (because: long ones get skipped)\n"
    )
    archive(memory, short)
    assert "short" not in memory.workspace.instincts.read_text()
    change_text(memory, " | rule: yes", "")
    memory.sync()
    assert not memory.workspace.instincts.exists()


def test_instincts_stay_short_and_say_what_is_left_out(memory):
    learn(memory, *(fact(f"agent/follows/rule {number:03}", rule=True) for number in range(300)))
    content = memory.workspace.instincts.read_text()
    assert len(content) < 4100
    assert content.endswith(f"Older rules in learned.md: {300 - content.count('agent follows')}\n")


def test_someone_elses_instincts_file_is_not_overwritten(memory, messages):
    save(memory, "")
    memory.workspace.instincts.write_text("My own rules\n")
    learn(memory, fact("agent/keeps replies/short", rule=True))
    assert memory.workspace.instincts.read_text() == "My own rules\n"
    assert "instincts.md is not ours" in messages.text


def test_an_export_can_follow_the_log_from_a_cursor(memory):
    learn(memory, OLD)
    cursor, earlier = changes.latest(memory.db), list(changes.since(memory.db))
    learn(memory, NEW, replacing=OLD)
    undo(memory)
    later = [each for each in changes.since(memory.db, cursor) if each.target == "facts"]
    assert [(each.action, each.id) for each in later] == [
        ("add", NEW.id),
        ("supersede", OLD.id),
        ("undo", OLD.id),
        ("undo", NEW.id),
    ]
    assert (later[-1].before["object"], later[-1].after) == ("port 8443", None)
    assert list(changes.since(memory.db))[: len(earlier)] == earlier
    assert [each.action for each in changes.history(memory.db, OLD.id)] == ["add", "evidence", "supersede", "undo"]


def test_rejections_are_stored_without_secrets(db):
    key = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT1vW4" * 3
    turned_away = [
        Rejection("api", "listens on", "port 1", "s:1", "grounding", "1 is not in the cited lines"),
        Rejection("the key", "is", key, "s:2", "confidence", f"{key} is a guess"),
        Rejection("database password", "is", "tr0ub4dor", "s:3", "secret", "it holds a secret"),
        Rejection("bad \ud800 text", "", "", key, "schema", "no predicate"),
    ]
    for each in turned_away:
        rejections.record(db, runs.start(db, "extract"), day(14), each)
    assert [tuple(row)[1:8] for row in db.execute("SELECT * FROM rejections")] == [
        ("2026-04-14", "api", "listens on", "port 1", "s:1", "grounding", "1 is not in the cited lines"),
        ("2026-04-14", *["[REDACTED]"] * 3, "s:2", "confidence", "[REDACTED]"),
        ("2026-04-14", *["[REDACTED]"] * 3, "s:3", "secret", "it holds a secret"),
        ("2026-04-14", "bad \ufffd text", "", "", "[REDACTED]", "schema", "no predicate"),
    ]
