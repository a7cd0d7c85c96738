import shutil
from contextlib import closing
from datetime import date, datetime

import pytest

from extractor.core import database
from extractor.core.records import Fact
from extractor.core.workspace import Workspace
from extractor.memory import store, usage
from extractor.memory.memory import Memory
from extractor.recall import counting
from extractor.recall.cited import cited_facts
from tests.support import transcripts
from tests.support.turns import conversation

LINES = [
    "[staging API] [listens on] [port 8443] | confidence: 0.95 | source: [a:1]",
    "[Dana] [prefers] [squash merges] | confidence: 0.95 | source: [a:2]",
]
READ = "memory: " + "\n".join(LINES)
QUESTION = "user: Which port is staging on?"
USE = [QUESTION, READ, "assistant: Staging is on 8443."]


@pytest.fixture
def db(nights, learn):
    learn(*LINES)
    with closing(database.connect(Workspace.open(nights.root))) as connection:
        yield connection


@pytest.fixture
def counted(nights, db):
    def by_subject():
        workspace = Workspace.open(nights.root)
        Memory(workspace, db).sync()
        assert counting.bring_up_to_date(workspace, db) == []
        return {store.get(db, id).subject: counts for id, counts in usage.counts(db).items()}

    return by_subject


@pytest.mark.parametrize("agent", ["openclaw", "claude_code", "codex", "pi"])
def test_a_read_surfaces_every_fact_and_the_reply_cites_one(nights, counted, agent):
    place = nights.root / "sessions" / ("" if agent == "pi" else "s1.jsonl")
    getattr(transcripts, f"write_{agent}")(place, "s1", USE)
    assert counted() == counted() == {"staging API": (1, 1), "Dana": (1, 0)}


def test_one_reply_spread_over_three_lines_cites_once(nights, counted):
    more = [READ, "assistant: To repeat, the staging port is 8443.", "assistant: So use 8443 for staging."]
    nights.talk("s1", USE + more)
    assert counted() == {"staging API": (1, 1), "Dana": (1, 0)}


def test_a_copy_counts_once(nights, counted):
    path = nights.talk("s1", USE)
    assert counted()["staging API"] == (1, 1)
    shutil.copy(path, path.with_name("backup.jsonl"))
    assert counted()["staging API"] == (1, 1)


def test_transcripts_that_grow_or_turn_up_late_are_counted(nights, counted):
    nights.talk("s1", [QUESTION, READ, "assistant: Let me see."])
    assert counted()["staging API"] == (1, 0)
    nights.talk("s1", [QUESTION, READ, "assistant: Let me see.", USE[2], *USE])
    nights.talk("s0", USE, day="2026-04-02")
    assert counted()["staging API"] == (3, 3)


def test_a_source_that_is_not_read_now_is_counted_when_it_is(nights, counted, tmp_path):
    transcripts.write_openclaw(tmp_path / "elsewhere" / "s1.jsonl", "s1", USE)
    nights.run("collect", "--sessions", tmp_path / "elsewhere")
    assert counted() == {}
    (nights.root / "extractor.toml").write_text('sessions = ["../elsewhere"]')
    assert counted()["staging API"] == (1, 1)


def test_a_reply_that_runs_past_midnight(nights, counted):
    lines = [QUESTION, READ, "assistant: Let me see.", USE[2]]
    transcripts.write_openclaw(nights.root / "sessions" / "s1.jsonl", "s1", lines, "2026-04-14T23:56:30Z")
    assert counted()["staging API"] == (1, 1)


def test_an_answer_without_a_read_is_no_recall(nights, counted):
    nights.talk("s1", [QUESTION, USE[2], "user: And Dana?", USE[2], READ, "assistant: I am not sure."])
    assert counted() == {"staging API": (1, 0), "Dana": (1, 0)}


def test_loading_at_start_up_and_our_own_runs_count_as_neither(nights, counted):
    startup = "user: A new session was started via /new or /reset. Run your Session Startup sequence."
    nights.talk("s1", [startup, READ, "assistant: Hello! Staging is on 8443."])
    nights.talk("s2", ["user: /skill-dreaming-extractor", READ, "assistant: Staging is on 8443."])
    nights.run("brief")
    assert counted() == {}


def test_a_call_of_ours_that_shows_in_a_transcript_counts_once(nights, counted, set_time):
    set_time("2026-04-14T08:59:00Z")
    nights.run("why", "staging")
    set_time("2026-04-14T09:02:00Z")
    answer = nights.run("recall", "staging port").out
    assert counted() == {"staging API": (2, 0)}
    nights.talk("s1", [QUESTION, f"memory: {answer}", USE[2]])
    assert counted() == {"staging API": (2, 1)}
    nights.talk("s1", [QUESTION, f"memory: {answer}", USE[2], "user: Thanks."])
    assert counted() == {"staging API": (2, 1)}


def test_reading_a_long_file_keeps_only_the_cited_fact_fresh(nights, learn, db):
    lines = LINES + [f"[worker {number}] [runs on] [host {number}]" for number in range(30)]
    learn(*lines)
    nights.run("brief")
    counting.count_day(db, conversation(QUESTION, "memory: " + "\n".join(lines), USE[2]))
    assert len(usage.counts(db)) == 32
    assert usage.last_used(db) == {store.facts(db)[0].id: datetime.fromisoformat("2026-04-14T09:03:00Z")}


def fact(text):
    subject, predicate, object, *because = text.split("|")
    day = date(2026, 4, 1)
    return Fact(f"id-{text}", subject, predicate, object, day, day, 0.9, "", because="".join(because))


KNOWN = [
    fact("staging API|listens on|port 8443"),
    fact("production API|listens on|port 8443"),
    fact("ledger service|uses database|PostgreSQL 16"),
    fact("Dana|prefers|squash merges"),
    fact("job queue|dropped|Redis|it lost messages on restart"),
    fact("数据库备份|改到|每天凌晨三点"),
]


@pytest.mark.parametrize(
    ("question", "reply", "subjects"),
    [
        ("Which port is the staging API on?", "8443.", ["staging API"]),
        ("Which port is the staging API on?", "I don't know the staging API's port.", []),
        ("Which port is the staging API on?", "The staging API listens on port 9000.", []),
        ("Is the staging API on port 8443?", "Let me check whether the staging API listens on port 8443.", []),
        ("What stores the ledger?", "It is in PostgreSQL.", ["ledger service"]),
        ("What stores the ledger?", "PostgreSQL 15.", []),
        ("What stores the ledger?", "I looked in 16 files and found nothing.", []),
        ("What stores the wiki?", "The wiki is in PostgreSQL 16.", []),
        ("Who runs on PostgreSQL 16?", "The ledger service does.", ["ledger service"]),
        ("Merge this for Dana.", "Done, as a squash merge.", ["Dana"]),
        ("How do I land this?", "You like squash merges.", ["Dana"]),
        ("Is Dana in today?", "Dana has two merges open.", []),
        ("Why did the queue drop Redis?", "It lost messages whenever it restarted.", ["job queue"]),
        ("备份是几点？", "每天凌晨三点。", ["数据库备份"]),
        ("备份是几点？", "我不知道备份是几点。", []),
    ],
)
def test_a_reply_cites_what_it_takes_from_a_fact_and_not_from_the_question(question, reply, subjects):
    assert [each.subject for each in cited_facts(KNOWN, question, reply)] == subjects
