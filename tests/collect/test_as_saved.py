"""Files as people and their editors save them: the clean file's result, or a message that names the cause."""

import gzip
import json
import os
import re
import unicodedata
from datetime import UTC, date, datetime

import pytest
import zstandard

from extractor.collect.instants import from_micros, read_instant
from tests.support import transcripts as write
from tests.support.journals import substance, write_journal

EXCHANGE = ["user: Use the café's port.", "assistant: Port 8443 it is."]
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "utf-16 with crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-32": lambda text: text.encode("utf-32"),
    "cr and blank lines": lambda text: text.replace("\n", "\r\r").encode(),
    "cr and long lines": lambda text: text.replace('{"', "{" + " " * 5000 + '"').replace("\n", "\r").encode(),
    "array, a record on each line": lambda text: ("[\n" + ",\n".join(text.splitlines()) + "\n]\n").encode(),
    "array, brackets on the records' lines": lambda text: ("[" + ",\n".join(text.splitlines()) + "]\n").encode(),
    "padded kinds": lambda text: re.sub('"(type|role)":"(user|text)"', r'"\1":" \2 "', text).encode(),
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
        1776202200000000, 1776202200000000000, " 1776202200.000 ", "2026-04-14t21:30:00z", "20260414T213000Z",
        "Tue, 14 Apr 2026 16:30:00 -0500 (CDT)", "14 Apr 2026 21:30 UT", "2026-04-14 23:30:00 +0200 CEST",
        "Tue Apr 14 2026 23:30:00 GMT+0200 (Central European Summer Time)", "2026-04-14 21:30:00,000",
        "4/14/2026, 9:30:00\u202fPM",
    ],
)  # fmt: skip
def test_timestamps_are_read_in_every_spelling_with_one_meaning(written):
    assert from_micros(read_instant(written, UTC)) == datetime(2026, 4, 14, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    ["04/05/2026 10:00", "2026-04-14 09:00 IST", "soon", 7, 1e300, [], "9999-12-31", 20260414213000, "202604142130"],
)
def test_other_timestamps_are_not_guessed(written):
    assert read_instant(written, UTC) is None


@pytest.mark.parametrize("saved", ["bom", "crlf", "cr", "utf-16", "utf-16 unmarked", "no last newline", "gzip"])
def test_a_file_saved_in_any_way_can_grow(collector, saved):
    for said in (EXCHANGE * 2, EXCHANGE * 3):
        path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", said)
        path.write_bytes(SAVED[saved](path.read_text()))
        assert collector.said() == said
    assert [turn.line for turn in collector.turns()] == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("saved", ["bom", "crlf", "cr", "utf-16", "utf-16 unmarked", "windows-1252"])
def test_journals_are_read_however_they_were_saved(collector, saved):
    document = substance("café's till", 8443)
    path = write_journal(collector.folder, "mentor/run", json.dumps(document, indent=2, ensure_ascii=False))
    path.with_suffix(".JSON").write_bytes(SAVED[saved](path.read_text().replace("journal_type", "Journal_Type")))
    path.unlink()
    assert collector.text() == (
        f"# session ocas-mentor-2026-04-14-run (ocas, main)\n[3] assistant: {document['summary']}\n"
    )


@pytest.mark.parametrize(
    "time",
    [
        {"Created At": "2026-04-14 21:30"},
        {"createdAt": 1776202200000},
        {"DATE": "14.04.2026", "Time": "21:30"},
        {"date": "2026-04-14", "time": "2026-04-14T21:30:00Z"},
    ],
)
def test_a_plain_record_may_spell_its_keys_in_any_way(collector, time):
    write.write_jsonl(collector.folder / "CHAT.JSONL", [{"ROLE": "User", " Content ": "Use port 8443.", **time}])
    [turn] = collector.turns()
    assert (turn.session, turn.text, turn.at) == ("CHAT", "Use port 8443.", datetime(2026, 4, 14, 21, 30, tzinfo=UTC))


def test_an_empty_day_names_the_nearest_one_with_records(collector):
    path = write.write_jsonl(collector.folder / "a.jsonl", [{"role": "user", "content": "Hi", "when": "2026-04-14"}])
    os.utime(path, (1776800000, 1776800000))
    (collector.folder / "b.jsonl").touch()
    result = collector.run()
    assert (result.code, result.out) == (0, "No real sessions found\n")
    assert result.err == (
        f"Looked in {collector.folder}. Skipped: empty file (1). The nearest day with records is 2026-04-21.\n"
    )


def test_ambiguous_dates_are_named_on_the_day_that_they_may_mean(collector):
    path = write.write_jsonl(collector.folder / "a.jsonl", [{"role": "user", "text": "Hi", "ts": "04/05/2026 10:00"}])
    assert collector.turns(date(2026, 4, 5)) == []
    [warning] = collector.scan.warnings
    assert warning.startswith(f"{path}, line 1: 1 timestamp unreadable or ambiguous")


@pytest.mark.parametrize(("first", "then"), [("utf-16", "utf-8"), ("utf-16-be", "utf-8"), ("utf-8", "utf-16")])
def test_a_file_that_grew_in_another_encoding_says_so(collector, first, then):
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", [*EXCHANGE, "user: More."])
    *earlier, last = path.read_text().splitlines(keepends=True)
    path.write_bytes("".join(earlier).encode(first) + last.encode(then))
    assert collector.said() == EXCHANGE
    assert collector.scan.warnings == [
        f"{path}, line 4: 1 line skipped, as the file mixes UTF-8 and UTF-16. Convert its UTF-16 part to UTF-8."
    ]


def test_a_programs_own_format_with_its_keys_in_capitals_is_named(collector):
    path = write.write_openclaw(collector.folder / "s1.jsonl", "s1", EXCHANGE)
    path.write_text(re.sub(r'"\w+":', lambda key: key[0].upper(), path.read_text()))
    result = collector.run()
    assert (result.code, result.out) == (1, "")
    assert "unknown format: its records have the keys 'TYPE', 'VERSION', 'ID'" in result.err


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_refused_with_the_way_to_convert_it(collector, indent):
    records = [{"role": "user", "content": "Use port 8443."}] * 2
    (collector.folder / "chat.jsonl").write_text(json.dumps(records, indent=indent))
    result = collector.run()
    assert (result.code, result.out) == (1, "")
    assert "Put each on a line of its own, as `jq -c '.[]'` does for an array" in result.err


@pytest.mark.parametrize("name", ["my chats", "café", "cafe\u0301", "a#b?c=%20", "[old]*", os.fsdecode(b"caf\xe9")])
def test_any_name_will_do_for_a_folder_or_a_file(collector, name):
    agent = collector.folder / name / "agents" / name
    write.write_openclaw_store(agent / "agent" / "openclaw-agent.sqlite", "s1", EXCHANGE)
    write.write_jsonl(agent / "sessions" / f"{name}.jsonl", [{"role": "user", "text": "Hi", "ts": write.START}])
    write_journal(collector.folder / name, f"{name}/{name}", substance("till", 8443))
    result = collector.run("--format", "json")
    assert (result.code, result.json["sessions"], result.json["turns"], result.json["warnings"]) == (0, 3, 4, [])


def test_an_accent_is_the_same_whether_or_not_it_is_joined_to_its_letter(collector):
    name = unicodedata.normalize("NFD", "café")
    record = {"role": "user", "content": "Hi", "ts": write.START, "cwd": f"/src/acme/{name}"}
    write.write_jsonl(collector.folder / f"{name}.jsonl", [record])
    assert collector.text() == "# session café (jsonl, acme/café)\n[1] user: Hi\n"
    assert collector.text(exclude_projects=["/src/acme/café"]) == ""


def test_openclaws_settings_may_be_utf_16(collector):
    write.write_openclaw_store(collector.folder / "agents/main/agent/openclaw-agent.sqlite", "s1", ["guest: Hi."])
    (collector.folder / "openclaw.json").write_text("{commands: {ownerAllowFrom: [2002]}}", encoding="utf-16")
    assert collector.said() == ["user: Hi."]
