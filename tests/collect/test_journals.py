import json
from pathlib import Path

import pytest

from extractor.collect.journals import layout, reader
from extractor.collect.journals.reader import Entity, read_journal
from tests.support.cli import run
from tests.support.journals import padded, substance, write_journal
from tests.support.nights import DAY


@pytest.fixture
def read(tmp_path):
    return lambda content: read_journal(write_journal(tmp_path, "mentor/run", content))


def test_only_narrative_values_count_at_any_depth_each_at_its_line(read):
    journal = read(
        {
            "title": "Not narrative",
            "summary": {"status": "ok", "scanned": 4},
            "decision": {"payload": {"findings": [{"diagnosis": "Die Tür klemmt."}]}},
            "notes": ["First note.", "Second note. <private>A name.</private>", "First note."],
        }
    )
    assert journal.narrative == {11: "Die Tür klemmt.", 17: "First note.", 18: "Second note."}


@pytest.mark.parametrize(
    ("text", "narrative"),
    [
        ('{\n"summary": "One.",\n"notes": ["Two.",],\n}', {2: "One.", 3: "Two."}),
        ('{"summary": "One,\nand more.",\n"notes": "Two."}', {1: "One,\nand more.", 3: "Two."}),
        ('{"summary": "One: \\"a\\",\nand {more}.",\n"notes": "Two.",}', {1: 'One: "a",\nand {more}.', 3: "Two."}),
        ('{"notes": "One.",\n"notes": "Two."}', {1: "One.", 2: "Two."}),
        ('{"count": ,\n"summary": "One."}', {2: "One."}),
        ('{"run_id": "a", "summary": "One."}\n{"notes": "Two."}', {1: "One.", 2: "Two."}),
        ('{"summary": "One."}\n{"summary": "Two."}', {1: "One.", 2: "Two."}),
        ('[{"summary": "One."}, {"summary": "Two."}]', {1: "One.\nTwo."}),
        ('\ufeff{"summary": "One.",\n"notes": "Cut sho', {1: "One.", 2: "Cut sho"}),
    ],
)
def test_malformed_journals_are_repaired(read, text, narrative):
    assert read(text).narrative == narrative


@pytest.mark.parametrize("text", ["", "Traceback (most recent call last)", "[" * 5000, "\0\0\0\0", "42"], ids=range(5))
def test_some_are_beyond_repair(read, text):
    assert read(text) is None


def test_entities_come_in_several_shapes(read):
    assert read({"entities_observed": 7}).entities == []
    journal = read({"decision": {"payload": {"entities_observed": ["Lisbon", {"name": "Ada", "type": "Person"}, {}]}}})
    assert journal.entities == [Entity("Lisbon", "unknown"), Entity("Ada", "Person")]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"summary": padded("All quiet."), "lessons_extracted": 3, "decision": {"blockers": 1}}, (0, "skip")),
        ({"summary": padded("No new lessons or decisions. Failures: 0. lessons_extracted=2.")}, (0, "skip")),
        ({"summary": padded("A lesson, another lesson and a correction.")}, (4, "recirculate")),
        ({"summary": padded("It did not work so we learned why.")}, (4, "recirculate")),
        ({"summary": padded("We could not log in.")}, (2, "skip")),
        ({"summary": padded("We decided on it.")}, (3, "recirculate")),
        ({"summary": padded("We decided, being blocked.")}, (5, "file")),
        ({"summary": padded("Adapted for ocas-vesper.", 510)}, (5, "file")),
        ({"summary": padded("Quiet."), "run_identity": {"journal_type": "interaction"}}, (3, "recirculate")),
        ({"summary": "We decided on it.", "entities_observed": ["Lisbon"]}, (5, "file")),
        ({"summary": "We decided on it.", "entities_observed": ["ocas-mentor"], "type": "Action"}, (-3, "skip")),
        ({"entities_observed": ["Lisbon"], "type": "Action"}, (-3, "skip")),
    ],
)
def test_scores(read, document, expected):
    assert reader.score(read(document), "ocas-mentor", is_scan=False) == expected


def test_a_scan_needs_a_lesson_or_a_decision(read):
    routine = {"type": "Action", "entities_observed": ["gateway"], "summary": "Checked 14 jobs."}
    assert reader.score(read(routine), "ocas-forge", is_scan=True) == (5, "skip")
    assert reader.score(read(routine | {"notes": "Root cause: DNS."}), "ocas-forge", is_scan=True) == (9, "file")


def test_scans_are_known_by_skill_and_name():
    scans = ["forge/journal-scan-1", "forge/forge-journal-scan-1", "forge/r_20260414_0300", "finch/daily-3"]
    scans += ["spot/sweep-2", "spot/spot-watch-2", "custodian/light-scan-9"]
    others = ["forge/r_build_api", "mentor/r_20260414", "vesper/daily-3", "custodian/light-9"]
    assert [name for name in scans + others if layout.is_scan(*f"ocas-{name}".split("/"))] == scans


def test_collect_shows_the_journals_worth_reading_redacted(nights):
    secret = "sk-ant-api03-" + "a1B2" * 12
    worthy = {"type": "Action", "entities_observed": ["Lisbon"], "summary": f"Booked it with {secret} today."}
    write_journal(nights.root, "spot/book 1", worthy)
    write_journal(nights.root, "spot/undated", worthy | {"summary": "Late.", "ts": "2026-04-13T20:00:00-07:00"}, day="")
    write_journal(nights.root, "spot/task-list", worthy)
    write_journal(nights.root, "lucid/own", worthy)
    write_journal(nights.root, "spot/maybe", {"summary": padded("We decided on it.")})
    write_journal(nights.root, "spot/log", "").with_suffix(".jsonl").write_text('{"event": 1}\n')
    data = nights.root / "commons" / "data" / "ocas-spot" / "2026-04-14" / "config.json"
    data.parent.mkdir(parents=True)
    data.write_text(json.dumps(worthy))

    result = nights.run("collect", "--date", "2026-04-14", "--sessions", nights.root / "commons")

    assert result.code == 0
    assert result.err.endswith(
        "Skipped: file that is not a journal (2), file that is not .jsonl (1), journal beyond repair (1), "
        "journal with a low score (1).\n"
    )
    assert Path(result.out.strip()).read_text() == (
        "# session ocas-spot-2026-04-14-book_1~3114558a (ocas, main)\n"
        "[6] assistant: Booked it with [REDACTED] today.\n\n"
        "# session ocas-spot-undated (ocas, main)\n[6] assistant: Late.\n"
    )


def test_a_scans_tally_of_what_it_dealt_with_is_no_lesson(read):
    journal = read({"type": "Action", "summary": padded("Scan done: 3 issues resolved, 2 fixed, 1 patch approved.")})
    assert reader.score(journal, "ocas-custodian", is_scan=True) == (3, "skip")


def test_a_timestamp_in_the_future_gives_way_to_the_folders_day(tmp_path):
    write_journal(tmp_path, "mentor/run", substance("mail relay", 2525) | {"timestamp": "2099-04-14T10:00:00Z"})
    result = run("collect", "--date", DAY, "--sessions", tmp_path / "commons", "--workspace", tmp_path / "work")
    assert "The mail relay listens on port 2525." in Path(result.out.strip()).read_text()


def test_names_that_differ_only_in_what_a_session_cannot_hold_stay_apart(collector):
    for port, name in enumerate(["a b", "a_b", "a:b"], 8000):
        write_journal(collector.folder, f"mentor/{name}", substance("till", port))
    assert len({turn.session for turn in collector.turns()}) == 3


def test_a_journal_over_the_limit_is_named(collector):
    path = write_journal(collector.folder, "mentor/run", {"summary": "x" * 2**20})
    assert collector.turns() == []
    assert collector.scan.warnings == [
        f"{path}, line 1: 1 journal over the limit of 1 MiB, and skipped. Shorten it or split it."
    ]


def test_prose_under_a_skills_own_keys_is_read_and_what_it_copied_is_not(read):
    story = "The lesson is that the relay drops mail after a restart."
    document = {
        "run_id": "r 1",
        "summary": "Done.",
        "reflection": story,
        "last_error": "no such file or folder was found",
    }
    assert read(document).narrative == {3: "Done.", 4: story}
    assert read(json.dumps(document)).narrative == {1: "Done.", 2: story}
