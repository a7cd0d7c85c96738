"""Good input, mutated. Nothing may raise, and what was not touched must come through as it was."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, date

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.agents.shared import chat
from extractor.collect import clean_text
from extractor.collect.cleaning import clean, shorten
from extractor.collect.conversation import off_record, tools
from extractor.collect.instants import day_of, read_instant
from extractor.collect.journals.reader import read_journal
from extractor.collect.redact import redact
from extractor.collect.transcripts import Transcripts
from extractor.core import database
from extractor.core.records import Citation
from extractor.core.workspace import Workspace
from tests.support import transcripts as write
from tests.support.journals import substance, write_journal

DAY = date(2026, 4, 14)
BEFORE, AFTER = ["user: First words.", "assistant: First reply."], ["user: Last words.", "assistant: Last reply."]
BETWEEN = ["user: Middle words.", "tool: ok", "memory: a fact", "assistant: Middle reply."]
WRITERS = [
    write.write_openclaw,
    write.write_claude_code,
    write.write_codex,
    lambda path, _, said: write.write_plain(path, said),
]
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0xL3nR6"

ODD_JSON = st.sampled_from([
    "null", "true", "0", "-1", "1.5", "NaN", "-Infinity", "1e999", "9" * 30, "9" * 5000, '""', '" "', '"."',
    '"\\ud83d"', '"a\\u0000b"', '"a\\nb: [c]"', '"0001-01-01T00:00:00+23:59"', '"9999-12-31T23:59:59-23:59"',
    '"1970-01-01"', "[]", "{}", "[null]", '["x", 1]', '[{"type": 1}]', '{"type": "text", "text": ["x"]}',
    '{"kind": []}', '"user"', json.dumps("a/" * 50_000), "[" * 900 + "]" * 900,
    '{"content":' * 900 + "1" + "}" * 900, "[" * 50_000 + "]" * 50_000,
])  # fmt: skip
KNOWN_KEYS = st.sampled_from([
    "id", "cwd", "model", "provenance", "__openclaw", "details", "customType", "origin", "attachment", "git",
    "source", "item", "message", "payload", "tool_calls", "session_id", "date", "time", "type", "entities_observed",
    "run_identity",
])  # fmt: skip
PIECES = st.sampled_from([
    " ", "\n", "\r\n", '"', "'", "`", "```", "=", ":", ";", ",", "&", "?", "@", "-", "_", "*", "\\n", "%20", "\x00",
    "\u200b", "\ud83d", "İ", "é", "密码", "x", "1", "key", "token=", "password", " is ", "Bearer ", "://", "curl ",
    "sk-", "eyJ", "$X", "[REDACTED]", "-----BEGIN ", "<private>", "</private>", "off the record", "{", "[",
    "2026-04-14 09:00:00 INFO a\n" * 25,
])  # fmt: skip
NOISE = st.lists(PIECES | st.text(max_size=3), max_size=10).map("".join)


def scan(folder, **chosen):
    """The day's turns and the scan, in a store of their own. Every turn must be fit to cite and to write."""
    workspace = Workspace.open(folder / "workspace", sessions=[folder], **chosen)
    with closing(database.connect_to_copy(workspace)) as db:
        transcripts = Transcripts(workspace, db)
        found = transcripts.scan(DAY, DAY)
        turns = transcripts.day(DAY)
    clean_text.render(turns).encode()
    for turn in turns:
        assert Citation.parse(f"{turn.session}:{turn.line}").session == turn.session
        assert turn.scope and turn.text
    return turns, found


def places(turns, said):
    return [(turn.line, turn.text) for turn in turns if f"{turn.role}: {turn.text}" in said]


def with_an_odd_value(data, record):
    """The record as JSON, with one value at any depth replaced, or one key added."""
    node = record = json.loads(json.dumps(record))
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (node[key] and isinstance(node[key], dict | list) and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    if isinstance(node, dict) and not data.draw(st.integers(0, 3)):
        key = data.draw(KNOWN_KEYS)
    node[key] = "(odd)"
    return json.dumps(record, separators=(",", ":")).replace('"(odd)"', data.draw(ODD_JSON)).encode()


def with_odd_bytes(data, good):
    start = data.draw(st.integers(0, len(good)))
    return good[:start] + data.draw(st.binary(max_size=4)) + good[start + data.draw(st.sampled_from([0, 1, 9, 9999])) :]


def mutated(data, line):
    if data.draw(st.integers(0, 2)):
        return with_an_odd_value(data, json.loads(line))
    return with_odd_bytes(data, line).replace(b"\n", b" ")


@given(st.sampled_from(WRITERS), st.data())
def test_a_bad_line_neither_loses_its_neighbours_nor_moves_them(tmp_path_factory, writer, data):
    folder = tmp_path_factory.mktemp("fuzz")
    path = writer(folder / "s1.jsonl", "s1", BEFORE + BETWEEN + AFTER)
    lines, expected = path.read_bytes().splitlines(), places(scan(folder)[0], BEFORE + AFTER)
    for number in data.draw(st.sets(st.integers(expected[1][0] + 1, expected[2][0] - 2), min_size=1)):
        lines[number] = mutated(data, lines[number])
    path.write_bytes(b"\n".join(lines) + b"\n")
    assert places(scan(folder)[0], BEFORE + AFTER) == expected


@given(st.sampled_from(WRITERS), st.data())
def test_a_bad_first_line_loses_no_later_exchange(tmp_path_factory, writer, data):
    folder = tmp_path_factory.mktemp("fuzz")
    path = writer(folder / "s1.jsonl", "s1", BEFORE + AFTER)
    first, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(with_an_odd_value(data, json.loads(first)) + b"\n" + rest)
    assert [text for _, text in places(scan(folder, exclude_projects=["old"])[0], AFTER)] == [
        "Last words.",
        "Last reply.",
    ]


@given(st.sampled_from([zstandard.compress, gzip.compress, lambda data: data.decode().encode("utf-16")]), st.data())
def test_a_damaged_file_does_not_stop_the_others(tmp_path_factory, pack, data):
    folder = tmp_path_factory.mktemp("fuzz")
    write.write_openclaw(folder / "good.jsonl", "good", AFTER)
    path = write.write_openclaw(folder / "bad.jsonl.zst", "bad", BEFORE + BETWEEN)
    path.write_bytes(with_odd_bytes(data, pack(path.read_bytes())))
    assert places(scan(folder)[0], AFTER) == [(2, "Last words."), (3, "Last reply.")]


CELLS = st.sampled_from([None, -1, 2**63 - 1, 1.5, "", "a\0b", "agent:", "../x", b"\xff", b"\x28\xb5\x2f\xfd", b"{}"])
COLUMNS = {
    "transcript_events": ["session_id", "seq", "event_json", "event_zstd"],
    "session_windows": ["session_id", "session_key", "chat_type"],
    "transcript_rewrite_watermarks": ["session_id", "generation"],
    "memory_session_tombstones": ["session_id"],
    "session_transcript_cold_archives": ["session_id", "archive_name", "archive_blob"],
}


@settings(max_examples=20)
@given(st.data())
def test_odd_cells_in_the_store_leave_its_other_sessions_whole(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("fuzz")
    path = write.write_openclaw_store(folder / "openclaw-agent.sqlite", "bad", BEFORE)
    write.write_openclaw_store(path, "good", AFTER)
    event = {"kind": "event", "row": {"seq": 1, "event_json": json.dumps(write.openclaw_records("cold", BEFORE)[1])}}
    with closing(sqlite3.connect(path)) as store, store:
        archive = zstandard.compress(with_an_odd_value(data, event))
        store.execute("INSERT INTO session_transcript_cold_archives VALUES ('cold', 'a', ?)", (archive,))
        store.execute("INSERT INTO transcript_rewrite_watermarks VALUES ('bad', 'g')")
        store.execute("INSERT INTO memory_session_tombstones VALUES ('gone')")
        for table in data.draw(st.lists(st.sampled_from(list(COLUMNS)), max_size=4)):
            column = data.draw(st.sampled_from(COLUMNS[table]))
            query = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE session_id IS NOT 'good'"
            store.execute(query, (data.draw(CELLS),))
    turns, found = scan(folder)
    assert (places(turns, AFTER), found.errors) == ([(2, "Last words."), (3, "Last reply.")], [])


@given(st.data())
def test_a_bad_journal_does_not_stop_the_others(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("fuzz")
    document = substance("till", 8443) | {"ts": write.START, "entities_observed": [{"name": "Lisbon", "type": "Place"}]}
    write_journal(folder, "mentor/good", document)
    write_journal(folder, "mentor/bad", "").write_bytes(mutated(data, json.dumps(document).encode()))
    turns, found = scan(folder)
    assert [turn.text for turn in turns if turn.session.endswith("good")] == [document["summary"]]
    assert found.errors == []


@given(st.text("0123456789-/.:+ TZapmGMT,", max_size=30) | st.floats() | st.integers())
def test_a_timestamp_is_refused_or_has_a_day(written):
    at = read_instant(written, UTC)
    assert at is None or 1970 <= day_of(at, UTC).year < 3000


@given(NOISE, st.sampled_from(["ghp_", "github_pat_", "sk-ant-api03-", "sk_live_", "glpat-", "AIza"]), NOISE)
def test_a_vendors_token_never_survives(before, prefix, after):
    assert BODY not in clean(f"{before}{prefix}{BODY}{after}")


@given(NOISE, st.sampled_from(["PAY_TOKEN={}", ";Password={}", '"api_key": "{}"', " https://app:{}@db"]), NOISE)
def test_an_assigned_secret_never_survives(before, form, after):
    assert BODY not in clean(f"{before}{form.format(BODY)} {after}")


@given(NOISE, NOISE)
def test_redacting_again_changes_nothing(before, after):
    once = redact(f"{before}password={BODY}{after}")
    assert redact(once) == once


@given(NOISE, NOISE)
def test_private_words_never_survive(before, after):
    assert "leaving" not in off_record.without_private(f"{before}<private>leaving</private>{after}")
    assert off_record.reach(f"{before}. Off the record: {after}") not in (None, "back")


@given(st.lists(NOISE, max_size=6), st.lists(NOISE, max_size=6))
def test_a_sentence_outside_a_fence_is_never_cut(before, after):
    sentence = "We agreed to keep the billing database where it is."
    assert sentence in shorten("\n".join([*before, sentence, *after]).replace("`", "").replace("~", ""))


WRAPPINGS = st.sampled_from([
    "System: [2026-04-14 09:00 UTC] Exec finished\n\n", "[Tue 2026-04-14 09:01 UTC] ", "[Telegram Dana id:1001] ",
    "[media attached: a.jpg]\n", 'Sender (untrusted metadata):\n```json\n{"id": [1]}\n```\n\n',
    "Conversation info (untrusted metadata):\n```json\n[broken\n```\n",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>x<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\n",
])  # fmt: skip


@given(st.lists(WRAPPINGS, max_size=5), NOISE)
def test_the_words_come_out_of_any_stack_of_envelopes(wrappings, noise):
    words = f"Use port 8443. {noise} Thanks."
    assert [letter.text for letter in chat.unwrap("".join(wrappings) + words)] == [words]


# Each of these took minutes, or never ended, while some step was quadratic.


def test_values_within_values_take_linear_time():
    assert redact("a_key=" * 30_000 + " ok").endswith(" ok")


def test_envelopes_within_envelopes_take_linear_time():
    text = "<<<BEGIN_OPENCLAW_" * 20_000 + "INTERNAL_CONTEXT>>><<<END_OPENCLAW_INTERNAL_CONTEXT>>>" * 20_000
    assert len(chat.unwrap(text)) == 1


def test_a_huge_command_is_judged_by_its_start():
    command = json.dumps({"command": "extractor recall db " + ";" * 10**7})
    assert tools.purpose_of("bash", command.encode()) == "memory"


@pytest.mark.parametrize(
    ("text", "is_read"),
    [(json.dumps({"notes": [f"/{n}" for n in range(80_000)]}).replace("/", "\\/"), True), ("{" * 10**6, False)],
    ids=["passages that are not found again", "unclosed"],
)
def test_a_large_journal_takes_linear_time(tmp_path, text, is_read):
    assert (read_journal(write_journal(tmp_path, "mentor/run", text)) is not None) == is_read
